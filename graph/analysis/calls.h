#pragma once

#include "analysis/graph_index.h"
#include "analysis/op_lookup.h"

namespace gm {

enum class CallKind : std::uint8_t { Plain, Branches, Loop };

/// How a node hands its inputs to functions.
struct Call {
    CallKind kind = CallKind::Plain;
    /// The callee; each branch; or the body and then the condition. kNoGraph for one that the library lacks.
    std::vector<GraphId> functions;
    /// The input that becomes the first argument.
    int firstArgumentSlot = 0;
};

/// Nothing for a node that calls no function in one of these ways.
std::optional<Call> callOf(const Node& node, const OpLookup& ops);

/// Every function of the library that the node names, in whatever way.
std::vector<GraphId> functionsUsedBy(const Node& node, const OpLookup& ops);

/// Those of all its nodes.
std::vector<GraphId> calleesOf(const GraphIndex& index, const OpLookup& ops);

enum class Through : std::uint8_t { AnyMention, CallsAndLoops };

/// By graph id: whether the main graph can lead to it. A function mentions its gradient. `callersIn` can spare
/// it a look at every node.
std::vector<bool> reachableGraphs(const Snapshot& snapshot, const OpLookup& ops, Through through = Through::AnyMention,
                                  const std::function<std::vector<NodeId>(GraphId)>& callersIn = {});

} // namespace gm
