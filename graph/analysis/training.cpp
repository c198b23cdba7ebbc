#include "analysis/training.h"

#include "analysis/reachability.h"

namespace gm {
namespace {

Dropout traceControl(const GraphAnalysis& graph, Dropout dropout)
{
    constexpr int kMostSteps = 8;
    for (int step = 0; step < kMostSteps && dropout.control.exists(); ++step) {
        const NodeId source = forwardedFrom(graph.index, dropout.control);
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
    constexpr int kMostSteps = 5;
    const GraphIndex& index = graph.index;
    NodeId current = noise;
    for (int step = 0; step < kMostSteps && index.uses(current).size() == 1; ++step) {
        const Use use = index.uses(current).front();
        const std::string& op = index.op(use.node);
        const Port other = index.input(use.node, 1 - use.slot);
        const Use* floor =
            findIf(index.uses(use.node), [&](const Use& next) { return index.op(next.node) == "Floor"; });
        if (op == "GreaterEqual" && use.slot == 0)
            return traceControl(graph, {noise, use.node, other, 0});
        if (index.is(use.node, OpKind::Add) && floor != nullptr)
            return traceControl(graph, {noise, floor->node, other, 1});
        // A mask that stays the same for all steps is drawn before the loop.
        if (!index.is(use.node, OpKind::Multiply | OpKind::Add | OpKind::Enter))
            break;
        current = use.node;
    }
    return std::nullopt;
}

bool usesOwnStatistics(const GraphIndex& index, NodeId id)
{
    return index.is(id, OpKind::BatchNorm) && index.attr(id, "is_training") == Attr::ofBool(true);
}

/// The nodes that take the first output, behind those that `passesOn`.
std::vector<NodeId> consumersPast(const GraphIndex& index, NodeId id,
                                  const std::function<bool(std::string_view)>& passesOn)
{
    constexpr std::size_t kMostVisited = 256;
    std::vector<NodeId> consumers;
    std::vector<NodeId> open{id};
    for (std::size_t next = 0; next < open.size() && next < kMostVisited; ++next) {
        const std::span<const Use> uses = index.uses(open[next]);
        for (const Use& use : uses.first(std::min(uses.size(), kMostVisited))) {
            if (!use.isControl())
                (passesOn(index.op(use.node)) ? open : consumers).push_back(use.node);
        }
    }
    return consumers;
}

bool keepsValues(std::string_view op)
{
    using enum OpKind;
    return opIs(op, Identity | Switch | Merge | Cast | PassThrough | Reshape);
}

bool dividesByKeptShare(const GraphAnalysis& graph, NodeId id, const Dropout& dropout)
{
    // Wide enough for a factor in float16.
    constexpr double kTolerance = 2e-3;
    const GraphIndex& index = graph.index;
    const bool divides = index.is(id, OpKind::Divide);
    if (divides) {
        const Dropout divisor = traceControl(graph, {.control = index.input(id, 1)});
        if (divisor.control == dropout.control && divisor.neutralValue == dropout.neutralValue)
            return true;
    }
    const std::optional<double> control = graph.facts(dropout.control).singleValue();
    if (!control || (!divides && index.op(id) != "Mul"))
        return false;
    const double share = dropout.neutralValue == 1 ? *control : 1 - *control;
    const auto makesUp = [&](int slot) {
        const std::optional<double> value = graph.inputFacts(id, slot).singleValue();
        return value && std::abs((divides ? share / *value : share * *value) - 1) < kTolerance;
    };
    return makesUp(1) || (!divides && makesUp(0));
}

bool isBatchVariance(const GraphAnalysis& graph, NodeId id)
{
    return graph.index.hasOp(graph.index.producer(id, 0), {"SquaredDifference", "Square"}) && reducesBatch(graph, id);
}

} // namespace

std::vector<Dropout> findDropouts(const GraphAnalysis& graph)
{
    std::vector<Dropout> dropouts;
    for (const NodeId id : graph.index.withKind(OpKind::UniformNoise)) {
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
    if (!usesOwnStatistics(graph.index, id))
        return false;
    // Keras writes NCHW, and channels-last may have moved that.
    const int width = graph.index.attr(id, "data_format") == Attr::ofString("NCHW") ? 3 : 2;
    const Shape& shape = graph.inputShape(id, 0);
    return shape.rank() == 4 && shape.dim(0) == 1 && shape.dim(width) == 1 && graph.inputShape(id, 3) == Shape::of({0});
}

bool isScaledUp(const GraphAnalysis& graph, const Dropout& dropout)
{
    const GraphIndex& index = graph.index;
    const auto scales = [&](NodeId id) { return dividesByKeptShare(graph, id, dropout); };
    // The factor may be worked out first, as in x * (1 / keep).
    const auto isScaled = [&](Port operand) {
        const NodeId id = forwardedFrom(index, operand);
        return scales(id) || (index.op(id) == "Mul" && std::ranges::any_of(index.inputs(id), scales, &Port::node));
    };
    const auto isApplied = [&](NodeId id) {
        return index.is(id, OpKind::Multiply | OpKind::Select) &&
               (std::ranges::any_of(index.inputs(id), isScaled) ||
                std::ranges::any_of(index.uses(id), scales, &Use::node));
    };
    return std::ranges::any_of(consumersPast(index, dropout.mask, keepsValues),
                               [&](NodeId id) { return isApplied(id) || scales(id); });
}

bool reducesBatch(const GraphAnalysis& graph, NodeId id)
{
    const TensorFacts& axes = graph.inputFacts(id, 1);
    const double rank = graph.inputShape(id, 0).rank();
    return graph.index.hasOp(id, {"Mean", "Sum"}) && axes.values &&
           std::ranges::any_of(*axes.values, [&](double axis) { return axis == 0 || axis == -rank; });
}

bool isBatchMoment(const GraphAnalysis& graph, NodeId id)
{
    const GraphIndex& index = graph.index;
    if (!reducesBatch(graph, id) || !index.input(id, 0).exists())
        return false;
    // A variance that only feeds an average belongs to a running filter, and to no batch norm.
    const auto isVarianceThatNormalizes = [&](NodeId variance) {
        const auto passesOn = [](std::string_view op) {
            return keepsValues(op) || opIs(op, OpKind::Add | OpKind::Subtract | OpKind::Multiply) || op == "Maximum";
        };
        return isBatchVariance(graph, variance) &&
               std::ranges::any_of(consumersPast(index, variance, passesOn), [&](NodeId user) {
                   return index.is(user, OpKind::Root | OpKind::Power | OpKind::BatchNorm | OpKind::OldBatchNorm);
               });
    };
    const auto leadsToVariance = [&](NodeId square) {
        return std::ranges::any_of(index.uses(square), isVarianceThatNormalizes, &Use::node);
    };
    const auto centres = [](std::string_view op) { return op == "Sub" || keepsValues(op); };
    // Before TensorFlow 1.2, both moments are sums of the differences from a shift.
    NodeId data = index.producer(id, 0);
    if (index.op(data) == "Sub" && index.input(data, 0).exists())
        data = index.producer(data, 0);
    return isVarianceThatNormalizes(id) || std::ranges::any_of(consumersPast(index, data, centres), leadsToVariance);
}

bool isVarianceOfBatchNorm(const GraphAnalysis& graph, NodeId id)
{
    const auto addsEpsilon = [](std::string_view op) { return opIs(op, OpKind::Add) || keepsValues(op); };
    return isBatchVariance(graph, id) &&
           std::ranges::any_of(consumersPast(graph.index, id, addsEpsilon),
                               [&](NodeId root) { return graph.index.op(root) == "Rsqrt"; });
}

bool isGradientOnly(std::string_view op)
{
    const bool isLayer = contains(op, "BackpropInput") || op.starts_with("Resize") || contains(op, "Pool");
    return !isLayer && (op.ends_with("Grad") || contains(op, "Backprop") || op == "BroadcastGradientArgs");
}

} // namespace gm
