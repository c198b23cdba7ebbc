#include "checks/check_context.h"

#include <cmath>

namespace gm {
namespace {

constexpr std::size_t kLongestProduct = 16;

/// Follows a chain of ops back from `id`, through whichever input has the next op. kNoNode if it is not there.
NodeId findProducer(const GraphIndex& index, NodeId id, std::initializer_list<std::string_view> ops)
{
    for (const std::string_view op : ops) {
        NodeId found = kNoNode;
        for (int slot = 0; id != kNoNode && slot < std::ssize(index.inputs(id)); ++slot) {
            const NodeId source = index.source(id, slot);
            if (index.op(source) == op || (op == "Add" && index.is(source, OpKind::Add)))
                found = source;
        }
        id = found;
    }
    return id;
}

/// Sorted and counted from the front. Empty if they are not known.
Dims reducedAxes(const CheckContext& context, NodeId reduction)
{
    const TensorFacts& given = context.graph.inputFacts(reduction, 1);
    Dims axes;
    for (const double axis : given.hasAllValues() ? *given.values : Numbers())
        axes.push_back(toInteger(axis) + (axis < 0 ? context.graph.inputShape(reduction, 0).rank() : 0));
    std::ranges::sort(axes);
    return axes;
}

void report(CheckContext& context, NodeId id, std::string_view layer)
{
    Finding& finding =
        context.error(id, "{} is part of a pattern that Model Optimizer fuses into {}", context.nameOf(id), layer);
    finding.cause = "Model Optimizer fuses ops into layers that do not compute the same";
    finding.kinds = {"fusion"};
}

/// The fused layer works along the channels, and cuts every other edge from the node before it.
void checkUnitNorm(CheckContext& context, NodeId product)
{
    const GraphIndex& index = context.index;
    const NodeId maximum = findProducer(index, product, {"Rsqrt", "Maximum"});
    const NodeId sum = findProducer(index, maximum, {"Sum"});
    const NodeId square = findProducer(index, sum, {"Square"});
    if (square == kNoNode)
        return;
    const Port source = skipIdentities(index, index.input(square, 0));
    const auto isSource = [&](Port input) { return skipIdentities(index, input) == source; };
    const auto isScalar = [&](Port input) { return context.graph.facts(input).shape.rank() == 0; };
    if (!source.exists() || std::ranges::none_of(index.inputs(product), isSource) ||
        std::ranges::none_of(index.inputs(maximum), isScalar))
        return;
    const int rank = context.graph.facts(source).shape.rank();
    const bool runsAlongChannels = rank <= 4 && reducedAxes(context, sum) == Dims{rank == 4 ? 3 : 1};
    const bool isOnlyUse = source.index == 0 && index.uses(source.node).size() == 2;
    if (!runsAlongChannels || !isOnlyUse)
        report(context, square, "an L2 normalization of the channels");
}

/// The fused layer works along height and width.
void checkStandardScore(CheckContext& context, NodeId quotient)
{
    const NodeId stop =
        findProducer(context.index, quotient, {"Pow", "Add", "Mean", "SquaredDifference", "StopGradient"});
    const NodeId mean = findProducer(context.index, stop, {"Mean"});
    if (mean != kNoNode && mean == findProducer(context.index, quotient, {"Sub", "Mean"}) &&
        (context.graph.inputShape(mean, 0).rank() != 4 || reducedAxes(context, mean) != Dims{1, 2}))
        report(context, stop, "a normalization of each image plane");
}

/// A pool skips its own padding, while the zeros of a Pad count.
void checkPaddedPool(CheckContext& context, NodeId pool)
{
    const GraphIndex& index = context.index;
    const NodeId pad = findProducer(index, pool, {"Pad"});
    if (pad == kNoNode)
        return;
    const bool mayBeNegative =
        findProducer(index, pad, {"Relu"}) == kNoNode && findProducer(index, pad, {"Relu6"}) == kNoNode;
    if (index.op(pool).starts_with("Max") ? mayBeNegative : index.attr(pool, "padding") == Attr::ofString("SAME"))
        report(context, pad, "the padding of a pool");
}

/// The constant that `scaled` is `source` times, if only products with single values lie between them.
std::optional<double> factorBetween(const CheckContext& context, Port source, Port scaled)
{
    const GraphIndex& index = context.index;
    double factor = 1;
    for (std::size_t steps = 0; scaled.exists() && steps < kLongestProduct; ++steps) {
        if (scaled == source)
            return factor;
        const std::string& op = index.op(scaled.node);
        const auto valueAt = [&](int slot) { return context.graph.inputFacts(scaled.node, slot).singleValue(); };
        const int varying = op == "Mul" && valueAt(0) ? 1 : 0;
        const std::optional<double> operand = op == "Neg" ? -1 : valueAt(1 - varying);
        if (!operand || !isOneOf(op, {"Mul", "Neg", "RealDiv", "Div"}))
            break;
        factor *= op.ends_with("Div") ? 1 / *operand : *operand;
        scaled = skipIdentities(index, index.input(scaled.node, varying));
    }
    return std::nullopt;
}

/// The fused layer scales the negative values, while the maximum with a factor above 1 scales the positive ones.
void checkSteepMaximum(CheckContext& context, NodeId maximum)
{
    const Port first = skipIdentities(context.index, context.index.input(maximum, 0));
    const Port second = skipIdentities(context.index, context.index.input(maximum, 1));
    if (factorBetween(context, first, second) > 1 || factorBetween(context, second, first) > 1)
        report(context, maximum, "a leaky ReLU");
}

/// TensorFlow 1 writes a GRUCell so. It converts, but OpenVINO then fuses it, and expects the biases in another shape.
void checkGatedUnit(CheckContext& context, NodeId product)
{
    if (findProducer(context.index, product, {"Sub", "Split", "Sigmoid", "BiasAdd", "MatMul", "ConcatV2"}) == kNoNode)
        return;
    Finding& finding = context.warning(product, "{} is part of a GRU cell", context.nameOf(product));
    finding.cause = "Today's OpenVINO fails to compile such a cell as Model Optimizer 2020.1 writes it";
    finding.runtimeMessage = "CALLBACK HAS THROWN";
    finding.kinds = {"fusion"};
}

/// The converter folds the factor into what it takes for weights. Whether it then crashes changes from run to run.
void checkScaledGramMatrix(CheckContext& context, NodeId product)
{
    const GraphIndex& index = context.index;
    const auto isConstantFactor = [&](Port input) { return input.exists() && !context.becomesLayer(input.node); };
    for (const char* op : {"MatMul", "BatchMatMul", "BatchMatMulV2"}) {
        const NodeId gram = findProducer(index, product, {op});
        if (gram != kNoNode && std::ranges::any_of(index.inputs(product), isConstantFactor) &&
            skipIdentities(index, index.input(gram, 0)) == skipIdentities(index, index.input(gram, 1)))
            report(context, gram, "a FullyConnected layer");
    }
}

/// The IR is right, but the CPU plugin of OpenVINO 2026.4 computes with a whole number for the bias.
void checkResponseNormalization(CheckContext& context, NodeId id)
{
    const float bias = valueOr(context.index.attr(id, "bias").real());
    if (bias == std::floor(bias))
        return;
    Finding& finding = context.warning(id, "{} has the bias {:g}", context.nameOf(id), bias);
    finding.cause = "Today's OpenVINO gives other numbers on the CPU for an LRN whose bias is no whole number";
    finding.kinds = {"fusion"};
}

} // namespace

void checkConverterFusion(CheckContext& context)
{
    for (const NodeId id : context.convertedNodes({"Mul"})) {
        checkUnitNorm(context, id);
        checkGatedUnit(context, id);
    }
    for (const NodeId id : context.convertedNodes({"Mul", "RealDiv", "Div"}))
        checkScaledGramMatrix(context, id);
    for (const NodeId id : context.convertedNodes({"LRN"}))
        checkResponseNormalization(context, id);
    for (const NodeId id : context.convertedNodes({"RealDiv", "Div"}))
        checkStandardScore(context, id);
    for (const NodeId id : context.convertedNodes({"MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D"}))
        checkPaddedPool(context, id);
    for (const NodeId id : context.convertedNodes({"Maximum"}))
        checkSteepMaximum(context, id);
}

} // namespace gm
