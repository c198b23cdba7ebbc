#pragma once

// A TensorFlow model does not state where its inputs and outputs have their channels. The ops next to them tell.

#include "analysis/value_flow.h"

namespace gm {

/// The tensors of the main graph that are NCHW. One of four axes of which nothing tells counts as NHWC.
std::set<Port> tensorsWithChannelsFirst(const ValueFlow& flow);

} // namespace gm
