#include "edits/variables/training_writes.h"

#include "analysis/training.h"
#include "edits/cleanup/pruning.h"
#include "model/op_kinds.h"

#include <algorithm>
#include <array>

namespace gm {
namespace {

bool addsOrSubtracts(std::string_view op)
{
    return op.starts_with("AssignAdd") || op.starts_with("AssignSub");
}

bool overwrites(std::string_view op)
{
    return op == "Assign" || op == "AssignVariableOp";
}

/// The node that made a tensor, behind all that only hand it on or read it.
NodeId makerOf(const GraphIndex& index, Port port)
{
    constexpr int kMostReads = 4;
    NodeId maker = kNoNode;
    for (int step = 0; step < kMostReads && port.exists(); ++step) {
        maker = forwardingPathTo(index, port).front();
        port = isOneOf(index[maker].op, {"ReadVariableOp", "Cast"}) ? index.input(maker, 0) : Port();
    }
    return maker;
}

} // namespace

TrainingWrites::TrainingWrites(Rewriter& rewriter)
    : m_rewriter(rewriter), m_flags(findTrainingFlags(rewriter.analysis())),
      m_inference(rewriter.analyseStrictly([&](AnalysisOptions& options) { options.assumedValues = m_flags; })),
      m_liveness(m_inference->main())
{
    findNeededNodes();
}

void TrainingWrites::findNeededNodes()
{
    const GraphIndex& index = m_inference->main().index;
    for (const Follow follow : {Follow::DataAndControl, Follow::Data}) {
        std::vector<bool>& marks = follow == Follow::Data ? m_isRead : m_isRun;
        marks.assign(index.idLimit(), false);
        for (std::vector<NodeId> open = nodesOf(m_rewriter.endpoints().outputs); !open.empty();) {
            const NodeId id = open.back();
            open.pop_back();
            if (index.graph().nodes.find(id) == nullptr || marks[id] || m_liveness.isDead(id))
                continue;
            marks[id] = true;
            for (const Port& port : index.inputs(id))
                open.push_back(m_liveness.isDead(port) ? kNoNode : port.node);
            if (follow == Follow::DataAndControl)
                open.insert(open.end(), index.controls(id).begin(), index.controls(id).end());
        }
    }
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

NodeId TrainingWrites::variableOf(NodeId write) const
{
    const GraphIndex& index = m_inference->main().index;
    return makerOf(index, index.input(write, 0));
}

bool TrainingWrites::changesNothing(NodeId write) const
{
    const GraphAnalysis& graph = m_inference->main();
    const NodeId change =
        addsOrSubtracts(graph.index[write].op) ? makerOf(graph.index, graph.index.input(write, 1)) : kNoNode;
    if (change == kNoNode)
        return false;
    return graph.facts({change, 0}).singleValue() == 0 ||
           (graph.index[change].op == "Mul" &&
            (graph.inputFacts(change, 0).singleValue() == 0 || graph.inputFacts(change, 1).singleValue() == 0));
}

/// variable -= (variable - value) * rate, or variable = variable * decay + value * rate
bool TrainingWrites::isMovingAverage(NodeId write) const
{
    const GraphIndex& index = m_inference->main().index;
    const auto hasOperand = [&](NodeId id, std::initializer_list<std::string_view> ops, const auto& test) {
        return id != kNoNode && isOneOf(index[id].op, ops) &&
               std::ranges::any_of(index.inputs(id), [&](Port port) { return test(makerOf(index, port)); });
    };
    const auto isTheVariable = [&](NodeId id) { return id == variableOf(write); };
    const NodeId value = makerOf(index, index.input(write, 1));
    if (addsOrSubtracts(index[write].op))
        return hasOperand(value, {"Mul"}, [&](NodeId id) { return hasOperand(id, {"Sub"}, isTheVariable); });
    return overwrites(index[write].op) &&
           hasOperand(value, {"Add", "AddV2"}, [&](NodeId id) { return hasOperand(id, {"Mul"}, isTheVariable); });
}

/// Gives the variable a value from a checkpoint, or one that owes nothing to the inputs or to the variable.
bool TrainingWrites::isInitializer(NodeId write) const
{
    const GraphIndex& index = m_inference->main().index;
    const NodeId value = makerOf(index, index.input(write, 1));
    if (!overwrites(index[write].op) || value == kNoNode)
        return false;
    // Keras loads weights through placeholders that nothing else takes.
    if (index[value].op.starts_with("Restore") || (isPlaceholder(index[value].op) && index.uses(value).size() == 1))
        return true;
    std::set<NodeId> seen;
    for (std::vector<NodeId> open{value}; !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        if (id == kNoNode || !seen.insert(id).second)
            continue;
        if (id == variableOf(write) || isPlaceholder(index[id].op) || isPipelineRead(index[id].op))
            return false;
        for (const Port& port : index.inputs(id))
            open.push_back(port.node);
    }
    return true;
}

std::string TrainingWrites::whyUnneeded(NodeId write) const
{
    const GraphIndex& index = m_inference->main().index;
    const std::string& name = index[write].name;
    if (m_liveness.isDead(write))
        return "runs only in training";
    if (changesNothing(write))
        return "changes nothing in inference";
    if (m_rewriter.endpoints().outputs.empty())
        decline("{} is all that the graph does, so the variable is real state. Ask for the graph with its variables",
                name);
    const NodeId variable = variableOf(write);
    if (m_isRead[write])
        decline("the outputs use the result of {}, so {} is real state. The pass expose-state makes an input and an "
                "output of it",
                name, index[variable].name);
    if (!m_isRead[variable])
        return "writes what no output reads";
    if (m_isRun[write])
        decline("every run changes {} through {}, and the outputs read it, so it is real state. The pass "
                "expose-state makes an input and an output of it",
                index[variable].name, name);

    const bool countsSteps =
        std::ranges::any_of(index.controls(write), [&](NodeId source) { return isOptimizerStep(index[source].op); });
    if (isOptimizerStep(index[write].op) || isMovingAverage(write) || countsSteps)
        return "is a training step that no output waits for";
    if (!isInitializer(write))
        decline("{} stores into {} what later runs read, so it is real state that the host updates", name,
                index[variable].name);
    return "only gives the variable its first value";
}

std::string TrainingWrites::drop(GraphId graphId, NodeId write)
{
    GraphEditor& graph = m_rewriter.graph(graphId);
    if (graphId != kMainGraph)
        decline("{} writes inside a function; inline the calls first", graph[write].name);
    if (m_inference->snapshot().main().nodes.find(write) == nullptr || graph.inputs(write).size() < 2 ||
        variableOf(write) == kNoNode)
        decline("{} is no write that can be judged", graph[write].name);
    std::string reason = whyUnneeded(write);

    const std::vector<Port> inputs = graph.inputs(write);
    const std::string op = graph[write].op;
    const Attr type = graph[write].attrs.find("T") != nullptr ? graph[write].attrs["T"] : graph[write].attrs["dtype"];
    if (graph.uses(write).empty()) {
        graph.remove(write);
    } else if (addsOrSubtracts(op) || overwrites(op)) {
        // Others wait for it or take its result, so a node of the same name computes what the variable would have held.
        if (overwrites(op))
            graph.become(write, "Identity", std::array{inputs[1]}, {{"T", type}});
        else
            graph.become(write, op.starts_with("AssignAdd") ? "Add" : "Sub", inputs, {{"T", type}});
    } else {
        graph.become(write, "Identity", std::array{inputs[0]}, {{"T", type}});
    }
    removeIfUnused(m_rewriter, graphId, nodesOf(inputs));
    return reason;
}

} // namespace gm
