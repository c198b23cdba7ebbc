#include "deploy/verify/size_limits.h"

#include "base/containers.h"
#include "deploy/verify/influences.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

void addLimits(const TensorFacts& facts, std::set<Dim>& limits)
{
    constexpr double kLargest = 1 << 20;
    constexpr std::size_t kMostAxes = 8;
    if (!facts.values || facts.values->size() > kMostAxes)
        return;
    for (const double value : *facts.values) {
        if (const double size = std::abs(value); size > 2 && size <= kLargest && size == std::floor(size))
            limits.insert(toInteger(size));
    }
}

/// Where a slice begins and ends on the axes that are open.
void addLimitsOfSlice(const GraphAnalysis& graph, NodeId id, std::set<Dim>& limits)
{
    const Shape& shape = graph.inputShape(id, 0);
    const bool isByAxis = valueOr(graph.index.attr(id, "ellipsis_mask").integer()) == 0 &&
                          valueOr(graph.index.attr(id, "new_axis_mask").integer()) == 0;
    for (const int slot : {1, 2}) {
        const TensorFacts& bounds = graph.inputFacts(id, slot);
        for (int axis = 0; bounds.values && axis < std::ssize(*bounds.values); ++axis) {
            if (!isByAxis || shape.dim(axis) < 0)
                addLimits({.values = std::make_shared<const Numbers>(1, (*bounds.values)[axis])}, limits);
        }
    }
}

/// A counter has no known shape in a loop of TensorFlow 1.
bool mayBeCondition(const TensorFacts& facts)
{
    return !facts.hasAllValues() && (!facts.shape.hasRank() || facts.shape.rank() == 0);
}

void addLimitsOfCounter(const GraphAnalysis& graph, NodeId id, std::set<Dim>& limits)
{
    for (Port operand : graph.index.inputs(id)) {
        if (graph.index.is(operand.node, OpKind::Enter))
            operand = graph.index.input(operand.node, 0);
        if (const TensorFacts& facts = graph.facts(operand); isInteger(facts.dtype) && facts.shape.rank() == 0)
            addLimits(facts, limits);
    }
}

double elementsAt(const Shape& shape, const Dims& openSizes)
{
    double elements = 1;
    for (const Dim size : shape.dims())
        elements *= static_cast<double>(std::max<Dim>(size, 1));
    if (shape.isFullyKnown() || openSizes.empty())
        return elements;
    for (const Dim size : openSizes)
        elements *= static_cast<double>(size);
    // Attention has the length of its sequence twice.
    const auto open = std::ranges::count_if(shape.dims(), [](Dim size) { return size < 0; });
    return open > std::ssize(openSizes) ? elements * static_cast<double>(openSizes.back()) : elements;
}

} // namespace

std::set<Dim> sizeLimitsOf(const ValueFlow& flow)
{
    std::set<Dim> limits;
    std::vector<GraphPort> sizes;
    for (const auto& [graph, id] : flow.nodes()) {
        const std::string& op = graph.index.op(id);
        const bool isOpen = !graph.inputShape(id, 0).isFullyKnown();
        if (isOpen && opIs(op, OpKind::Measure))
            sizes.push_back({graph.id, {id, 0}});
        else if (isOpen && opIs(op, OpKind::Slice))
            addLimitsOfSlice(graph, id, limits);
        else if (isWhile(op) || op == "Loop" || (opIs(op, OpKind::Comparison) && mayBeCondition(graph.facts({id, 0}))))
            addLimitsOfCounter(graph, id, limits);
    }
    flow.spread(sizes, [&](const GraphAnalysis& graph, NodeId id, int slot) {
        const std::string& op = graph.index.op(id);
        const TensorFacts& result = graph.facts({id, 0});
        if (result.hasAllValues() || (isFloat(result.dtype) && result.shape.rank() > 1))
            return false;
        if (opIs(op, OpKind::Comparison | OpKind::Clamp) || (slot == 1 && opIs(op, OpKind::Divide)) ||
            op == "FloorMod") {
            for (const Port operand : graph.index.inputs(id)) {
                if (graph.facts(operand).hasAllValues())
                    addLimits(graph.facts(operand), limits);
            }
        }
        return movesElements(graph.index, id, slot) || computesOnValues(op, slot) || opIs(op, OpKind::Cast) ||
               op == "Range";
    });
    return limits;
}

double costOfRun(const ValueFlow& flow, const std::vector<Port>& outputs, const Dims& openSizes)
{
    constexpr double kProductsPerElement = 32;
    constexpr double kCostOfComparing = 16;
    double cost = 0;
    for (const auto& [graph, id] : flow.nodes()) {
        const TensorFacts& result = graph.facts({id, 0});
        if (result.constant != nullptr)
            continue;
        double each = 1;
        if (const Shape& weights = graph.inputShape(id, 1); graph.index.is(id, kSumOfProducts))
            each += elementsAt(weights, {}) / static_cast<double>(std::max<Dim>(result.shape.dim(-1), 1)) /
                    kProductsPerElement;
        cost += each * elementsAt(result.shape, openSizes);
    }
    for (const Port output : outputs)
        cost += kCostOfComparing * elementsAt(flow.model().main().facts(output).shape, openSizes);
    return cost;
}

} // namespace gm
