#pragma once

#include "canvas/drawing.h"
#include "pipeline/pipeline.h"
#include "support/theme.h"

namespace gm {

class LayoutClient;

struct DrawingRequest {
    std::shared_ptr<const Diagnosis> diagnosis;
    GraphId graph = kMainGraph;
    std::set<std::string> openScopes;
    /// The scopes around this node are opened too.
    NodeId reveal = kNoNode;
    /// Opens scopes for as long as the picture stays small.
    bool opensWhatFits = false;
    std::vector<Change> changes;
    Theme theme;
};

/// Lays out each open scope by itself, innermost first. Slow, so it is for workers.
Drawing composeDrawing(const DrawingRequest& request, LayoutClient& layouts, const std::atomic<bool>& stop);

} // namespace gm
