#pragma once

// The multiply-adds of the layers that do most of a network's work. An open batch counts as one.

#include "ops/context.h"

namespace gm {

double convolutionWork(const OpContext& context);
double layerConvolutionWork(const OpContext& context);
double productWork(const OpContext& context);
double einsumWork(const OpContext& context);
double cellWork(const OpContext& context);

/// NaN if that is not known.
double elementsOf(const Shape& shape);
/// The places at which a layer is applied: all axes but that of the channels. The first open one is the batch.
double positionsOf(const Shape& shape, std::optional<int> channelAxis, int lastBatchAxis = 0);

} // namespace gm
