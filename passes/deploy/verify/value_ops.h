#pragma once

// What ops do with the values of an operand.

#include "ops/op_kinds.h"

namespace gm {

/// Whether the operand's elements become the result's as they are.
bool movesElements(std::string_view op, int slot, int operandCount);

/// Plain arithmetic, element by element or as a sum.
bool computesOnValues(std::string_view op, int slot);

constexpr OpKind kSumOfProducts = OpKind::MatrixProduct | OpKind::Convolution;

} // namespace gm
