#include "edits/variables/training_writes.h"

#include "analysis/reachability.h"
#include "edits/cleanup/pruning.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <array>

namespace gm {

TrainingWrites::TrainingWrites(Rewriter& rewriter)
    : m_rewriter(rewriter), m_model(rewriter.analyseStrictly()), m_writes(*m_model, rewriter.endpoints().outputs)
{
}

std::vector<NodeId> TrainingWrites::writersBehind(GraphId graphId, NodeId node)
{
    const GraphEditor& graph = m_rewriter.graph(graphId);
    std::vector<NodeId> writers;
    std::set<NodeId> seen{node};
    for (std::vector<NodeId> open{node}; !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        if (isVariableWrite(graph[id].op))
            writers.push_back(id);
        const DType type = graph.typeOf({id, 0});
        if (type != DType::Resource && !isRef(type))
            continue;
        // A write to a reference hands the reference on too.
        for (const Use& use : graph.uses(id)) {
            const bool takesVariable =
                use.slot == 0 || isMerge(graph[use.node].op) || isOptimizerStep(graph[use.node].op);
            if (!use.isControl() && takesVariable && seen.insert(use.node).second)
                open.push_back(use.node);
        }
    }
    return writers;
}

std::string TrainingWrites::drop(GraphId graphId, NodeId write)
{
    GraphEditor& graph = m_rewriter.graph(graphId);
    if (graphId != kMainGraph)
        decline("{} writes inside a function; inline the calls first", graph[write].name);
    if (m_model->snapshot().main().nodes.find(write) == nullptr || graph.inputs(write).size() < 2 ||
        m_writes.variableOf(write) == kNoNode)
        decline("{} is no write that can be judged", graph[write].name);
    const VariableWrites::Verdict verdict = m_writes.judge(write);
    if (verdict.isState)
        decline("{}, so it is real state. The pass expose-state makes an input and an output of it", verdict.reason);

    const std::vector<Port> inputs = graph.inputs(write);
    const std::string op = graph[write].op;
    const Attr type = graph[write].attrs.find("T") != nullptr ? graph[write].attrs["T"] : graph[write].attrs["dtype"];
    if (graph.uses(write).empty()) {
        graph.remove(write);
    } else if (opIs(op, OpKind::Increment | OpKind::Overwrite)) {
        // Others wait for it or take its result, so a node of the same name computes what the variable would have held.
        if (opIs(op, OpKind::Overwrite))
            graph.become(write, "Identity", std::array{inputs[1]}, {{"T", type}});
        else
            graph.become(write, op.starts_with("AssignAdd") ? "Add" : "Sub", inputs, {{"T", type}});
    } else {
        graph.become(write, "Identity", std::array{inputs[0]}, {{"T", type}});
    }
    removeIfUnused(m_rewriter, graphId, nodesOf(inputs));
    return verdict.reason;
}

} // namespace gm
