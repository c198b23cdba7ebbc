#include "edits/serving/serving.h"

#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "edits/variables/variables.h"

namespace gm {
namespace {

void serveAssignedValue(Rewriter& rewriter, const InitializedVariable& found, const std::vector<bool>& isServed)
{
    GraphEditor& graph = rewriter.main();
    const Port value = graph.input(found.assignment, 1);
    for (const Use& use : graph.uses(Port{found.variable, 0})) {
        if (use.node >= std::ssize(isServed) || !isServed[use.node])
            continue;
        const DType expected = graph.expectedType(use.node, use.slot);
        const bool wantsVariable = isRef(expected) || expected == DType::Resource;
        graph.setInput(use.node, use.slot, value);
        graph.removeAttr(use.node, kColocation);
        if (wantsVariable)
            retypeFrozenChain(rewriter, kMainGraph, use.node, use.slot);
    }
}

/// The assignment itself stays, since a collection names it as the variable's initializer.
void takeOutOfMainOp(GraphEditor& graph, const InitializedVariable& found, const std::vector<bool>& isRun)
{
    std::vector<NodeId> awaited;
    if (!found.isFixed) {
        awaited = graph.controls(found.assignment);
        awaited.push_back(graph.input(found.assignment, 1).node);
    }
    bool isMainOp = true;
    for (const Use& use : graph.uses(found.assignment)) {
        if (!isRun[use.node])
            continue;
        isMainOp = false;
        graph.removeControl(use.node, found.assignment);
        graph.addControls(use.node, awaited);
    }
    if (isMainOp) {
        graph.become(found.assignment, "NoOp", {});
        graph.addControls(found.assignment, awaited);
    }
}

} // namespace

void inlineInitialValues(Rewriter& rewriter, const std::vector<Port>& alsoServed)
{
    rewriter.refresh();
    const Analysis& analysis = rewriter.analysis();
    const std::vector<InitializedVariable> variables = variablesSetByMainOp(analysis, alsoServed);
    if (variables.empty())
        return;
    std::vector<NodeId> served = nodesOf(interfaceOf(analysis).outputs);
    std::ranges::copy(nodesOf(alsoServed), std::back_inserter(served));
    const std::vector<bool> isServed = upstreamOf(analysis.main().index, std::move(served));
    const std::vector<bool> isRun = upstreamOf(analysis.main().index, {mainOpOf(analysis)});
    for (const InitializedVariable& found : variables) {
        if (found.assignment == kNoNode)
            continue;
        rewriter.attempt([&] {
            serveAssignedValue(rewriter, found, isServed);
            takeOutOfMainOp(rewriter.main(), found, isRun);
        });
    }
    rewriter.refresh();
}

} // namespace gm
