#include "checks/check_context.h"

#include "analysis/liveness.h"
#include "analysis/training.h"

namespace gm {
namespace {

/// Keras 3 seeds its noise from a variable, which each run counts up.
bool isSeededByVariable(const GraphIndex& index, NodeId noise)
{
    constexpr int kLongestPath = 8;
    NodeId source = index.input(noise, 1).node;
    for (int steps = 0; steps < kLongestPath && source != kNoNode; ++steps) {
        if (index.op(source) == "ReadVariableOp")
            return true;
        source = index.input(source, 0).node;
    }
    return false;
}

void checkAugmentation(CheckContext& context)
{
    const auto drawsNoise = [](std::string_view op) {
        return isOneOf(op, {"StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessRandomUniformIntV2"});
    };
    for (const NodeId id : context.index.withOp(drawsNoise)) {
        if (!context.isNeeded(id) || !context.use.isGraphNeeded[context.graph.id] ||
            !isSeededByVariable(context.index, id))
            continue;
        Finding& finding = context.warning(id, "{} draws other numbers on every run", context.nameOf(id));
        finding.cause = "Keras 3 exported random layers, and the batch norms behind them, in training mode";
        finding.kinds = {"augmentation"};
    }
}

} // namespace

void checkTrainingMode(CheckContext& context)
{
    // A function may be a branch that inference never takes.
    if (!context.graph.isAlwaysCalled)
        return;
    checkAugmentation(context);
    std::vector<NodeId> suspects;
    std::map<NodeId, NodeId> masks;
    for (const Dropout& dropout : findDropouts(context.graph)) {
        const std::optional<double> value = context.graph.facts(dropout.control).singleValue();
        if (value && *value != dropout.neutralValue && masks.emplace(dropout.noise, dropout.mask).second)
            suspects.push_back(dropout.noise);
    }
    std::ranges::copy_if(context.index.withOp(isFusedBatchNorm), std::back_inserter(suspects),
                         [&](NodeId id) { return isTrainingBatchNorm(context.graph, id); });
    if (suspects.empty())
        return;

    const Liveness liveness(context.graph,
                            context.graph.id == kMainGraph ? context.use.trainingFlags : std::map<NodeId, double>());
    for (const NodeId id : suspects) {
        if (liveness.isDead(id) || !context.isNeeded(id))
            continue;
        if (isFusedBatchNorm(context.index.op(id))) {
            context
                .warning(
                    id,
                    "{} has is_training=true, so it normalizes by each batch and not by its moving mean and variance",
                    context.nameOf(id))
                .cause = "Batch norm was exported in training mode";
        } else {
            Finding& finding = context.warning(id, "{} drops random elements on every run", context.nameOf(id));
            finding.cause = "Dropout was exported switched on";
            finding.chain.push_back(masks.at(id));
            finding.kinds = {"dropout"};
        }
    }
}

} // namespace gm
