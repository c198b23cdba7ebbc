#pragma once

#include "model/snapshot.h"
#include "ops/op_kinds.h"

namespace gm {

/// Nodes of one graph that spell a layer, and the words for its box.
struct RecognisedLayer {
    GraphId graph = kMainGraph;
    std::string title;
    std::string details;
    std::vector<std::string> notes;
    Family family = Family::Other;
    /// Its box holds those of its ops. Any other is stacked with its neighbours, as a single op is.
    bool opens = false;
    /// The node that does the work, and the one that gives the result.
    NodeId head = kNoNode;
    NodeId last = kNoNode;
    std::vector<NodeId> nodes;
};

struct RecognisedLayers {
    /// Two have nodes in common only if one holds the other, and that comes first.
    std::vector<RecognisedLayer> all;
    /// Errors in the files that declare layers.
    std::vector<std::string> problems;
};

} // namespace gm
