#pragma once

// A converter folds the scale of a batch norm into the weights before it, and keeps the name of their layer.

#include "analysis/analysis.h"

namespace gm {

bool mayTakeScale(const GraphIndex& original, NodeId layer);

/// The value without the factor for each channel that brings it closest to `expected`, which has its shape.
Tensor withoutScale(const Tensor& value, const Tensor& expected, bool hasChannelsFirst);

} // namespace gm
