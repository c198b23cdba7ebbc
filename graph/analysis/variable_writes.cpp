#include "analysis/variable_writes.h"

#include "analysis/reachability.h"
#include "analysis/training.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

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

std::unique_ptr<const Analysis> withFlagsSet(const Analysis& model)
{
    AnalysisOptions options = model.options();
    for (const TrainingFlag& flag : listTrainingFlags(model)) {
        if (flag.isProved)
            options.assumedValues[flag.node] = flag.trainingDefault.value_or(flag.inferenceValue);
    }
    return options == model.options() ? nullptr : std::make_unique<const Analysis>(model.snapshot(), options);
}

} // namespace

VariableWrites::VariableWrites(const Analysis& model, std::vector<Port> outputs)
    : m_outputs(std::move(outputs)), m_withFlags(withFlagsSet(model)),
      m_graph(m_withFlags ? m_withFlags->main() : model.main()),
      m_liveness(m_graph, (m_withFlags ? *m_withFlags : model).options().assumedValues),
      m_isRun(m_liveness.nodesThatGive(nodesOf(m_outputs), true)),
      m_isRead(m_liveness.nodesThatGive(nodesOf(m_outputs))),
      m_followsGradient(downstreamOf(m_graph.index, m_graph.index.withOp(isGradientOnly))),
      m_hasOptimizer(!m_graph.index.withKind(OpKind::OptimizerStep).empty())
{
    followInputs();
}

void VariableWrites::followInputs()
{
    const GraphIndex& index = m_graph.index;
    std::vector<NodeId> open = index.withKind(OpKind::Fed);
    // A flag has its value by now.
    std::erase_if(open, [&](NodeId id) { return !m_isRead[id] || m_graph.facts({id, 0}).hasAllValues(); });
    std::vector<NodeId> takeStatistics;
    m_followsData.assign(index.idLimit(), false);
    while (!open.empty()) {
        const NodeId id = open.back();
        open.pop_back();
        if (m_followsData[id] || index.is(id, OpKind::Measure))
            continue;
        if (isBatchMoment(m_graph, id)) {
            takeStatistics.push_back(id);
            continue;
        }
        m_followsData[id] = true;
        for (const Use& use : index.uses(id)) {
            if (!use.isControl())
                (use.port > 0 && index.is(id, OpKind::BatchNorm) ? takeStatistics : open).push_back(use.node);
        }
    }
    m_followsStatistics = downstreamOf(index, std::move(takeStatistics), Along::DataEdges);
}

NodeId VariableWrites::variableOf(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    return makerOf(index, index.input(write, 0));
}

bool VariableWrites::changesNothing(NodeId write) const
{
    const GraphAnalysis& graph = m_graph;
    const NodeId change =
        opIs(graph.index[write].op, OpKind::Increment) ? makerOf(graph.index, graph.index.input(write, 1)) : kNoNode;
    if (change == kNoNode)
        return false;
    return graph.facts({change, 0}).singleValue() == 0 ||
           (graph.index[change].op == "Mul" &&
            (graph.inputFacts(change, 0).singleValue() == 0 || graph.inputFacts(change, 1).singleValue() == 0));
}

/// variable -= (variable - value) * rate, or variable = variable * decay + value * rate
bool VariableWrites::isMovingAverage(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    const auto hasOperand = [&](NodeId id, OpKind kinds, const auto& test) {
        return id != kNoNode && index.is(id, kinds) &&
               std::ranges::any_of(index.inputs(id), [&](Port port) { return test(makerOf(index, port)); });
    };
    const auto isTheVariable = [&](NodeId id) { return id == variableOf(write); };
    const NodeId value = makerOf(index, index.input(write, 1));
    if (opIs(index[write].op, OpKind::Increment))
        return hasOperand(value, OpKind::Multiply,
                          [&](NodeId id) { return hasOperand(id, OpKind::Subtract, isTheVariable); });
    return opIs(index[write].op, OpKind::Overwrite) &&
           hasOperand(value, OpKind::Add, [&](NodeId id) { return hasOperand(id, OpKind::Multiply, isTheVariable); });
}

/// Gives the variable a value from a checkpoint, or one that owes nothing to the inputs or to the variable.
bool VariableWrites::isInitializer(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    const NodeId value = makerOf(index, index.input(write, 1));
    if (!opIs(index[write].op, OpKind::Overwrite) || value == kNoNode)
        return false;
    // Keras loads weights through placeholders that nothing else takes.
    if (index.is(value, OpKind::Restore) || (index.is(value, OpKind::Placeholder) && index.uses(value).size() == 1))
        return true;
    std::set<NodeId> seen;
    for (std::vector<NodeId> open{value}; !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        if (id == kNoNode || !seen.insert(id).second)
            continue;
        if (id == variableOf(write) || index.is(id, OpKind::Fed))
            return false;
        for (const Port& port : index.inputs(id))
            open.push_back(port.node);
    }
    return true;
}

bool VariableWrites::isTrainingStep(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    const Port value = index.input(write, 1);
    const bool countsSteps = std::ranges::any_of(
        index.controls(write), [&](NodeId source) { return index.is(source, OpKind::OptimizerStep); });
    if (index.is(write, OpKind::OptimizerStep) || countsSteps || m_followsGradient[write])
        return true;
    // An average of weights or of a batch norm's statistics is training's. One of the data may be a running filter.
    return value.exists() && !m_followsData[write] && (m_followsStatistics[write] || isMovingAverage(write));
}

VariableWrites::Verdict VariableWrites::judge(NodeId write) const
{
    const std::string& name = m_graph.index[write].name;
    const NodeId variable = variableOf(write);
    const std::string& written = m_graph.index[variable].name;
    if (m_liveness.isDead(write))
        return {false, "runs only in training"};
    if (changesNothing(write))
        return {false, "changes nothing in inference"};
    if (m_outputs.empty())
        return {true, fmt::format("all that the graph does is to change {} through {}", written, name)};
    if (m_isRead[write])
        return {true, fmt::format("the outputs use the result of {}, which changes {}", name, written)};
    if (!m_isRead[variable])
        return {false, "writes what no output reads"};
    if (m_followsStatistics[write] && !m_followsData[write])
        return {false, "updates the moving average of a batch norm"};
    if (m_isRun[write])
        return {true, fmt::format("every run changes {} through {}, and the outputs read it", written, name)};
    if (isTrainingStep(write))
        return {false, "is a training step that no output waits for"};
    if (isInitializer(write))
        return {false, "only gives the variable its first value"};
    return {true, fmt::format("the host runs {} to store into {} what later runs read", name, written)};
}

bool VariableWrites::isUpdateThatHostRuns(NodeId write) const
{
    const NodeId value = makerOf(m_graph.index, m_graph.index.input(write, 1));
    const bool counts =
        opIs(m_graph.index.op(write), OpKind::Increment) ||
        (value != kNoNode && (m_graph.index.is(value, OpKind::Add) || m_graph.index.op(value) == "FloorMod"));
    // Beside an optimizer, a counter counts its steps.
    return !m_isRun[write] && (m_followsData[write] || (counts && !m_hasOptimizer)) && variableOf(write) != kNoNode &&
           judge(write).isState;
}

std::vector<NodeId> updatesThatHostRuns(const Analysis& model, const std::vector<Port>& outputs)
{
    std::vector<NodeId> candidates = model.main().index.withKind(OpKind::VariableWrite);
    if (candidates.empty() || outputs.empty())
        return {};
    const VariableWrites writes(model, outputs);
    std::erase_if(candidates, [&](NodeId id) { return !writes.isUpdateThatHostRuns(id); });
    return candidates;
}

} // namespace gm
