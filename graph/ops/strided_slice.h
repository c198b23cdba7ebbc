#pragma once

#include "ops/dialect.h"
#include "ops/values.h"

namespace gm {

/// Bit i speaks of entry i of the bounds, which is not axis i after an ellipsis or a new axis.
struct SliceMasks {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t ellipsis = 0;
    std::uint64_t newAxis = 0;
    std::uint64_t shrink = 0;
};

SliceMasks masksOf(const OpContext& context, Dialect dialect);

struct Slicing {
    Shape shape;
    /// Through the whole tensor, where all bounds are known.
    std::optional<std::vector<Steps>> steps;
};

/// Slices a shape by the begins, ends and strides in inputs 1 to 3.
Slicing sliceOf(const OpContext& context, const Shape& shape, const SliceMasks& masks);
/// Gives the first output that slice of the first input.
void applyStridedSlice(OpContext& context, const SliceMasks& masks);

} // namespace gm
