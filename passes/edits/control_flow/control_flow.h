#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Replaces each conditional whose predicate is constant by the branch that it takes.
void removeDeadBranches(Rewriter& rewriter);

/// Makes one graph of the model: inlines every call, and lowers While and If to Enter, Switch and Merge.
void lowerControlFlow(Rewriter& rewriter);

/// Gives the loops of the main graph the form that TensorFlow 1 wrote, which is the only one that Model Optimizer
/// recognises: one Identity per variable and no others, invariants through constant Enter nodes, counters of Const and
/// Add, and lengths from a StridedSlice.
void normalizeLoops(Rewriter& rewriter);

/// About how many nodes the main graph has once its outermost loops are unrolled. Declines if a trip count is unknown.
std::int64_t countUnrolledNodes(Rewriter& rewriter);

/// Writes out every iteration of the outermost loops.
void unrollOuterLoops(Rewriter& rewriter);

/// A copy of a function's operations in another graph.
class BodyCopy {
public:
    /// `callAttributes` fill in the attributes that the function leaves to its caller.
    BodyCopy(Rewriter& rewriter, GraphEditor& into, GraphId function, const std::string& prefix,
             const std::vector<Port>& arguments, const Attributes& callAttributes = {});

    std::vector<NodeId> nodes;
    /// The copies that have no input, and so must be told when and where to run.
    std::vector<NodeId> sources;
    std::vector<Port> results;
    /// The copies that have to run whether or not a result needs them.
    std::vector<NodeId> sideEffects;

private:
    void connect(GraphEditor& into, const GraphEditor& body, NodeId original);
    void findSideEffects(Rewriter& rewriter, const GraphEditor& body, const std::vector<NodeId>& ids);
    Port copyOf(const GraphEditor& body, Port port) const;

    std::map<NodeId, Port> m_arguments;
    std::map<NodeId, NodeId> m_copies;
};

/// Replaces a call by the body of `function`, which takes the call's inputs from `firstArgumentSlot` on. The call's
/// name goes on meaning its results.
void inlineCall(Rewriter& rewriter, GraphId graph, NodeId call, GraphId function, int firstArgumentSlot = 0);

/// Makes `node` hand on `results` under its own name and output numbers, or removes it where nobody could tell.
void replaceByResults(Rewriter& rewriter, GraphEditor& graph, NodeId node, const std::vector<Port>& results);

} // namespace gm
