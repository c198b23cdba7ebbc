#pragma once

// Moves the elements of small tensors about, for the rules that work out values.

#include "model/facts.h"

#include <span>

namespace gm {

/// The indices first, first + step, and so on.
Dims indexRange(Dim first, Dim count, Dim step = 1);

/// The elements at every combination of one index per axis. An axis with no entry in `picks` is taken whole.
Numbers pickElements(const TensorFacts& tensor, const std::vector<std::optional<Dims>>& picks);
Numbers pickAlongAxis(const TensorFacts& tensor, int axis, Dims indices);
Numbers broadcastElements(const TensorFacts& tensor, const Shape& shape);
Numbers transposeElements(const TensorFacts& tensor, const Dims& permutation);
/// Takes one block from each part in turn, `rounds` times, which both concatenates and stacks.
Numbers interleave(std::span<const Numbers> parts, Dim rounds);

/// Sizes as values, with NaN for the unknown ones.
Numbers sizesAsValues(const Dims& sizes);

} // namespace gm
