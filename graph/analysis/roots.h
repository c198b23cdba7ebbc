#pragma once

// All that a file names from outside its nodes. Pruning, folding, renaming, freezing and unfreezing ask here.

#include "analysis/graph_index.h"

namespace gm {

struct LocatedRoot {
    const Root* root = nullptr;
    NodeId node = kNoNode;
};

/// Those that the main graph still has, and that still hold: after freezing, no saver and no object graph does.
/// The saver that unfreezing has added is among them.
std::vector<LocatedRoot> rootsOf(const Snapshot& snapshot, const GraphIndex& main);
std::vector<NodeId> rootsOf(const Snapshot& snapshot, const GraphIndex& main, Root::Kind kind);

} // namespace gm
