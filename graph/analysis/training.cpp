#include "analysis/training.h"

#include "analysis/calls.h"
#include "analysis/endpoints.h"
#include "analysis/liveness.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// Each candidate costs two walks over the graph.
constexpr int kMostFlagCandidates = 16;

bool isUniformNoise(std::string_view op)
{
    return isOneOf(op, {"RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2"});
}

Dropout traceControl(const GraphAnalysis& graph, Dropout dropout)
{
    constexpr int kMostSteps = 8;
    for (int step = 0; step < kMostSteps && dropout.control.exists(); ++step) {
        const NodeId source = forwardingPathTo(graph.index, dropout.control).front();
        const std::string& op = graph.index.op(source);
        const bool isComplement = op == "Sub" && graph.inputFacts(source, 0).singleValue() == 1;
        if (!isComplement && op != "Cast") {
            dropout.control = isPlaceholder(op) ? Port{source, 0} : dropout.control;
            break;
        }
        dropout.control = graph.index.input(source, isComplement ? 1 : 0);
        dropout.neutralValue = isComplement ? 1 - dropout.neutralValue : dropout.neutralValue;
    }
    return dropout;
}

/// Old dropouts compute floor(keep + noise), newer ones noise >= rate. Both may scale the noise first.
std::optional<Dropout> dropoutOf(const GraphAnalysis& graph, NodeId noise)
{
    constexpr int kMostSteps = 4;
    const GraphIndex& index = graph.index;
    NodeId current = noise;
    for (int step = 0; step < kMostSteps && index.uses(current).size() == 1; ++step) {
        const Use use = index.uses(current).front();
        const std::string& op = index.op(use.node);
        const Port other = index.input(use.node, 1 - use.slot);
        const auto uses = index.uses(use.node);
        const auto floor = std::ranges::find_if(uses, [&](const Use& next) { return index.op(next.node) == "Floor"; });
        if (op == "GreaterEqual" && use.slot == 0)
            return traceControl(graph, {noise, use.node, other, 0});
        if (isOneOf(op, {"Add", "AddV2"}) && floor != uses.end())
            return traceControl(graph, {noise, floor->node, other, 1});
        if (!isOneOf(op, {"Mul", "Add", "AddV2"}))
            break;
        current = use.node;
    }
    return std::nullopt;
}

bool usesOwnStatistics(const GraphIndex& index, NodeId id)
{
    return isFusedBatchNorm(index.op(id)) && index.attr(id, "is_training") == Attr::ofBool(true);
}

/// SquaredDifference is how a batch norm that is not fused takes the variance of a batch.
bool isSignOfTraining(const GraphAnalysis& graph, NodeId id)
{
    const std::string& op = graph.index.op(id);
    return isTrainingBatchNorm(graph, id) || isVariableWrite(op) || op == "SquaredDifference" ||
           op == "RandomStandardNormal" || isUniformNoise(op);
}

bool holdsTraining(const Analysis& analysis, GraphId function)
{
    if (function == kNoGraph)
        return false;
    const GraphAnalysis& body = analysis.graph(function);
    return std::ranges::any_of(body.index.ids(), [&](NodeId id) { return isSignOfTraining(body, id); });
}

/// Whether giving the flag this value keeps some training from running.
bool switchesTrainingOff(const Analysis& analysis, const Liveness& unassumed, NodeId flag, double value)
{
    const GraphAnalysis& graph = analysis.main();
    const Liveness liveness(graph, {{flag, value}});
    return std::ranges::any_of(graph.index.ids(), [&](NodeId id) {
        if (liveness.isDead(id))
            return !unassumed.isDead(id) && isSignOfTraining(graph, id);
        const std::optional<int> taken = isIf(graph.index.op(id)) ? liveness.takenBranch(id) : std::nullopt;
        const std::optional<Call> call = taken ? callOf(graph.index[id], analysis.ops()) : std::nullopt;
        // The branch for true is listed first, so the taken branch's number is the place of the other.
        return taken && call && !unassumed.takenBranch(id) && holdsTraining(analysis, call->functions[*taken]);
    });
}

} // namespace

std::vector<Dropout> findDropouts(const GraphAnalysis& graph)
{
    std::vector<Dropout> dropouts;
    for (const NodeId id : graph.index.withOp(isUniformNoise)) {
        if (const std::optional<Dropout> dropout = dropoutOf(graph, id))
            dropouts.push_back(*dropout);
    }
    return dropouts;
}

bool isTrainingBatchNorm(const GraphAnalysis& graph, NodeId id)
{
    return usesOwnStatistics(graph.index, id) && !isLayerNorm(graph, id);
}

bool isLayerNorm(const GraphAnalysis& graph, NodeId id)
{
    if (!usesOwnStatistics(graph.index, id) || graph.index.attr(id, "data_format") != Attr::ofString("NCHW"))
        return false;
    const Shape& shape = graph.inputFacts(id, 0).shape;
    return shape.rank() == 4 && shape.dim(0) == 1 && shape.dim(3) == 1 &&
           graph.inputFacts(id, 3).shape == Shape::of({0});
}

std::map<NodeId, double> findTrainingFlags(const Analysis& analysis)
{
    const GraphAnalysis& graph = analysis.main();
    std::map<NodeId, double> flags;
    // A model's data may meet noise in the same way, but is no single number, and is not all that it takes.
    const bool hasOtherInputs =
        graph.index.withOp([](std::string_view op) { return isPlaceholder(op) || isPipelineRead(op); }).size() > 1;
    for (const Dropout& dropout : hasOtherInputs ? findDropouts(graph) : std::vector<Dropout>()) {
        if (dropout.control.exists() && isPlaceholder(graph.index.op(dropout.control.node)) &&
            graph.facts(dropout.control).shape.rank() <= 0)
            flags[dropout.control.node] = dropout.neutralValue;
    }
    std::optional<Liveness> unassumed;
    int candidates = 0;
    for (const NodeId id : graph.index.withOp(isPlaceholder)) {
        const TensorFacts& facts = graph.facts({id, 0});
        if (facts.dtype != DType::Bool || facts.shape.rank() > 0 || ++candidates > kMostFlagCandidates)
            continue;
        if (!unassumed)
            unassumed.emplace(graph);
        const bool whenFalse = switchesTrainingOff(analysis, *unassumed, id, 0);
        if (whenFalse != switchesTrainingOff(analysis, *unassumed, id, 1))
            flags[id] = whenFalse ? 0 : 1;
    }
    return flags;
}

} // namespace gm
