#pragma once

#include "ops/op_table.h"

namespace gm {

/// A node whose inputs are all at hand.
struct Evaluation {
    const Node& node;
    const OpSignature* signature = nullptr;
    /// With all their elements stored.
    std::vector<Tensor> inputs;
    std::span<const DType> outputTypes;
    /// Of each output.
    Dim mostElements = 0;
};

/// One entry for each output. It is empty where the op is not Foldable, where TensorFlow would refuse the inputs or
/// leaves the result open, and where that would be too large or take too long.
std::vector<std::optional<Tensor>> evaluate(const OpRow& row, const Evaluation& evaluation);

} // namespace gm
