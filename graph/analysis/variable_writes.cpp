#include "analysis/variable_writes.h"

#include "analysis/dependence.h"
#include "analysis/reachability.h"
#include "analysis/training.h"
#include "base/containers.h"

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
      m_hasOptimizer(!m_graph.index.withKind(OpKind::OptimizerStep).empty()),
      m_dependsOnInput(dependsOnInputs(m_graph.index, Taking::ValuesOrShapes))
{
    const GraphIndex& index = m_graph.index;
    // A flag has its value by now.
    const auto isData = [&](NodeId id) {
        return index.is(id, OpKind::Fed) && m_isRead[id] && !m_graph.facts({id, 0}).hasAllValues();
    };
    const auto endsData = [&](NodeId id) { return index.is(id, OpKind::Measure) || isBatchMoment(m_graph, id); };
    const auto isStatistic = [&](Port port) { return port.index > 0 && index.is(port.node, OpKind::BatchNorm); };
    m_followsData = varyingNodes(index, isData, endsData, isStatistic);
    m_followsStatistics = varyingNodes(index, [&](NodeId id) {
        return std::ranges::any_of(index.inputs(id), [&](Port port) {
            return port.exists() && m_followsData[port.node] && (isStatistic(port) || isBatchMoment(m_graph, id));
        });
    });
    findStoredNodes();
}

void VariableWrites::findStoredNodes()
{
    const GraphIndex& index = m_graph.index;
    m_isStored.resize(index.idLimit());
    std::map<NodeId, std::vector<NodeId>> writesTo;
    for (const NodeId write : index.withKind(OpKind::VariableWrite)) {
        if (const NodeId variable = variableOf(write); variable != kNoNode)
            writesTo[variable].push_back(write);
    }
    std::vector<NodeId> readVariables;
    for (const auto& [variable, writes] : writesTo) {
        if (m_isRead[variable])
            readVariables.push_back(variable);
    }
    reachedFrom(std::move(readVariables), index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        m_isStored[id] = true;
        for (const Port& input : index.inputs(id))
            open.push_back(m_liveness.isDead(input) ? kNoNode : input.node);
        if (const auto writes = writesTo.find(id); writes != writesTo.end())
            append(open, filtered(writes->second, [&](NodeId write) { return judge(write).isState; }));
    });
}

NodeId VariableWrites::variableOf(NodeId write) const
{
    return makerOf(m_graph.index, m_graph.index.input(write, 0));
}

NodeId VariableWrites::valueOf(NodeId write) const
{
    return makerOf(m_graph.index, m_graph.index.input(write, 1));
}

bool VariableWrites::changesNothing(NodeId write) const
{
    const NodeId change = m_graph.index.is(write, OpKind::Increment) ? valueOf(write) : kNoNode;
    const auto isZero = [&](Port port) { return m_graph.facts(port).singleValue() == 0; };
    return isZero({change, 0}) ||
           (m_graph.index.op(change) == "Mul" && std::ranges::any_of(m_graph.index.inputs(change), isZero));
}

/// variable -= (variable - value) * rate, or variable = variable * decay + value * rate
bool VariableWrites::isMovingAverage(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    const auto hasOperand = [&](NodeId id, OpKind kinds, const auto& test) {
        return index.is(id, kinds) &&
               std::ranges::any_of(index.inputs(id), [&](Port port) { return test(makerOf(index, port)); });
    };
    const auto isTheVariable = [&](NodeId id) { return id == variableOf(write); };
    const NodeId value = valueOf(write);
    if (index.is(write, OpKind::Increment))
        return hasOperand(value, OpKind::Multiply,
                          [&](NodeId id) { return hasOperand(id, OpKind::Subtract, isTheVariable); });
    return index.is(write, OpKind::Overwrite) &&
           hasOperand(value, OpKind::Add, [&](NodeId id) { return hasOperand(id, OpKind::Multiply, isTheVariable); });
}

/// Gives the variable a value from a checkpoint, or one that owes nothing to the inputs or to the variable.
bool VariableWrites::isInitializer(NodeId write) const
{
    const GraphIndex& index = m_graph.index;
    const NodeId value = valueOf(write);
    if (!index.is(write, OpKind::Overwrite) || value == kNoNode)
        return false;
    // Keras loads weights through placeholders that nothing else takes.
    if (index.is(value, OpKind::Restore) || (index.is(value, OpKind::Placeholder) && index.uses(value).size() == 1))
        return true;
    return !m_dependsOnInput[value] &&
           findUpstream(index, value, [&](NodeId id) { return id == variableOf(write); }) == kNoNode;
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
    if (!m_isRead[variable] && !m_isStored[variable])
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
    const GraphIndex& index = m_graph.index;
    const bool counts = index.is(write, OpKind::Increment) || index.is(valueOf(write), OpKind::Add) ||
                        index.op(valueOf(write)) == "FloorMod";
    // Beside an optimizer, a counter counts its steps.
    return !m_isRun[write] && (m_followsData[write] || (counts && !m_hasOptimizer)) && variableOf(write) != kNoNode &&
           judge(write).isState;
}

std::vector<NodeId> updatesThatHostRuns(const Analysis& model, const std::vector<Port>& outputs)
{
    const std::vector<NodeId> candidates = model.main().index.withKind(OpKind::VariableWrite);
    if (candidates.empty() || outputs.empty())
        return {};
    const VariableWrites writes(model, outputs);
    return filtered(candidates, [&](NodeId id) { return writes.isUpdateThatHostRuns(id); });
}

} // namespace gm
