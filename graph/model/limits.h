#pragma once

#include <cstddef>

namespace gm {

/// In a GraphDef with its functions, or in one network or body of IR.
constexpr std::size_t kMostNodes = 2'000'000;
constexpr std::size_t kMostFunctions = 100'000;

} // namespace gm
