#include "analysis/axis_flow.h"

#include "analysis/calls.h"
#include "analysis/layers/layer_inference.h"
#include "base/stop.h"
#include "ops/dialect.h"
#include "ops/op_table.h"

#include <deque>

namespace gm {
namespace {

using Place = std::pair<GraphId, Port>;
/// An input of a node, and an axis of it.
using Slot = std::pair<int, int>;
using Sizes = std::map<Slot, Dim>;

/// Two tensors with the same axes, but for `skipped` further ones at the front of the other.
struct Link {
    Place other;
    int skipped = 0;
    /// The axis that a layer of IR walks along, of which its body sees a slice.
    std::optional<std::int64_t> walked;
};

/// Where a list meets its elements. A slot of -1 stands for the first output.
struct ListUse {
    std::string_view op;
    int list = 0;
    int value = 0;
    bool isStacked = false;
};

constexpr auto kListUses = std::to_array<ListUse>({{"TensorArrayWriteV3", 0, 2},
                                                   {"TensorArrayReadV3", 0, -1},
                                                   {"TensorArrayScatterV3", 0, 2, true},
                                                   {"TensorArrayGatherV3", 0, -1, true},
                                                   {"TensorListFromTensor", -1, 0, true},
                                                   {"TensorListStack", 0, -1, true},
                                                   {"TensorListGetItem", 0, -1},
                                                   {"TensorListSetItem", 0, 2},
                                                   {"TensorListSetItem", 0, -1},
                                                   {"TensorListPushBack", 0, 1},
                                                   {"TensorListPushBack", 0, -1}});

/// The axis of `to` that holds the resized part of an axis of `from`, by the number of elements before that part.
std::optional<std::pair<int, Resize>> placeFromFront(const Shape& from, int position, Resize resize, const Shape& to)
{
    const Dim before = multiplyDims(from.slice(0, position).elementCount(), resize.outer);
    std::optional<std::pair<int, Resize>> found;
    for (int axis = 0; before > 0 && axis < to.rank(); ++axis) {
        const Dim skipped = to.slice(0, axis).elementCount();
        if (skipped <= 0 || before % skipped != 0 || to.dim(axis) <= 0 ||
            to.dim(axis) % (before / skipped * resize.from) != 0)
            continue;
        resize.outer = before / skipped;
        resize.inner = to.dim(axis) / (resize.outer * resize.from);
        // A size of 1 fits in several places, and best in an axis of its own.
        if (!found || (to.dim(axis) == 1 && found->second.oldSize() != 1))
            found = {axis, resize};
    }
    return found;
}

Shape backwards(const Shape& shape)
{
    return shape.hasRank() ? Shape(Dims(shape.dims().rbegin(), shape.dims().rend())) : shape;
}

/// Where an open size stands before the axis, the elements after it tell its place.
std::optional<std::pair<int, Resize>> acrossReshape(const Shape& from, int position, Resize resize, const Shape& to)
{
    if (from.slice(0, position).isFullyKnown())
        return placeFromFront(from, position, resize, to);
    std::swap(resize.outer, resize.inner);
    auto found = placeFromFront(backwards(from), from.rank() - 1 - position, resize, backwards(to));
    if (found) {
        found->first = to.rank() - 1 - found->first;
        std::swap(found->second.outer, found->second.inner);
    }
    return found;
}

/// Keras normalizes layers with a batch norm of [1, rows, features, 1], where a batch of 1 is part of the rows.
bool startsLayerNorm(const GraphAnalysis& graph, NodeId reshape)
{
    return graph.outputShape(reshape).dim(3) == 1 &&
           std::ranges::any_of(graph.index.uses(reshape), [&](const Use& use) {
               return graph.index.is(use.node, OpKind::BatchNorm) &&
                      graph.index.attr(use.node, "is_training") == Attr::ofBool(true) &&
                      graph.index.attr(use.node, "data_format") == Attr::ofString("NCHW");
           });
}

/// That of a transposed convolution of TensorFlow, whose first input tells the sizes of its result.
bool takesImage(const GraphAnalysis& graph, const Use& use)
{
    return use.slot == 2 && graph.index.is(use.node, OpKind::TransposedConvolution) &&
           graph.index.signature(use.node) != nullptr;
}

/// Each further element of the input adds a stride to the output, unless the output was cut to an odd size.
std::optional<Resize> acrossTransposedConvolution(const GraphAnalysis& graph, NodeId id, int position,
                                                  const Resize& resize)
{
    const std::span<const Attr> strides = graph.index.attr(id, "strides").items();
    const Dim stride = position < std::ssize(strides) ? valueOr(strides[position].integer()) : 0;
    const Dim old = graph.outputShape(id).dim(position);
    const bool hasChannelsFirst = layer::textOf(graph.index.attr(id, "data_format")).starts_with("NC");
    if (stride < 1 || old / stride < resize.oldSize() || position == (hasChannelsFirst ? 1 : std::ssize(strides) - 1))
        return std::nullopt;
    return Resize{old, old + ((resize.newSize() - resize.oldSize()) * stride)};
}

/// The inputs of a fused RNN that share its batch. Its shape rule asks nothing of the states.
std::vector<Slot> batchSlotsOf(std::string_view op)
{
    if (op == "BlockLSTM" || op == "BlockLSTMV2")
        return {{1, 1}, {2, 0}, {3, 0}};
    if (op == "LSTMBlockCell")
        return {{0, 0}, {1, 0}, {2, 0}};
    if (op == "GRUBlockCell")
        return {{0, 0}, {1, 0}};
    if (op == "CudnnRNN" || op == "CudnnRNNV2" || op == "CudnnRNNV3")
        return {{0, 1}, {1, 1}, {2, 1}};
    return {};
}

/// These ops are told every size of their output, also that of an axis which they only hand on.
bool takesWholeAxis(const GraphAnalysis& graph, const Use& use, int position, Dim size)
{
    const std::string& op = graph.index.op(use.node);
    return ((takesImage(graph, use) && position == 0) || (op == "Slice" && use.slot == 0)) &&
           graph.outputShape(use.node).dim(position) == size;
}

/// Axes of inputs that an op treats alike: the slot, the axis and the shape.
using Role = std::tuple<int, int, Dims>;

/// To try each input of a wide join against each other one would take hours.
Role roleOf(const GraphAnalysis& graph, NodeId id, Slot slot)
{
    const bool joins = graph.index.is(id, OpKind::Concat | OpKind::Stack | OpKind::Merge) ||
                       graph.index.hasOp(id, {"AddN", "AccumulateNV2"});
    return {joins ? -1 : slot.first, slot.second, graph.inputShape(id, slot.first).dims()};
}

std::vector<Slot> slotsOfSize(const GraphAnalysis& graph, NodeId id, Dim size)
{
    std::vector<Slot> slots;
    for (int slot = 0; slot < std::ssize(graph.index.inputs(id)); ++slot) {
        const Shape& shape = graph.inputShape(id, slot);
        for (int axis = 0; axis < shape.rank(); ++axis) {
            if (shape.dim(axis) == size)
                slots.emplace_back(slot, axis);
        }
    }
    return slots;
}

/// The outputs under these sizes, with all others that equal `open` left unknown. Nothing on a conflict.
std::optional<std::vector<TensorFacts>> tryRule(const GraphAnalysis& graph, NodeId id, const Sizes& sizes, Dim open)
{
    throwIfStopped();
    auto inputs = mapped(graph.index.inputs(id), [&](Port port) { return graph.facts(port); });
    for (const Slot& slot : slotsOfSize(graph, id, open)) {
        TensorFacts& input = inputs[slot.first];
        // Axes and sizes are read for their values.
        if (sizes.contains(slot) || !isInteger(input.dtype) || !input.values)
            input = {input.dtype,
                     input.shape.withDim(slot.second, sizes.contains(slot) ? sizes.at(slot) : kUnknownDim)};
    }
    const auto pointers = mapped(inputs, [](const TensorFacts& input) { return &input; });
    std::vector<TensorFacts> outputs(graph.index.outputTypes(id).size());
    for (int output = 0; output < std::ssize(outputs); ++output)
        outputs[output].dtype = graph.facts({id, output}).dtype;
    try {
        const RuleSettings settings;
        OpContext context(graph.index[id], graph.index.signature(id), pointers, outputs, settings);
        graph.index.row(id).rule(context);
    } catch (const ShapeConflict&) {
        return std::nullopt;
    }
    return outputs;
}

/// The axes of the outputs that get another size if that one becomes `wanted`, each with its new size.
std::vector<std::pair<Axis, Dim>> changedOutputs(const GraphAnalysis& graph, NodeId id, Slot slot, Dim wanted, Dim open)
{
    // Against an unknown size, broadcasting makes nothing of a 1. So the test takes a larger one.
    const Dim tried = wanted == 1 ? open + 1 : wanted;
    const std::vector<TensorFacts> outputs =
        tryRule(graph, id, {{slot, tried}}, open).value_or(std::vector<TensorFacts>());
    std::vector<std::pair<Axis, Dim>> changed;
    for (int output = 0; output < std::ssize(outputs); ++output) {
        const Shape& old = graph.facts({id, output}).shape;
        for (int axis = 0; axis < old.rank(); ++axis) {
            const Dim size = outputs[output].shape.dim(axis);
            const Dim scaled = size % tried == 0 ? size / tried * wanted : kUnknownDim;
            if (size > 0 && old.dim(axis) > 0 && size != old.dim(axis) && (tried == wanted || scaled > 0))
                changed.push_back({{graph.id, {id, output}, axis}, tried == wanted ? size : scaled});
        }
    }
    return changed;
}

class Follower {
public:
    explicit Follower(const Analysis& analysis) : m_analysis(analysis)
    {
        for (const GraphId graph : analysis.snapshot().graphIds()) {
            for (const NodeId id : analysis.graph(graph).index.ids()) {
                if (!analysis.dialect().hasCalls)
                    addLinksToBodies(analysis.graph(graph), id);
                else if (analysis.graph(graph).isCalled)
                    addLinks(analysis.graph(graph), id);
            }
        }
    }

    AxisFlow run(const Axis& start, const Resize& resize)
    {
        give(start, resize);
        // All that follows from the input goes first, so that only what is left over counts as written in.
        while (!m_given.empty() || !m_demands.empty()) {
            if (!m_given.empty()) {
                const Axis axis = m_given.front();
                m_given.pop_front();
                goForward(axis);
                continue;
            }
            const auto [axis, demanded] = m_demands.front();
            m_demands.pop_front();
            if (give(axis, demanded))
                goBack(axis, demanded);
        }
        return std::move(m_flow);
    }

private:
    void link(const Place& one, const Place& other, int skipped = 0, std::optional<std::int64_t> walked = {})
    {
        if (!one.second.exists() || !other.second.exists())
            return;
        m_links[one].push_back({other, skipped, walked});
        m_links[other].push_back({one, -skipped, walked});
    }

    void addLinks(const GraphAnalysis& graph, NodeId id)
    {
        const std::string& op = graph.index.op(id);
        const auto at = [&](int slot) { return Place(graph.id, slot < 0 ? Port{id, 0} : graph.index.input(id, slot)); };
        const int count = static_cast<int>(graph.index.inputs(id).size());
        for (int slot = 0; isForwarder(op) && slot < (isMerge(op) ? count : 1); ++slot)
            link(at(slot), at(-1));
        for (int slot = 0; op == "IdentityN" && slot < count; ++slot)
            link(at(slot), {graph.id, {id, slot}});
        if (isSwitch(op))
            link(at(0), {graph.id, {id, 1}});
        for (const ListUse& use : kListUses) {
            if (use.op == op)
                link(at(use.list), at(use.value), use.isStacked ? 1 : 0);
        }
        const std::optional<Call> call = callOf(graph.index[id], m_analysis.ops());
        for (std::size_t nth = 0; call && nth < call->functions.size() && call->functions[nth] != kNoGraph; ++nth) {
            const GraphAnalysis& body = m_analysis.graph(call->functions[nth]);
            const std::vector<NodeId> arguments = nodesWithRole(body.index.graph(), NodeRole::Argument);
            for (int position = 0; position < std::ssize(arguments); ++position)
                link(at(call->firstArgumentSlot + position), {body.id, {arguments[position], 0}});
            const std::vector<NodeId> results = nodesWithRole(body.index.graph(), NodeRole::Result);
            const bool isLoop = call->kind == CallKind::Loop;
            for (int position = 0; position < std::ssize(results) && (!isLoop || nth == 0); ++position) {
                link({body.id, body.index.input(results[position], 0)}, {graph.id, {id, position}});
                if (isLoop)
                    link(at(position), {graph.id, {id, position}});
            }
        }
    }

    void addLinksToBodies(const GraphAnalysis& graph, NodeId id)
    {
        const Node& node = graph.index[id];
        for (const auto& [kind, found] : bodiesOf(node, m_analysis.ops())) {
            const GraphAnalysis& body = m_analysis.graph(found);
            // A Parameter, or what a Result takes.
            const auto inside = [&](const layer::Record& entry, const char* key) {
                const NodeId end = layerWithId(body.index, entry.integer(key));
                return Place(body.id, body.index.op(end) == "Result" ? body.index.input(end, 0) : Port{end, 0});
            };
            for (const layer::Record& entry : layer::recordsOf(node, kind.portMap)) {
                const auto slot = static_cast<int>(entry.integer("external_port_id").value_or(-1));
                if (entry.tag == "input" && slot >= 0)
                    link({graph.id, graph.index.input(id, slot)}, inside(entry, "internal_layer_id"), 0,
                         entry.integer("axis"));
            }
            int output = 0;
            for (const layer::Record& entry : mappedOutputs(node, kind))
                link({graph.id, {id, output++}}, inside(entry, "internal_layer_id"), 0, entry.integer("axis"));
            for (const layer::Record& edge : layer::recordsOf(node, layer::kBackEdges))
                link(inside(edge, "from-layer"), inside(edge, "to-layer"));
        }
    }

    /// Each try takes all inputs, and some nodes have thousands.
    bool isWorthProbing(const GraphAnalysis& graph, NodeId id) const
    {
        constexpr std::size_t kManyInputs = 32;
        const bool isLinked = graph.index.op(id) == "IdentityN" || graph.index.is(id, OpKind::While);
        return (!isLinked || graph.index.inputs(id).size() < kManyInputs) && graph.index.row(id).rule != nullptr;
    }

    bool give(const Axis& axis, const Resize& resize)
    {
        const bool isNew = m_flow.resized.emplace(axis, resize).second;
        if (isNew)
            m_given.push_back(axis);
        return isNew;
    }

    void goForward(const Axis& axis)
    {
        const Resize resize = m_flow.resized.at(axis);
        const GraphAnalysis& graph = m_analysis.graph(axis.graph);
        for (const Link& link : m_links[{axis.graph, axis.tensor}]) {
            const Axis other{link.other.first, link.other.second, axis.position + link.skipped};
            if (other.position < 0)
                m_flow.walker = graph.index[axis.tensor.node].name;
            else if (link.walked != axis.position)
                m_demands.emplace_back(other, resize);
        }
        for (const Use& use : graph.index.uses(axis.tensor.node)) {
            if (use.port != axis.tensor.index)
                continue;
            const std::string& op = graph.index.op(use.node);
            m_flow.isMeasured = m_flow.isMeasured || graph.index.is(use.node, OpKind::ShapeOf);
            if (op == "Reshape" && use.slot == 0) {
                goThroughReshape(graph, use.node, axis.position, resize);
            } else if (takesWholeAxis(graph, use, axis.position, resize.oldSize())) {
                give({graph.id, {use.node, 0}, axis.position}, resize);
            } else if (takesImage(graph, use)) {
                if (const auto grown = acrossTransposedConvolution(graph, use.node, axis.position, resize))
                    give({graph.id, {use.node, 0}, axis.position}, *grown);
            } else {
                demandStates(graph, use, axis.position, resize);
                goThrough(graph, use, axis.position, resize);
            }
        }
    }

    void goThroughReshape(const GraphAnalysis& graph, NodeId id, int position, const Resize& resize)
    {
        const Shape& to = graph.outputShape(id);
        auto found = acrossReshape(graph.inputShape(id, 0), position, resize, to);
        if (found && found->first == 0 && to.dim(0) == 1 && to.dim(1) > 0 && startsLayerNorm(graph, id))
            found = {1, {.from = resize.from, .to = resize.to, .inner = to.dim(1)}};
        if (found)
            give({graph.id, {id, 0}, found->first}, found->second);
    }

    void demandStates(const GraphAnalysis& graph, const Use& use, int position, const Resize& resize)
    {
        const std::vector<Slot> slots = batchSlotsOf(graph.index.op(use.node));
        if (std::ranges::count(slots, Slot(use.slot, position)) == 0)
            return;
        for (const auto& [slot, axis] : slots) {
            if (graph.inputShape(use.node, slot).dim(axis) == resize.oldSize())
                m_demands.push_back({{graph.id, graph.index.input(use.node, slot), axis}, resize});
        }
    }

    void goThrough(const GraphAnalysis& graph, const Use& use, int position, const Resize& resize)
    {
        const Slot changed{use.slot, position};
        if (!isWorthProbing(graph, use.node) ||
            !m_probed.emplace(graph.id, use.node, roleOf(graph, use.node, changed), resize.newSize()).second)
            return;
        std::map<Role, bool> mustFollow;
        const std::vector<std::pair<Axis, Dim>> results =
            changedOutputs(graph, use.node, changed, resize.newSize(), resize.oldSize());
        for (const auto& [axis, size] : results) {
            const Dim old = graph.facts(axis.tensor).shape.dim(axis.position);
            give(axis, old == resize.oldSize() && size == resize.newSize() ? resize : Resize{old, size});
        }
        // Weights meet an axis that leads nowhere, as in a MatMul, and cannot follow it.
        if (results.empty())
            return;
        for (const Slot& other : slotsOfSize(graph, use.node, resize.oldSize())) {
            // A size of 1 would broadcast, and an odd one may not divide, so the test takes twice the former.
            Sizes both{{changed, 2 * resize.oldSize()}};
            if (!both.emplace(other, resize.oldSize()).second)
                continue;
            const auto [follows, isNew] = mustFollow.try_emplace(roleOf(graph, use.node, other));
            if (isNew)
                follows->second = !tryRule(graph, use.node, both, resize.oldSize());
            if (follows->second)
                m_demands.push_back({{graph.id, graph.index.input(use.node, other.first), other.second}, resize});
        }
    }

    void goBack(const Axis& axis, const Resize& resize)
    {
        const GraphAnalysis& graph = m_analysis.graph(axis.graph);
        const NodeId id = axis.tensor.node;
        if (graph.index.op(id) == "Reshape") {
            const Port source = graph.index.input(id, 0);
            if (const auto found =
                    acrossReshape(graph.facts(axis.tensor).shape, axis.position, resize, graph.facts(source).shape))
                m_demands.push_back({{graph.id, source, found->first}, found->second});
            return;
        }
        // A Tile gets other multiples, and its input stays.
        if (graph.index.op(id) == "Tile" && graph.inputShape(id, 0).dim(axis.position) == 1)
            return;
        const std::pair probed(axis, resize.oldSize() + 1);
        if (!isWorthProbing(graph, id))
            return;
        std::map<Role, bool> isSource;
        for (const Slot& slot : slotsOfSize(graph, id, resize.oldSize())) {
            const auto [entry, isNew] = isSource.try_emplace(roleOf(graph, id, slot));
            if (isNew)
                entry->second = contains(changedOutputs(graph, id, slot, probed.second, resize.oldSize()), probed);
            if (entry->second)
                m_demands.push_back({{graph.id, graph.index.input(id, slot.first), slot.second}, resize});
        }
    }

    const Analysis& m_analysis;
    std::map<Place, std::vector<Link>> m_links;
    std::deque<Axis> m_given;
    std::deque<std::pair<Axis, Resize>> m_demands;
    std::set<std::tuple<GraphId, NodeId, Role, Dim>> m_probed;
    AxisFlow m_flow;
};

} // namespace

AxisFlow followAxis(const Analysis& analysis, const Axis& start, const Resize& resize)
{
    return Follower(analysis).run(start, resize);
}

} // namespace gm
