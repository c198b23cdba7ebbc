// The part of training.h that proves a placeholder to be a training flag.

#include "analysis/training.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"

namespace gm {
namespace {

/// Each candidate costs a few walks over the graph.
constexpr int kMostFlagCandidates = 16;
/// In nodes, for a batch norm that is spelled out.
constexpr std::size_t kLargestNorm = 64;

/// What the outputs take their values from, for one value of a flag.
struct FlagSide {
    std::vector<bool> hasNode;
    /// The branches that the flag chooses.
    std::vector<GraphId> branches;
};

/// The inputs of an If that one branch hands to its results.
void appendUsedInputs(const Analysis& analysis, NodeId id, GraphId branch, std::vector<NodeId>& open)
{
    const GraphIndex& body = analysis.graph(branch).index;
    const std::vector<bool> isUsed = upstreamOf(body, nodesWithRole(body.graph(), NodeRole::Result), Follow::Data);
    const std::vector<NodeId> arguments = nodesWithRole(body.graph(), NodeRole::Argument);
    for (int nth = 0; nth < std::ssize(arguments); ++nth)
        open.push_back(isUsed[arguments[nth]] ? analysis.main().index.producer(id, nth + 1) : kNoNode);
}

/// The keep probability or the drop rate, where the flag chooses between two constants for it.
std::optional<double> chosenValue(const GraphAnalysis& graph, const Liveness& liveness, Port port, NodeId flag,
                                  bool value)
{
    const GraphIndex& index = graph.index;
    const std::string& op = index.op(port.node);
    if (index.is(port.node, OpKind::Select) && forwardedFrom(index, index.input(port.node, 0)) == flag)
        return graph.inputFacts(port.node, value ? 1 : 2).singleValue();
    if (!isMerge(op) || liveness.isDead(index.input(port.node, 0)) == liveness.isDead(index.input(port.node, 1)))
        return std::nullopt;
    return graph.inputFacts(port.node, liveness.isDead(index.input(port.node, 0)) ? 1 : 0).singleValue();
}

FlagSide sideOf(const Analysis& analysis, NodeId flag, bool value)
{
    const GraphIndex& index = analysis.main().index;
    const Liveness liveness(analysis.main(), {{flag, value ? 1 : 0}});
    FlagSide side;
    const auto step = [&](NodeId id, std::vector<NodeId>& open) {
        const std::optional<int> taken = index.is(id, OpKind::If) ? liveness.takenBranch(id) : std::nullopt;
        const std::optional<Call> call = taken ? callOf(index[id], analysis.ops()) : std::nullopt;
        // The branch for true is listed first.
        if (const GraphId branch = taken && call ? call->functions[1 - *taken] : kNoGraph; branch != kNoGraph) {
            side.branches.push_back(branch);
            return appendUsedInputs(analysis, id, branch, open);
        }
        for (const Port& port : index.inputs(id))
            open.push_back(liveness.isDead(port) ? kNoNode : port.node);
    };
    side.hasNode = reachedFrom(nodesOf(interfaceOf(analysis).outputs), index.idLimit(), step,
                               [&](NodeId id) { return liveness.isDead(id); });
    for (const Dropout& dropout : findDropouts(analysis.main())) {
        if (chosenValue(analysis.main(), liveness, dropout.control, flag, value) == dropout.neutralValue)
            side.hasNode[dropout.noise] = false;
    }
    std::ranges::sort(side.branches);
    return side;
}

/// Whether what a moment normalizes then meets a vector of weights, as a batch norm's scale and offset are. Features
/// that are normalized for each utterance or series have none.
bool leadsToScaleOrOffset(const GraphAnalysis& graph, NodeId moment)
{
    const GraphIndex& index = graph.index;
    using enum OpKind;
    const auto reshapes = [](std::string_view op) { return opIs(op, Forwarder | Cast | PassThrough | Reshape); };
    const auto isWeightVector = [&](Port port) {
        const auto handsOn = [&](std::string_view op) {
            return op == "ReadVariableOp" || (reshapes(op) && !isMerge(op));
        };
        for (std::size_t step = 0; step < kLargestNorm && handsOn(index.op(port.node)); ++step)
            port = index.input(port.node, 0);
        const TensorFacts& facts = graph.facts(port);
        return port.exists() &&
               (facts.dtype == DType::Resource ||
                (index.inputs(port.node).empty() && !index.is(port.node, OpKind::Placeholder) &&
                 facts.shape.rank() > 0 && facts.shape.elementCount() == graph.outputShape(moment).elementCount()));
    };
    std::set<NodeId> seen;
    for (std::vector<NodeId> open{moment}; !open.empty() && seen.size() < kLargestNorm;) {
        for (const Use& use : index.uses(takeLast(open))) {
            const std::string& op = index.op(use.node);
            const bool combines = opIs(op, Add | BiasAdd | Subtract | Multiply | Divide);
            if (opIs(op, BatchNorm | OldBatchNorm) ||
                (combines && std::ranges::any_of(index.inputs(use.node), isWeightVector)))
                return true;
            if ((combines || reshapes(op) || opIs(op, Root | Power) || op == "Maximum") && seen.insert(use.node).second)
                open.push_back(use.node);
        }
    }
    return false;
}

/// What one side of a flag has, and the other lacks.
struct Evidence {
    bool hasNoise = false;
    bool hasDropout = false;
    bool hasBatchStatistics = false;
    bool hasMovingStatistics = false;
    /// A mean alone is weaker evidence, and counts only against a weight that the graph updates.
    bool hasBatchMean = false;
    bool hasUpdatedWeight = false;

    void add(const GraphAnalysis& graph, const NodeTest& counts)
    {
        for (const Dropout& dropout : findDropouts(graph))
            hasDropout = hasDropout || (counts(dropout.noise) && isScaledUp(graph, dropout));
        for (const NodeId write : graph.index.withKind(OpKind::VariableWrite)) {
            const NodeId weight = forwardedFrom(graph.index, graph.index.input(write, 0));
            hasUpdatedWeight = hasUpdatedWeight || (weight != kNoNode && counts(weight));
        }
        for (const NodeId id : graph.index.ids()) {
            if (!counts(id))
                continue;
            const std::string& op = graph.index.op(id);
            const TensorFacts& facts = graph.facts({id, 0});
            const bool isWeight = isVariable(op) || (isConstant(op) && isFloat(facts.dtype) && facts.shape.rank() > 0);
            hasBatchMean = hasBatchMean || (op == "Mean" && reducesBatch(graph, id));
            hasNoise = hasNoise || op.find("Random") != std::string::npos || op == "TruncatedNormal";
            hasBatchStatistics = hasBatchStatistics || isTrainingBatchNorm(graph, id) ||
                                 (isBatchMoment(graph, id) && leadsToScaleOrOffset(graph, id));
            hasMovingStatistics = hasMovingStatistics || isWeight ||
                                  (isFusedBatchNorm(op) && graph.index.attr(id, "is_training") == Attr::ofBool(false));
        }
    }
};

Evidence evidenceOnlyIn(const Analysis& analysis, const FlagSide& side, const FlagSide& other)
{
    Evidence evidence;
    evidence.add(analysis.main(), [&](NodeId id) { return side.hasNode[id] && !other.hasNode[id]; });
    std::vector<GraphId> open;
    std::ranges::set_difference(side.branches, other.branches, std::back_inserter(open));
    const std::vector<bool> isCalled = graphsCalledFrom(analysis, std::move(open));
    for (const GraphId function : analysis.snapshot().graphIds()) {
        if (isCalled[function])
            evidence.add(analysis.graph(function), [](NodeId) { return true; });
    }
    return evidence;
}

/// Nothing unless just one side is training's.
std::optional<TrainingFlag> asTrainingFlag(const Analysis& analysis, NodeId flag)
{
    const FlagSide off = sideOf(analysis, flag, false);
    const FlagSide on = sideOf(analysis, flag, true);
    if (off.hasNode == on.hasNode && off.branches == on.branches)
        return std::nullopt;
    const Evidence whenOff = evidenceOnlyIn(analysis, off, on);
    const Evidence whenOn = evidenceOnlyIn(analysis, on, off);
    const auto trains = [](const Evidence& side, const Evidence& other) {
        return (side.hasDropout && !other.hasDropout) ||
               (side.hasBatchStatistics && !other.hasBatchStatistics && other.hasMovingStatistics) ||
               (side.hasBatchMean && !other.hasBatchMean && other.hasUpdatedWeight);
    };
    if (trains(whenOn, whenOff) != trains(whenOff, whenOn))
        return TrainingFlag{flag, trains(whenOn, whenOff) ? 0.0 : 1.0, true};
    if (whenOn.hasNoise != whenOff.hasNoise)
        return TrainingFlag{flag, whenOn.hasNoise ? 0.0 : 1.0, false};
    return std::nullopt;
}

/// Keep probabilities and drop rates. One that inference takes beside a dropout that is off is the model's own input.
void addDropoutControls(const Analysis& analysis, std::map<NodeId, TrainingFlag>& found)
{
    const GraphAnalysis& graph = analysis.main();
    const std::vector<Dropout> dropouts = findDropouts(graph);
    // A model's data may meet noise as a keep probability does, but is no single number, and is not all that it takes.
    if (dropouts.empty() || graph.index.withKind(OpKind::Fed).size() < 2)
        return;
    std::map<NodeId, double> switches;
    for (const auto& [id, flag] : found)
        switches[id] = flag.inferenceValue;
    const Liveness liveness(graph, switches);
    const std::vector<bool> isTaken = liveness.nodesThatGive(nodesOf(interfaceOf(analysis).outputs));
    for (const Dropout& dropout : dropouts) {
        const NodeId id = dropout.control.node;
        if (graph.index.is(id, OpKind::Placeholder) && graph.facts(dropout.control).shape.rank() <= 0 &&
            !(liveness.isDead(dropout.noise) && isTaken[id]))
            found[id] = {id, dropout.neutralValue, found[id].isProved || isScaledUp(graph, dropout)};
    }
}

} // namespace

std::vector<TrainingFlag> listTrainingFlags(const Analysis& analysis)
{
    const GraphAnalysis& graph = analysis.main();
    std::map<NodeId, TrainingFlag> found;
    int candidates = 0;
    for (const NodeId id : graph.index.withKind(OpKind::Placeholder)) {
        const TensorFacts& facts = graph.facts({id, 0});
        if (facts.dtype != DType::Bool || facts.shape.rank() > 0 || ++candidates > kMostFlagCandidates)
            continue;
        if (const std::optional<TrainingFlag> flag = asTrainingFlag(analysis, id))
            found[id] = *flag;
    }
    addDropoutControls(analysis, found);
    std::vector<TrainingFlag> flags;
    for (auto& [id, flag] : found) {
        const std::optional<double> preset = graph.inputFacts(id, 0).singleValue();
        if (preset != flag.inferenceValue)
            flag.trainingDefault = preset;
        // A default that is computed may be either.
        if (preset || graph.index.inputs(id).empty())
            flags.push_back(flag);
    }
    return flags;
}

std::map<NodeId, double> inferenceValuesOf(const std::vector<TrainingFlag>& flags)
{
    std::map<NodeId, double> values;
    for (const TrainingFlag& flag : flags) {
        if (!flag.needsConsent())
            values[flag.node] = flag.inferenceValue;
    }
    return values;
}

std::map<NodeId, double> findTrainingFlags(const Analysis& analysis)
{
    return inferenceValuesOf(listTrainingFlags(analysis));
}

} // namespace gm
