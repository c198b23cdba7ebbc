#pragma once

#include "ops/context.h"

namespace gm {

/// Bit i speaks of entry i of the bounds, which is not axis i after an ellipsis or a new axis.
struct SliceMasks {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t ellipsis = 0;
    std::uint64_t newAxis = 0;
    std::uint64_t shrink = 0;
};

/// Slices input 0 by the begins, ends and strides in the next three inputs.
void applyStridedSlice(OpContext& context, const SliceMasks& masks);

} // namespace gm
