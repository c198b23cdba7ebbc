#include "edits/sizes/size_audit.h"

#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

bool slidesKernel(std::string_view op)
{
    return opIs(op, OpKind::Convolution) || op == "Dilation2D";
}

Dim largestOf(const Dims& values)
{
    return values.empty() ? 1 : std::ranges::max(values);
}

Dim windowAlong(const ChangedGraph& graph, const AxisUse& use)
{
    const WindowSpelling& spelling = graph.dialect().windows;
    const Dims values =
        graph.integers(use.node, graph.index.is(use.node, OpKind::Pool) ? spelling.pool : spelling.patch);
    const int at = use.axis.position - spelling.firstListedAxis;
    return at >= 0 && at < std::ssize(values) ? values[at] : 1;
}

/// A global pool, or one with a few bins, has the size in its window.
void checkPoolWindow(const ChangedGraph& graph, const AxisUse& use)
{
    constexpr Dim kMostBins = 8;
    const Dim window = windowAlong(graph, use);
    const Dim size = use.axis.from;
    // Two by two, or three by three, is a usual window for any size.
    const bool isAverage = graph.index.op(use.node).find("Avg") != std::string::npos;
    if (window <= (isAverage && window == size ? 2 : 3))
        return;
    const std::string& name = graph.index[use.node].name;
    const Dim bins = graph.before.outputShape(use.node).dim(use.axis.position);
    if (bins == 1)
        declineResize("{} pools the whole axis with a window of {}", name, window);
    if (bins <= kMostBins && bins != size)
        declineResize("{} pools with a window of {}, which may be a share of the former size", name, window);
}

/// The convolution or pool that a pad is for, if there is one.
NodeId windowAfter(const GraphIndex& index, NodeId id)
{
    constexpr int kMostSteps = 4;
    for (int step = 0; step < kMostSteps && !index.uses(id).empty(); ++step) {
        const auto uses = index.uses(id);
        const auto next = std::ranges::find_if(
            uses, [&](const Use& use) { return !use.isControl() && !index.is(use.node, OpKind::ShapeOf); });
        if (next == uses.end())
            break;
        id = next->node;
        const std::string& op = index.op(id);
        if (slidesKernel(op) || opIs(op, OpKind::Pool) || op.starts_with("SpaceToBatch"))
            return id;
        if (!index.is(id, OpKind::Identity | OpKind::Reshape | OpKind::Transpose | OpKind::Cast))
            break;
    }
    return kNoNode;
}

/// How many elements a window covers along its longest side.
Dim reachOf(const ChangedGraph& graph, NodeId id)
{
    const std::string& op = graph.index.op(id);
    if (opIs(op, OpKind::Pool))
        return largestOf(graph.integers(id, graph.dialect().windows.pool));
    if (!slidesKernel(op))
        return std::numeric_limits<Dim>::max();
    const Shape sides = graph.dialect().windows.sidesOfFilter(op, graph.before.inputShape(id, 1));
    return multiplyDims(largestOf(sides.dims()), largestOf(graph.integers(id, "dilations")));
}

/// A pad that serves a window is the same for any size. Any other may fill up to a size.
void checkPadding(const ChangedGraph& graph, const AxisUse& use)
{
    const auto [frontAt, backSlot, backAt] = graph.dialect().windows.paddingOf(use.axis.position);
    const double front = graph.writtenAt(use.node, 1, frontAt);
    const double back = graph.writtenAt(use.node, backSlot, backAt);
    if (std::isnan(front + back) || (front == 0 && back == 0))
        return;
    const NodeId window = windowAfter(graph.index, use.node);
    const bool isServing = window != kNoNode && front + back <= static_cast<double>(reachOf(graph, window));
    // "Same" padding, written out, is lopsided for every other size.
    const Dim stride = window != kNoNode ? largestOf(graph.integers(window, "strides")) : 1;
    const bool changesPhase = stride > 1 && (graph.change.isOpen || (use.axis.to - use.axis.from) % stride != 0);
    if (!isServing || (changesPhase && back == front + 1))
        graph.refuseNumber(use.node, back >= front ? backSlot : 1, std::max(front, back), use.axis.from);
}

/// Zeros that are joined along the axis are a pad too.
void checkJoinedFilling(const ChangedGraph& graph, const AxisUse& use)
{
    for (const int slot : {use.slot - 1, use.slot + 1}) {
        const Port piece = slot < 0 ? Port() : graph.index.input(use.node, slot);
        const Dim length = graph.before.facts(piece).shape.dim(use.axis.position);
        if (length > 2 && graph.before.facts(piece).shape.rank() == use.rank &&
            !graph.isChanged(piece, use.axis.position) && graph.uniformValue(piece))
            graph.refuseNumber(use.node, slot, static_cast<double>(length), use.axis.from);
    }
}

/// A resize of the input to the size that the network wants stays. Any other has the input's size in it.
void checkResizeTarget(const ChangedGraph& graph, const AxisUse& use)
{
    const Port target = graph.index.input(use.node, 1);
    const auto count = static_cast<int>(graph.written(target).size());
    // They are those of the last axes, but for TensorFlow's channels.
    const double given = graph.writtenAt(
        use.node, 1, use.axis.position - (use.rank - count - (graph.dialect().hasChannelsFirst ? 0 : 1)));
    if (std::isnan(given) || !isInteger(graph.before.facts(target).dtype) ||
        graph.isChanged({use.node, 0}, use.axis.position))
        return;
    const Dim size = toInteger(given);
    const Dim former = use.axis.from;
    const bool isScaled = size != former && size > 0 && (size % former == 0 || former % size == 0);
    if (graph.change.isBatch || former != graph.change.ofInput.from || isScaled)
        graph.refuseNumber(use.node, 1, given, former);
}

/// Several sizes shrink to the same one, so the way back is certain only if nothing was rounded on the way down.
bool acceptsTransposedConvolution(const ChangedGraph& graph, const AxisUse& use)
{
    const Resize& input = graph.change.ofInput;
    const ChangedAxis& axis = use.axis;
    if (axis.position == 0 || graph.followsInput(graph.index.input(use.node, 0)))
        return graph.isChanged({use.node, 0}, axis.position) ||
               graph.before.outputShape(use.node).dim(axis.position) < 0;
    // Without a stride, both grow alike. By one, they may also after rounding.
    const Dim growth = input.to - input.from;
    const bool isExact =
        axis.to * input.from == axis.from * input.to || (axis.to - axis.from == growth && std::abs(growth) > 1);
    if (graph.change.isOpen || !isExact || !graph.isChanged({use.node, 0}, axis.position))
        graph.refuseNumber(use.node, 0, graph.writtenAt(use.node, 0, axis.position), axis.from);
    return true;
}

} // namespace

bool acceptsWindow(const ChangedGraph& graph, const AxisUse& use)
{
    const std::string& op = graph.index.op(use.node);
    // TensorFlow tells these their sizes, where IR works them out.
    if (opIs(op, OpKind::TransposedConvolution) && !graph.dialect().declaresPorts)
        return use.slot == 2 && acceptsTransposedConvolution(graph, use);
    if (opIs(op, OpKind::Concat))
        checkJoinedFilling(graph, use);
    if (use.slot != 0)
        return false;
    if (opIs(op, OpKind::Pool) || op == "ExtractImagePatches") {
        checkPoolWindow(graph, use);
    } else if (opIs(op, OpKind::Pad)) {
        checkPadding(graph, use);
    } else if (opIs(op, OpKind::Resize)) {
        checkResizeTarget(graph, use);
    } else if (op.starts_with("SpaceToBatch")) {
        // The paddings fill up to a multiple of the block. For a certain size, a conflict shows if they no longer do.
        const bool isWritten = !graph.followsInput(graph.index.inputs(use.node).back());
        if (graph.change.isOpen && use.axis.position > 0 && isWritten)
            declineResize("the paddings of {} fit only some sizes", graph.index[use.node].name);
    } else if (opIs(op, OpKind::TransposedConvolution)) {
        return graph.isChanged({use.node, 0}, use.axis.position);
    } else {
        return slidesKernel(op) || isOneOf(op, {"BatchToSpace", "BatchToSpaceND", "SpaceToDepth", "DepthToSpace",
                                                "AudioSpectrogram", "AdaptiveAvgPool"});
    }
    return true;
}

} // namespace gm
