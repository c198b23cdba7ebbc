#pragma once

#include "canvas/compose.h"

namespace gm {

/// Otherwise Ops shows better what is asked for.
bool suitsRequest(const Network& network, const DrawingRequest& request);
Drawing drawNetwork(const std::shared_ptr<const Network>& network, const DrawingRequest& request);

} // namespace gm
