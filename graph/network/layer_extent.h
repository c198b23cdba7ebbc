#pragma once

#include "base/result.h"
#include "network/network.h"

namespace gm {

/// What an edit of a box has to act on. All lies in the graph of the selected node.
struct LayerExtent {
    /// The tensors that it gives to the rest of the model; at least one.
    std::vector<Port> results;
    /// The edge by which its data comes in. Its node is kNoNode for an input.
    Use entry;
    /// Its ops and the weights that only they take, consumers first. Empty for a loop, a branch or a group.
    std::vector<NodeId> nodes;
};

/// The whole layer if `selected` is the node that stands for its box, and else that node alone. A loop has only the
/// results of the whole. `network` is null in the view of all ops. Fails for a layer whose ops lie in
/// several functions.
Result<LayerExtent> extentOf(const Network* network, const Analysis& model, NodeRef selected);

} // namespace gm
