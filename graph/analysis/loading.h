#pragma once

// What a session's loader, as in Serving, C, C# and Java, does with a SavedModel and what it leaves undone.

#include "analysis/analysis.h"

namespace gm {

/// Nodes with the same shared name are one table or one variable.
const std::string& sharedNameOf(const Node& node);

/// The one op that a loader runs once it has restored the variables, or kNoNode.
NodeId mainOpOf(const Analysis& analysis);
/// The signatures that a client can call.
std::vector<std::string> callableSignatures(const Snapshot& snapshot);
/// Whether a loader that asks for the tag serve, and for no other, finds a graph in the file.
bool hasGraphForServing(const Snapshot& snapshot);

struct UnfilledTable {
    NodeId table = kNoNode;
    /// The nodes that would fill it. There is at least one.
    std::vector<NodeId> fills;
};

/// Of the tables that the outputs read.
std::vector<UnfilledTable> tablesThatNoLoaderFills(const Analysis& analysis);

/// The variables that the outputs need, and that neither the restore op nor the main op writes.
std::vector<NodeId> variablesThatNoLoaderFills(const Analysis& analysis);
/// Under tf.saved_model.save, Keras 3 saves a copy of each variable. kNoNode unless there is just one.
NodeId exportedCopyOf(const Analysis& analysis, NodeId variable);

} // namespace gm
