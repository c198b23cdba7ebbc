#include "checks/check_context.h"

#include "analysis/interface.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"

namespace gm {
namespace {

/// Keras 3 seeds its noise from a variable, which each run counts up.
bool isSeededByVariable(const GraphIndex& index, NodeId noise)
{
    constexpr int kLongestPath = 8;
    NodeId source = index.producer(noise, 1);
    for (int steps = 0; steps < kLongestPath && source != kNoNode; ++steps) {
        if (index.op(source) == "ReadVariableOp")
            return true;
        source = index.producer(source, 0);
    }
    return false;
}

void checkAugmentation(CheckContext& context)
{
    const auto noises =
        context.index.withOp({"StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessRandomUniformIntV2"});
    for (const NodeId id : context.needed(noises)) {
        if (!context.use.isGraphNeeded[context.graph.id] || !isSeededByVariable(context.index, id))
            continue;
        Finding& finding = context.warning(id, "{} draws other numbers on every run", context.nameOf(id));
        finding.cause = "Keras 3 exported random layers, and the batch norms behind them, in training mode";
        finding.kinds = {"augmentation"};
    }
}

/// Those that are fused, and the variances of the others.
std::vector<NodeId> batchNormsInTraining(const GraphAnalysis& graph)
{
    return filtered(graph.index.withOp([](std::string_view op) { return isFusedBatchNorm(op) || op == "Mean"; }),
                    [&](NodeId id) { return isTrainingBatchNorm(graph, id) || isVarianceOfBatchNorm(graph, id); });
}

void reportBatchNorm(CheckContext& context, NodeId id)
{
    const bool isFused = context.index.is(id, OpKind::BatchNorm);
    Finding& finding =
        context.warning(id, "{} {}, so it normalizes by each batch and not by its moving mean and variance",
                        context.nameOf(id), isFused ? "has is_training=true" : "takes the variance of the batch");
    finding.cause = "Batch norm was exported in training mode";
    finding.kinds = {"batch-statistics"};
    finding.requireConsent("the model is run for inference, with the moving statistics of its checkpoint");
    if (!isFused)
        finding.chain.insert(finding.chain.begin(), context.index.producer(id, 0));
}

} // namespace

void checkTrainingMode(CheckContext& context)
{
    // A function may be a branch that inference never takes.
    if (!context.graph.isAlwaysCalled)
        return;
    checkAugmentation(context);
    std::vector<Dropout> dropouts = findDropouts(context.graph);
    std::erase_if(dropouts, [&](const Dropout& dropout) {
        return context.graph.facts(dropout.control).singleValue().value_or(dropout.neutralValue) ==
               dropout.neutralValue;
    });
    const std::vector<NodeId> norms = batchNormsInTraining(context.graph);
    if (dropouts.empty() && norms.empty())
        return;

    const bool isMain = context.graph.id == kMainGraph;
    const Liveness liveness(context.graph, isMain ? context.use.trainingFlags : std::map<NodeId, double>());
    const std::vector<bool> givesValues =
        liveness.nodesThatGive(isMain ? nodesOf(interfaceOf(context.analysis).outputs)
                                      : nodesWithRole(context.index.graph(), NodeRole::Result));
    for (const Dropout& dropout : dropouts) {
        if (!givesValues[dropout.noise] || !context.isNeeded(dropout.noise))
            continue;
        Finding& finding =
            context.warning(dropout.noise, "{} drops random elements on every run", context.nameOf(dropout.noise));
        finding.cause = "Dropout was exported switched on";
        finding.chain.push_back(dropout.mask);
        finding.kinds = {"dropout"};
    }
    for (const NodeId id : norms) {
        if (givesValues[id] && context.isNeeded(id))
            reportBatchNorm(context, id);
    }
}

} // namespace gm
