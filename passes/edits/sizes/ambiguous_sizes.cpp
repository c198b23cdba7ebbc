#include "edits/sizes/size_audit.h"

#include "model/layer.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace gm {
namespace {

/// Finds the former sizes among the numbers that the data is scaled, moved, clamped, resized or padded by.
class FormerSizes {
public:
    explicit FormerSizes(const ChangedGraph& graph)
        : m_graph(graph), m_index(graph.index), m_holdsPixels(m_index.idLimit()), m_isSeen(m_index.idLimit())
    {
        for (const Port& tensor : m_index.tensors()) {
            for (const ChangedAxis& axis : graph.axesOf(tensor)) {
                m_sizes.insert(axis.from);
                if (m_index.is(tensor.node, OpKind::Placeholder))
                    m_sizesOfInputs.insert(axis.from);
            }
        }
        std::erase_if(m_sizes, [](Dim size) { return size <= 0; });
    }

    /// Nodes come in the order of the graph.
    void requireNoneAt(NodeId id)
    {
        using enum OpKind;
        if (!m_graph.followsInput({id, 0}))
            return;
        notePixels(id);
        if (m_index.is(id, Resize | Pad))
            return checkAmounts(id);
        const bool joinsFloats = m_index.is(id, Concat | Stack) && isFloat(m_graph.before.facts({id, 0}).dtype);
        if ((!joinsFloats && !m_index.is(id, Elementwise | Clamp | Comparison | Select)) || isLeak(id))
            return;
        checkOperands(id);
        checkBoundsInAttributes(id);
    }

private:
    Numbers numbersIn(Port port) const
    {
        // Longer vectors are weights.
        constexpr Dim kMostElements = 16;
        if (const std::optional<double> value = m_graph.uniformValue(port))
            return {*value};
        const TensorFacts& facts = m_graph.before.facts(port);
        if (facts.shape.elementCount() > kMostElements)
            return {};
        return facts.constant != nullptr ? facts.constant->numbers() : m_graph.written(port);
    }

    /// The former size that the value is, or one less, or half of either, or the reciprocal of any of these; or zero.
    Dim sizeBehind(double value) const
    {
        // Activations have numbers up to that of ReLU6.
        constexpr double kLargestUsual = 6.001;
        const double number = std::max(std::abs(value), 1 / std::abs(value));
        if (number < kLargestUsual)
            return value > 2 && m_sizesOfInputs.contains(nearestCount(value)) ? nearestCount(value) : 0;
        for (const Dim count : {nearestCount(number), nearestCount(2 * number)}) {
            for (const Dim size : {count, count + 1}) {
                if (count > 0 && m_sizes.contains(size))
                    return size;
            }
        }
        return 0;
    }

    void notePixels(NodeId id)
    {
        using enum OpKind;
        const bool keepsPixels = m_index.is(id, Identity | Cast | Add | BiasAdd | Subtract | Multiply | Divide |
                                                    Reshape | Transpose | Reverse | Resize);
        const auto isPixels = [&](Port input) { return !m_graph.followsInput(input) || m_holdsPixels[input.node]; };
        m_holdsPixels[id] =
            m_index.is(id, Placeholder) || (keepsPixels && std::ranges::all_of(m_index.inputs(id), isPixels));
    }

    /// Bytes are brought into range by the same numbers, whatever the size of the image.
    bool scalesPixels(NodeId id, double value) const
    {
        constexpr std::array<Dim, 4> kTwiceTheScales{255, 256, 510, 512};
        const Dim twice = nearestCount(2 * std::max(std::abs(value), 1 / std::abs(value)));
        return m_holdsPixels[id] && std::ranges::count(kTwiceTheScales, twice) > 0;
    }

    /// The product in max(x, 0.1 * x).
    bool isLeak(NodeId id) const
    {
        const auto uses = m_index.uses(id);
        if (!m_index.is(id, OpKind::Multiply) || uses.size() != 1 || m_index.op(uses.front().node) != "Maximum")
            return false;
        const Port other = m_index.input(uses.front().node, uses.front().slot == 0 ? 1 : 0);
        return std::ranges::count(m_index.inputs(id), other) > 0;
    }

    void checkBoundsInAttributes(NodeId id) const
    {
        for (const char* name : {"min", "max"}) {
            const std::string text = layer::textOf(m_index.attr(id, name));
            if (const Dim size = sizeBehind(parseNumber(text).value_or(0)); size > 0)
                declineResize("{} has {}={}, which may come from the former size {}", m_index[id].name, name, text,
                              size);
        }
    }

    /// The sizes of a resize or the amounts of a pad.
    void checkAmounts(NodeId id)
    {
        const Numbers amounts = m_graph.written(m_index.input(id, 1));
        const bool isPad = m_index.is(id, OpKind::Pad);
        if (isPad && !m_graph.axesOf({id, 0}).empty() && !amounts.empty() &&
            m_graph.before.outputShape(id) == m_graph.before.inputShape(id, 0) &&
            std::ranges::count(amounts, 0) == std::ssize(amounts))
            declineResize("{} pads by nothing, and may fill up to the former size", m_index[id].name);
        // Where a resize gives another size now, its sizes have been rewritten, or are measured.
        if (isPad || m_graph.axesOf({id, 0}).empty())
            checkOperands(id);
    }

    /// Whether the operand's numbers go into those of the result, and are no axes or shapes.
    bool feedsNumbers(NodeId id, int slot) const
    {
        using enum OpKind;
        return m_index.is(id, Elementwise | Stack | Concat) ||
               (slot == 0 && m_index.is(id, Identity | Reshape | Repeat | Slice | Unstack));
    }

    /// Those that do not follow from the inputs, and all that they are computed from.
    void checkOperands(NodeId id)
    {
        std::vector<NodeId> open{id};
        for (std::size_t next = 0; next < open.size(); ++next) {
            const NodeId user = open[next];
            for (int slot = 0; slot < std::ssize(m_index.inputs(user)); ++slot) {
                const Port source = m_index.input(user, slot);
                if (!source.exists() || m_graph.followsInput(source) || (user != id && !feedsNumbers(user, slot)))
                    continue;
                for (const double value : numbersIn(source)) {
                    if (const Dim size = sizeBehind(value); size > 0 && !scalesPixels(id, value))
                        m_graph.refuseNumber(user, slot, value, size);
                }
                if (!m_isSeen[source.node])
                    open.push_back(source.node);
                m_isSeen[source.node] = true;
            }
        }
    }

    const ChangedGraph& m_graph;
    const GraphIndex& m_index;
    std::set<Dim> m_sizes;
    std::set<Dim> m_sizesOfInputs;
    // By node.
    std::vector<bool> m_holdsPixels;
    std::vector<bool> m_isSeen;
};

void checkAspectRatio(const ChangedGraph& graph, NodeId id)
{
    const int rows = graph.dialect().hasChannelsFirst ? 2 : 1;
    const auto sidesOf = [&](const TensorFacts& facts) {
        return std::pair(facts.shape.dim(rows), facts.shape.dim(rows + 1));
    };
    const auto [height, width] = sidesOf(graph.before.inputFacts(id, 0));
    const auto [newHeight, newWidth] = sidesOf(graph.after.inputFacts(id, 0));
    const auto [toHeight, toWidth] = sidesOf(graph.before.facts({id, 0}));
    if (std::min({height, width, toHeight, toWidth}) <= 0 || !graph.axesOf({id, 0}).empty())
        return;
    // One side may have been rounded.
    const bool hadRatio =
        std::abs(multiplyDims(toHeight, width) - multiplyDims(toWidth, height)) < std::max(height, width);
    const bool keepsRatio =
        newHeight > 0 && newWidth > 0 && multiplyDims(newHeight, width) == multiplyDims(newWidth, height);
    if (hadRatio && !keepsRatio)
        declineResize("{} resizes to {}x{}, which may come from the aspect ratio of the former {}x{}",
                      graph.index[id].name, toHeight, toWidth, height, width);
}

/// In [-1, 20], the 20 may be the former size, or the length of a frame.
void checkOpenReshape(const ChangedGraph& graph, NodeId id)
{
    const Numbers sizes = graph.written(graph.index.input(id, 1));
    const std::vector<ChangedAxis>& changed = graph.axesOf({id, 0});
    const int open = static_cast<int>(std::ranges::find(sizes, -1) - sizes.begin());
    if (changed.size() != 1 || graph.axesOf(graph.index.input(id, 0)).size() != 1 || open == std::ssize(sizes))
        return;
    const ChangedAxis& axis = changed.front();
    if (axis.position >= std::ssize(sizes) || !(sizes[axis.position] > 0) || axis.from <= 0 ||
        (axis.to >= 0 && axis.to % axis.from != 0))
        return;
    // Only a neighbour can take a part of the axis. One that comes after it and holds other axes is there for those.
    const Shape& shape = graph.before.outputShape(id);
    const Shape between =
        open < axis.position ? shape.slice(open + 1, axis.position) : shape.slice(axis.position + 1, open + 1);
    if (between.elementCount() == 1)
        declineResize("{} may keep its {} and take the change into its -1, or have the former size there",
                      graph.index[id].name, axis.from);
}

} // namespace

void requireNoAmbiguity(const ChangedGraph& graph, const std::vector<NodeId>& nodes)
{
    FormerSizes sizes(graph);
    for (const NodeId id : nodes) {
        if (graph.index.is(id, OpKind::Resize))
            checkAspectRatio(graph, id);
        if (graph.index.op(id) == "Reshape")
            checkOpenReshape(graph, id);
        sizes.requireNoneAt(id);
    }
}

} // namespace gm
