#include "edits/sizes/size_audit.h"

#include "analysis/dependence.h"
#include "analysis/reachability.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {

Dim nearestCount(double number)
{
    constexpr double kTolerance = 1e-6;
    constexpr double kLargestCount = 1e12;
    const double whole = std::round(number);
    return whole >= 1 && whole < kLargestCount && std::abs(number / whole - 1) < kTolerance ? toInteger(whole) : 0;
}

ChangedGraph::ChangedGraph(const SizeChange& sizeChange, GraphId graph)
    : change(sizeChange), before(change.before.graph(graph)), after(change.after.graph(graph)), index(before.index),
      m_followsInput(dependsOnInputs(index, Taking::ValuesOrShapes)), m_axes(index.tensorCount())
{
    for (const NodeId id : index.order())
        compareOutputs(id);
}

void ChangedGraph::compareOutputs(NodeId id)
{
    bool takesChange = false;
    bool takesHidden = false;
    for (const Port& input : index.inputs(id)) {
        takesChange = takesChange || !axesOf(input).empty();
        takesHidden = takesHidden || std::ranges::count(axesOf(input), kUnknownDim, &ChangedAxis::from) > 0;
    }
    for (int output = 0; output < std::ssize(index.outputTypes(id)); ++output) {
        const Shape& old = before.facts({id, output}).shape;
        const Shape& now = after.facts({id, output}).shape;
        std::vector<ChangedAxis>& axes = m_axes[index.tensorNumber({id, output})];
        for (int axis = 0; old.rank() == now.rank() && axis < old.rank(); ++axis) {
            if (old.dim(axis) >= 0 && old.dim(axis) != now.dim(axis))
                axes.push_back({axis, old.dim(axis), now.dim(axis)});
        }
        const bool mayHide = index.op(id) == "Reshape" || index.is(id, OpKind::ValueShaped);
        if (!takesHidden && !(takesChange && mayHide && axes.empty()))
            continue;
        for (int axis = 0; axis < old.rank(); ++axis) {
            if (old.dim(axis) < 0)
                axes.push_back({.position = axis});
        }
    }
}

const std::vector<ChangedAxis>& ChangedGraph::axesOf(Port port) const
{
    static const std::vector<ChangedAxis> kNone;
    const int tensor = index.tensorNumber(port);
    return tensor < 0 ? kNone : m_axes[tensor];
}

Numbers ChangedGraph::written(Port port) const
{
    const TensorFacts& facts = before.facts(port);
    if (!port.exists() || !facts.values)
        return {};
    Numbers values = *facts.values;
    const bool isPacked = index.op(port.node) == "Pack" && index.inputs(port.node).size() == values.size();
    for (int at = 0; at < std::ssize(values); ++at) {
        const Port source = isPacked ? index.input(port.node, at) : port;
        if (!source.exists() || m_followsInput[source.node])
            values[at] = kUnknownNumber;
    }
    return values;
}

double ChangedGraph::writtenAt(NodeId id, int slot, int at) const
{
    const Numbers values = written(index.input(id, slot));
    return at >= 0 && at < std::ssize(values) ? values[at] : kUnknownNumber;
}

std::optional<double> ChangedGraph::uniformValue(Port port) const
{
    // Larger constants are weights.
    constexpr Dim kMostElements = 1 << 16;
    if (index.op(port.node) == "Fill")
        port = index.input(port.node, 1);
    const Tensor* constant = before.facts(port).constant;
    const Dim count = constant != nullptr ? constant->shape.elementCount() : 0;
    const bool mayBeUniform =
        count > 0 && count <= kMostElements && constant->numberAt(0) == constant->numberAt(count - 1);
    const Numbers values = mayBeUniform ? constant->numbers() : written(port);
    if (values.empty() || std::ranges::count(values, values.front()) != std::ssize(values))
        return std::nullopt;
    return values.front();
}

void ChangedGraph::refuseNumber(NodeId user, int slot, double value, Dim formerSize) const
{
    declineResize("{} gives {} the number {:g}, which may come from the former size {}",
                  index[forwardedFrom(index, index.input(user, slot))].name, index[user].name, value,
                  formerSize < 0 ? change.ofInput.from : formerSize);
}

void ChangedGraph::refuseIfHolds(NodeId user, int slot, Dim formerSize) const
{
    const Port port = index.input(user, slot);
    const auto size = static_cast<double>(formerSize);
    if (formerSize > 0 && (std::ranges::count(written(port), size) > 0 || uniformValue(port) == size))
        refuseNumber(user, slot, size, formerSize);
}

} // namespace gm
