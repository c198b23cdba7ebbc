#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Rewrites the dims and precisions of every port from inference.
void declarePorts(Rewriter& rewriter);

/// Gives the layers that a pass has added or rewired what IR asks of them: an id, an opset and ports.
void completeLayers(Rewriter& rewriter);

} // namespace gm
