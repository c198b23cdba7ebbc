#include "edits/sizes/size_audit.h"

#include "ops/op_kinds.h"

#include <algorithm>
#include <bit>

namespace gm {
namespace {

/// Looks at the operands of a node whose first input has a changed axis.
class Indexing {
public:
    Indexing(const ChangedGraph& graph, const AxisUse& use)
        : m_graph(graph), m_index(graph.index), m_use(use), m_node(use.node), m_axis(use.axis.position),
          m_size(static_cast<double>(use.axis.from))
    {
    }

    bool accepts() const
    {
        const std::string& op = m_index.op(m_node);
        if (opIs(op, OpKind::Split))
            return acceptsSplit();
        if (m_use.slot != 0)
            return false;
        if (op == "StridedSlice")
            checkStridedSlice();
        else if (op == "Slice")
            checkSlice();
        else if (opIs(op, OpKind::Gather))
            checkGather();
        else if (op == "Reshape")
            checkReshape();
        else if (opIs(op, OpKind::GatherNd))
            return m_graph.followsInput(m_index.input(m_node, 1));
        else
            return acceptsCount();
        return true;
    }

private:
    double writtenAt(int slot, int at) const { return m_graph.writtenAt(m_node, slot, at); }
    [[noreturn]] void refuse(int slot, double value) const
    {
        m_graph.refuseNumber(m_node, slot, value, m_use.axis.from);
    }

    /// The first element, the last one, and what only trims an end, mean the same for any size.
    void checkIndex(int slot, double index, bool takesOne) const
    {
        const bool isFar = std::abs(index) > 1 && std::abs(index) * 2 >= m_size;
        if (isFar || (takesOne && (index > 0 || (index == 0 && m_size == 1))))
            refuse(slot, index);
    }

    /// A loop's counter, whose limit the model cannot have measured.
    void checkCounter(int at) const
    {
        const GraphAnalysis& graph = m_graph.before;
        const TensorFacts& index = graph.inputFacts(m_node, 1);
        const bool isKnown = index.values && at < std::ssize(*index.values) && !std::isnan((*index.values)[at]);
        if (!isKnown && !m_graph.change.flow.isMeasured &&
            (graph.id != kMainGraph || graph.frames.of(m_node) != kRootFrame))
            declineResize("a loop walks along the axis with {}, and its number of steps is written in",
                          m_index[m_node].name);
    }

    void checkEnd(double end) const
    {
        // Converters write the largest integer for "to the end".
        constexpr double kEndless = 1 << 30;
        if (std::abs(end) < kEndless && (end > 1 || (end > 0 && end == m_size) || (end < -1 && -end * 2 >= m_size)))
            refuse(2, end);
    }

    std::uint64_t mask(std::string_view name) const { return m_graph.dialect().maskIn(m_index.attr(m_node, name)); }

    void checkStridedSlice() const
    {
        const Dim count = std::min<Dim>(m_graph.before.inputShape(m_node, 1).dim(0), 63);
        const std::uint64_t addsAxis = mask("new_axis_mask");
        const std::uint64_t ellipsis = mask("ellipsis_mask");
        const int sliced = count > 0 ? std::popcount(((std::uint64_t{1} << count) - 1) & ~addsAxis & ~ellipsis) : 0;
        for (int at = 0, axis = 0; at < count; ++at) {
            const auto has = [&](std::uint64_t bits) { return ((bits >> at) & 1U) != 0; };
            if (has(ellipsis))
                axis += m_use.rank - sliced;
            if (has(ellipsis) || has(addsAxis) || axis++ != m_axis)
                continue;
            const bool takesOne = has(mask("shrink_axis_mask"));
            if (takesOne || !has(mask("begin_mask"))) {
                checkCounter(at);
                checkIndex(1, writtenAt(1, at), takesOne);
            }
            if (!takesOne && !has(mask("end_mask")))
                checkEnd(writtenAt(2, at));
            if (std::abs(writtenAt(3, at)) > 2)
                checkIndex(3, writtenAt(3, at), false);
        }
    }

    /// One that takes the whole batch gets the new size. Along another axis, the same may be a crop.
    void checkSlice() const
    {
        if (m_graph.dialect().namesAxes) {
            const Numbers axes = m_graph.written(m_index.input(m_node, 4));
            for (int at = 0; at < m_graph.before.inputShape(m_node, 1).dim(0); ++at) {
                if (!m_use.isAxis(at < std::ssize(axes) ? axes[at] : at))
                    continue;
                checkIndex(1, writtenAt(1, at), false);
                checkEnd(writtenAt(2, at));
            }
            return;
        }
        const double size = writtenAt(2, m_axis);
        if (size == m_size && m_graph.change.isBatch)
            return;
        checkCounter(m_axis);
        checkIndex(1, writtenAt(1, m_axis), size == 1);
        checkEnd(size);
    }

    void checkGather() const
    {
        if (!m_use.isAxis(m_index.inputs(m_node).size() > 2 ? writtenAt(2, 0) : 0))
            return;
        const Port indices = m_index.input(m_node, 1);
        const bool isScalar = m_graph.before.facts(indices).shape.rank() == 0;
        if (isScalar)
            checkCounter(0);
        for (const double index : m_graph.written(indices))
            checkIndex(1, index, true);
        // An index into a flattened batch needs the offset of its example.
        const SizeChange& change = m_graph.change;
        const bool lacksOffsets = change.isBatch && m_use.axis.from > change.ofInput.from && !change.flow.isMeasured;
        if (lacksOffsets || (!isScalar && !m_graph.followsInput(indices) && m_graph.written(indices).empty()))
            declineResize("the indices of {} may be made for the former size", m_index[m_node].name);
    }

    /// Along the axis, it may only part what was joined.
    bool acceptsSplit() const
    {
        if (m_index.op(m_node) != "Split")
            return false;
        const Dim part = m_graph.before.outputShape(m_node).dim(m_axis);
        return part > 0 && part % m_graph.change.ofInput.from == 0 && m_graph.isChanged({m_node, 0}, m_axis);
    }

    /// Whether the sizes that are written at one end of a Reshape's target take up unchanged axes only.
    bool sparesAxis(Numbers sizes, bool isFromBack) const
    {
        const Shape& shape = m_graph.before.inputShape(m_node, 0);
        if (isFromBack)
            std::ranges::reverse(sizes);
        Dim taken = 1;
        for (std::size_t at = 0; at < sizes.size() && sizes[at] > 0; ++at)
            taken = multiplyDims(taken, toInteger(sizes[at]));
        Dim spare = 1;
        const Shape side = isFromBack ? shape.slice(m_axis + 1) : shape.slice(0, m_axis);
        for (const Dim size : side.dims())
            spare = multiplyDims(spare, std::max<Dim>(size, 1));
        return taken > 0 && spare % taken == 0;
    }

    void checkReshape() const
    {
        const Port target = m_index.input(m_node, 1);
        const std::map<Axis, Resize>& followed = m_graph.change.flow.resized;
        const bool isFollowed = std::ranges::any_of(m_graph.axesOf({m_node, 0}), [&](const ChangedAxis& axis) {
            return followed.contains({m_graph.before.id, {m_node, 0}, axis.position});
        });
        const bool isMeasured =
            m_graph.followsInput(target) && m_graph.before.facts(target) != m_graph.after.facts(target);
        const Numbers sizes = m_graph.written(target);
        if (!isFollowed && !isMeasured && (sizes.empty() || !sparesAxis(sizes, false) || !sparesAxis(sizes, true)))
            declineResize("{} splits that axis or mixes it with others, and takes no other size there",
                          m_index[m_node].name);
    }

    /// TopK sorts with k at the size, ReverseSequence reverses all with lengths at it, and so on.
    bool acceptsCount() const
    {
        const std::string& op = m_index.op(m_node);
        if (opIs(op, OpKind::TopK)) {
            if (m_graph.dialect().namesAxes || m_use.isAxis(-1))
                m_graph.refuseIfHolds(m_node, 1, m_use.axis.from);
            return true;
        }
        const Attr& sequenceAxis = m_index.attr(m_node, "seq_dim");
        if (op == "ReverseSequence" && (m_graph.dialect().namesAxes || sequenceAxis == Attr::ofInt(m_axis)))
            m_graph.refuseIfHolds(m_node, 1, m_use.axis.from);
        if (isOneOf(op, {"LSTMSequence", "GRUSequence", "RNNSequence"}) && m_axis == 1)
            m_graph.refuseIfHolds(m_node, op == "LSTMSequence" ? 3 : 2, m_use.axis.from);
        if (op == "CudnnRNNV3" && m_axis < 2 && !m_graph.change.isBatch)
            m_graph.refuseIfHolds(m_node, 4, m_use.axis.from);
        for (int slot = 1; op == "MatrixBandPart" && m_axis >= m_use.rank - 2 && slot < 3; ++slot)
            checkIndex(slot, writtenAt(slot, 0), false);
        for (int at = 0; op == "Roll" && at < m_use.rank; ++at) {
            if (m_use.isAxis(writtenAt(2, at)))
                checkIndex(1, writtenAt(1, at) * 2, false);
        }
        // The rest is up to the shape rule.
        return false;
    }

    const ChangedGraph& m_graph;
    const GraphIndex& m_index;
    const AxisUse& m_use;
    NodeId m_node;
    int m_axis;
    double m_size;
};

} // namespace

bool acceptsIndexing(const ChangedGraph& graph, const AxisUse& use)
{
    return Indexing(graph, use).accepts();
}

} // namespace gm
