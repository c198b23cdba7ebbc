#pragma once

// What ops do with the values of an operand.

#include <string_view>

namespace gm {

/// Whether the operand's elements become the result's as they are.
bool movesElements(std::string_view op, int slot, int operandCount);
bool comparesValues(std::string_view op);
/// Plain arithmetic, element by element or as a sum.
bool computesOnValues(std::string_view op, int slot);
bool clampsValues(std::string_view op);
/// A matrix product or a convolution.
bool sumsProducts(std::string_view op);

} // namespace gm
