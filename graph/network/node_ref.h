#pragma once

#include "model/snapshot.h"

namespace gm {

/// A node of any graph of a model.
struct NodeRef {
    GraphId graph = kMainGraph;
    NodeId node = kNoNode;

    bool exists() const { return node != kNoNode; }
    friend auto operator<=>(const NodeRef&, const NodeRef&) = default;
};

} // namespace gm
