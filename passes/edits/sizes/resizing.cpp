#include "edits/sizes/resizing.h"

#include "analysis/axis_flow.h"
#include "analysis/calls.h"
#include "analysis/dependence.h"
#include "analysis/reachability.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/node_builder.h"
#include "edits/nodes/node_edits.h"
#include "edits/sizes/size_audit.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <ranges>

namespace gm {
namespace {

bool resizesImage(std::string_view op)
{
    // An Interpolate may be given scales in place of sizes.
    return opIs(op, OpKind::Resize) && op != "Interpolate";
}

/// The input that gives the sizes of the output, or of a list's elements; -1 for an op without one.
int slotOfSizes(std::string_view op)
{
    if (resizesImage(op) || opIs(op, OpKind::Repeat) ||
        isOneOf(op, {"Reshape", "TensorListFromTensor", "TensorListStack"}))
        return 1;
    if (isOneOf(op, {"Slice", "TensorListGetItem"}))
        return 2;
    return isOneOf(op, {"Fill", "RandomUniform", "RandomStandardNormal", "TruncatedNormal", "Conv2DBackpropInput",
                        "Conv3DBackpropInputV2", "TensorListReserve", "EmptyTensorList"})
               ? 0
               : -1;
}

/// Nothing unless all slices along the axis are the same.
std::optional<Tensor> resized(const Tensor& tensor, int axis, Dim size)
{
    const std::optional<Bytes> dense = denseData(tensor);
    const auto slice =
        static_cast<std::size_t>(tensor.shape.slice(axis + 1).elementCount() * elementSize(tensor.dtype));
    const std::size_t block = slice * tensor.shape.dim(axis);
    const Shape shape = tensor.shape.withDim(axis, size);
    if (!dense || block == 0 || shape.elementCount() < 0 || shape.elementCount() > kLargestExpandedTensor / 8)
        return std::nullopt;
    std::string data;
    for (std::string_view rest = dense->view(); !rest.empty(); rest.remove_prefix(block)) {
        if (rest.substr(0, block - slice) != rest.substr(slice, block - slice))
            return std::nullopt;
        for (Dim copy = 0; copy < size; ++copy)
            data += rest.substr(0, slice);
    }
    return Tensor{.dtype = tensor.dtype, .shape = shape, .data = Bytes(std::move(data))};
}

/// Rewrites what holds one axis of an input. An open size is followed as if it were a certain other one.
class Resizer {
public:
    Resizer(Rewriter& rewriter, const Analysis& before, const Axis& start, Dim from, Dim to)
        : m_rewriter(rewriter), m_before(before), m_start(start), m_isOpen(to < 0),
          m_resize{from, m_isOpen ? 3 * from : to}
    {
    }

    const Resize& resize() const { return m_resize; }

    AxisFlow run()
    {
        AxisFlow flow = followAxis(m_before, m_start, m_resize);
        if (!flow.walker.empty() && !flow.isMeasured)
            declineResize("a loop walks along {}, and its number of steps is written in", flow.walker);
        std::map<std::pair<GraphId, NodeId>, Axes> byNode;
        for (const auto& [axis, resize] : flow.resized) {
            setNotedSize(axis, resize);
            if (axis.tensor.index == 0 && !isHandedOnByTile(flow, axis))
                byNode[{axis.graph, axis.tensor.node}][axis.position] = resize;
        }
        for (const auto& [place, axes] : byNode) {
            const auto& [graph, id] = place;
            if (isConstant(m_before.graph(graph).index.op(id)))
                resizeConstant(graph, id, axes);
            else if (const int slot = slotOfSizes(m_before.graph(graph).index.op(id)); slot >= 0)
                rewriteSizes(graph, id, slot, axes);
        }
        for (const auto& [graph, id] : m_leftovers)
            removeIfUnused(m_rewriter, graph, {id});
        return flow;
    }

private:
    using Axes = std::map<int, Resize>;

    /// A Tile of an axis that is resized already keeps its multiples, also where the former size was 1.
    bool isHandedOnByTile(const AxisFlow& flow, const Axis& axis) const
    {
        const GraphIndex& index = m_before.graph(axis.graph).index;
        return index.op(axis.tensor.node) == "Tile" &&
               flow.resized.contains({axis.graph, index.input(axis.tensor.node, 0), axis.position});
    }

    bool isMeasured(const GraphAnalysis& graph, Port sizes)
    {
        const auto [entry, isNew] = m_behindInputs.try_emplace(graph.id);
        if (isNew)
            entry->second = dependsOnInputs(graph.index, Taking::ValuesOrShapes);
        return sizes.exists() && entry->second[sizes.node];
    }

    NodeBuilder beside(GraphId graph, NodeId id)
    {
        const GraphEditor& editor = m_rewriter.graph(graph);
        const std::vector<NodeId> controls = editor.controls(id);
        const Port anchor =
            editor.inputs(id).empty() && !controls.empty() ? Port{controls.front(), 0} : editor.input(id, 0);
        return {m_rewriter, graph, id, anchor};
    }

    void setNotedSize(const Axis& axis, const Resize& resize)
    {
        GraphEditor& graph = m_rewriter.graph(axis.graph);
        const NodeId id = axis.tensor.node;
        const Dim size = m_isOpen ? kUnknownDim : resize.newSize();
        const auto with = [&](const Attr& noted, int position) {
            const bool hasIt = noted.shape() != nullptr && position >= 0 && noted.shape()->dim(position) >= 0;
            return hasIt ? Attr::ofShape(noted.shape()->withDim(position, size)) : noted;
        };
        const std::string op = graph[id].op;
        if (op == "Parameter") {
            const Shape shape = m_before.graph(axis.graph).facts(axis.tensor).shape.withDim(axis.position, size);
            return graph.setAttr(id, "shape", Attr::ofString(layer::textOf(Attr::ofShape(shape))));
        }
        graph.removeAttr(id, kShapeNotes);
        const char* name = op.starts_with("TensorArray") ? "element_shape" : "shape";
        if (!isVariable(op) && graph[id].attrs[name].shape() != nullptr)
            graph.setAttr(id, name, with(graph[id].attrs[name], axis.position - (op == "TensorArrayGatherV3" ? 1 : 0)));
        if (const std::span<const Attr> listed = graph[id].attrs["output_shapes"].items();
            axis.tensor.index < std::ssize(listed))
            graph.setItem(id, "output_shapes", axis.tensor.index, with(listed[axis.tensor.index], axis.position));
    }

    /// The sizes as the model finds them while it runs.
    Port measure(GraphId graph, NodeId id, const Dims& sizes, const Axes& axes)
    {
        const std::string name = m_rewriter.graph(graph)[id].name;
        if (m_before.dialect().declaresPorts)
            decline("{} would have to ask the input for its size, which it cannot in {}", name,
                    m_before.dialect().title);
        if (graph != kMainGraph || m_rewriter.isGuarded(graph, id))
            decline("{} would have to ask the input for its size, which it cannot in a function, a loop or a branch; "
                    "inline the calls first, or give a size",
                    name);
        NodeBuilder build = beside(graph, id);
        const Attr integer = Attr::ofType(DType::Int32);
        const Port size = build.add("Gather", {build.add("Shape", {m_start.tensor}), build.scalar(m_start.position)},
                                    {{"Tparams", integer}, {"Tindices", integer}});
        std::vector<Port> parts;
        for (int axis = 0; axis < std::ssize(sizes); ++axis) {
            const auto open = axes.find(axis);
            if (open != axes.end() && (open->second.from != m_resize.from || open->second.to != m_resize.to) &&
                (m_start.position != 0 || open->second.to * m_resize.from != open->second.from * m_resize.to ||
                 sizes[axis] % m_resize.to != 0))
                declineResize("the size of {} is no multiple of the input's", name);
            if (open == axes.end() && sizes[axis] < 0)
                decline("{} cannot leave two sizes open; give a number for one", name);
            const Dim factor = sizes[axis] / m_resize.to;
            if (open == axes.end())
                parts.push_back(build.scalar(sizes[axis]));
            else
                parts.push_back(factor == 1 ? size : build.add("Mul", {size, build.scalar(factor)}));
        }
        return build.add("Pack", parts, {{"N", Attr::ofInt(std::ssize(parts))}});
    }

    void resizeConstant(GraphId graphId, NodeId id, const Axes& axes)
    {
        GraphEditor& graph = m_rewriter.graph(graphId);
        const Tensor* old = graph[id].attrs["value"].tensor();
        std::optional<Tensor> value = old != nullptr ? std::optional(*old) : std::nullopt;
        Dims multiples(value ? value->shape.rank() : 0, 1);
        for (auto axis = axes.begin(); value && axis != axes.end(); ++axis) {
            const bool hasAxis = axis->first < std::ssize(multiples);
            value = hasAxis ? resized(*value, axis->first, m_isOpen ? 1 : axis->second.newSize()) : std::nullopt;
            if (hasAxis)
                multiples[axis->first] = axis->second.newSize();
        }
        if (!value)
            declineResize("{} holds its own values for each of the {} places along that axis", graph[id].name,
                          m_resize.from);
        if (!m_isOpen)
            return graph.setAttr(id, "value", Attr::ofTensor(*std::move(value)));
        const Attr type = Attr::ofType(value->dtype);
        const Port sizes = measure(graphId, id, multiples, axes);
        graph.become(id, "Tile", std::array{beside(graphId, id).constant(*std::move(value)), sizes}, {{"T", type}});
    }

    void rewriteSizes(GraphId graphId, NodeId id, int slot, Axes axes)
    {
        const GraphAnalysis& before = m_before.graph(graphId);
        GraphEditor& graph = m_rewriter.graph(graphId);
        const std::string op = graph[id].op;
        const Port source = before.index.input(id, slot);
        const TensorFacts& given = before.facts(source);
        const int skipped = op == "TensorListStack" || resizesImage(op) ? 1 : 0;
        if (!given.values || given.shape.rank() != 1 || (op == "Slice" && m_before.dialect().namesAxes))
            return;
        const bool mayStayOpen = op == "Reshape" || op == "Slice" || isTensorListOp(op);
        std::erase_if(axes, [&](const auto& entry) {
            const int at = entry.first - skipped;
            return at < 0 || at >= std::ssize(*given.values) || !((*given.values)[at] > 0) ||
                   (op == "Tile" && before.inputShape(id, 0).dim(at) != 1) ||
                   isMeasured(before,
                              before.index.op(source.node) == "Pack" ? before.index.input(source.node, at) : source);
        });
        if (axes.empty())
            return;
        Dims sizes = mapped(*given.values, toInteger);
        // Only one size of a Reshape can be left to work out.
        if (op == "Reshape" && (m_isOpen || !given.hasAllValues()))
            sizes = before.outputShape(id).dims();
        else if (!given.hasAllValues() && !isTensorListOp(op))
            return;
        for (const auto& [axis, resize] : axes)
            sizes[axis - skipped] = m_isOpen && mayStayOpen ? kUnknownDim : resize.newSize();
        const bool isWritable = op == "Reshape" ? std::ranges::count(sizes, kUnknownDim) < 2 : !m_isOpen || mayStayOpen;
        if (!isWritable && (mayStayOpen || resizesImage(op) || given.dtype != DType::Int32))
            decline("{} cannot leave that size open; give a number for it", graph[id].name);
        const Tensor value = makeTensor(given.dtype, given.shape, Numbers(sizes.begin(), sizes.end()));
        graph.setInput(id, slot, isWritable ? beside(graphId, id).constant(value) : measure(graphId, id, sizes, axes));
        m_leftovers.emplace_back(graphId, source.node);
    }

    Rewriter& m_rewriter;
    const Analysis& m_before;
    Axis m_start;
    bool m_isOpen;
    Resize m_resize;
    std::vector<std::pair<GraphId, NodeId>> m_leftovers;
    std::map<GraphId, std::vector<bool>> m_behindInputs;
};

/// They were recorded for the former sizes.
void dropShapeNotes(Rewriter& rewriter, NodeId input)
{
    const std::vector<bool> follows = downstreamOf(rewriter.analysis().main().index, {input});
    for (const GraphId graph : rewriter.graphIds()) {
        for (const NodeId id : rewriter.analysis().graph(graph).index.annotated()) {
            if (graph != kMainGraph || follows[id])
                rewriter.graph(graph).removeAttr(id, kShapeNotes);
        }
    }
}

/// For a batch of 1, Keras 3 writes the sum of two tensors as a BiasAdd of one that is squeezed.
void restoreSums(Rewriter& rewriter, const Analysis& model)
{
    for (const GraphId id : model.snapshot().graphIds()) {
        const GraphAnalysis& graph = model.graph(id);
        const std::vector<bool> followsInput = dependsOnInputs(graph.index, Taking::ValuesOrShapes);
        for (const NodeId sum : graph.index.withOp({"BiasAdd"})) {
            const Port bias = graph.index.input(sum, 1);
            if (graph.index.op(bias.node) != "Squeeze" || !followsInput[bias.node] ||
                graph.index.attr(sum, "data_format") == Attr::ofString("NCHW"))
                continue;
            const Shape& row = graph.inputShape(bias.node, 0);
            if (row.rank() < 2 || row.rank() > graph.inputShape(sum, 0).rank() || row.slice(0, -1).elementCount() != 1)
                continue;
            rewriter.graph(id).become(sum, "Add",
                                      std::array{graph.index.input(sum, 0), graph.index.input(bias.node, 0)},
                                      {{"T", graph.index.attr(sum, "T")}});
            removeIfUnused(rewriter, id, {bias.node});
        }
    }
    rewriter.refresh();
}

/// Leaves out the functions that no longer run. They may share a loop's body, and would call it with the former size.
Analysis analyseWhatRuns(const Rewriter& rewriter, std::map<std::string, Shape> inputShapes = {})
{
    Snapshot model = rewriter.commit();
    if (rewriter.base().dialect().hasCalls) {
        const std::vector<bool> runs = reachableGraphs(model, rewriter.analysis().ops());
        for (const GraphId graph : model.graphIds()) {
            if (!runs[graph])
                model.graphs[graph] = nullptr;
        }
    }
    return Analysis(
        std::move(model),
        {.target = rewriter.base().options().target, .inputShapes = std::move(inputShapes), .trustsNotes = false});
}

/// An open size hides every conflict, so a certain one stands in for it, in each input that has it.
std::map<std::string, Shape> shapesToTry(const GraphAnalysis& main, const AxisFlow& flow)
{
    std::map<std::string, Shape> shapes;
    for (const auto& [axis, resize] : flow.resized) {
        if (axis.graph != kMainGraph || !main.index.is(axis.tensor.node, OpKind::Placeholder))
            continue;
        Shape& shape =
            shapes.try_emplace(main.index[axis.tensor.node].name, main.facts(axis.tensor).shape).first->second;
        shape = shape.withDim(axis.position, resize.newSize());
    }
    return shapes;
}

void resizeAxis(Rewriter& rewriter, NodeId input, int position, Dim size)
{
    const Analysis before = analyseWhatRuns(rewriter);
    const GraphAnalysis& main = before.main();
    const Dim former = main.outputShape(input).dim(position);
    // It may have followed an earlier axis.
    if (former == size || former < 0)
        return;
    Resizer resizer(rewriter, before, {kMainGraph, {input, 0}, position}, former, size);
    const AxisFlow flow = resizer.run();
    if (before.dialect().declaresPorts)
        completeLayers(rewriter);
    rewriter.refresh();
    const Analysis after = size < 0 ? analyseWhatRuns(rewriter, shapesToTry(main, flow)) : analyseWhatRuns(rewriter);
    requireSafeResize({before, after, flow, resizer.resize(), position == 0, size < 0});
}

/// Open sizes that get a number get it first, since they would hide where the others go.
void narrowOpenSizes(Rewriter& rewriter, NodeId input, const Shape& declared, const Shape& shape)
{
    Dims sizes = declared.dims();
    for (int axis = 0; axis < shape.rank(); ++axis)
        sizes[axis] = sizes[axis] < 0 ? shape.dim(axis) : sizes[axis];
    if (sizes != declared.dims())
        rewriter.graph(kMainGraph).setAttr(input, "shape", Attr::ofShape(Shape(sizes)));
}

} // namespace

void resizeInput(Rewriter& rewriter, NodeId input, const Shape& shape)
{
    const Shape declared = declaredInputShape(rewriter.main()[input], rewriter.base().snapshot().versions);
    const bool narrows = unify(declared, shape) == shape;
    if (!narrows && !rewriter.base().dialect().declaresPorts) {
        dropShapeNotes(rewriter, input);
        if (declared.rank() == shape.rank())
            narrowOpenSizes(rewriter, input, declared, shape);
        rewriter.refresh();
    }
    if (declared.dim(0) == 1 && shape.dim(0) != 1 && !rewriter.base().dialect().declaresPorts)
        restoreSums(rewriter, analyseWhatRuns(rewriter));
    const auto changes = [&](int axis) {
        return declared.rank() == shape.rank() && declared.dim(axis) > 0 && shape.dim(axis) != 0 &&
               declared.dim(axis) != shape.dim(axis);
    };
    if (changes(0))
        resizeAxis(rewriter, input, 0, shape.dim(0));
    auto innerAxes = std::views::iota(1, std::max(shape.rank(), 1)) | std::views::filter(changes);
    if (innerAxes.empty())
        return;
    const Analysis before = analyseWhatRuns(rewriter);
    for (const int axis : innerAxes)
        resizeAxis(rewriter, input, axis, shape.dim(axis));
    requireUnambiguousResize(before, analyseWhatRuns(rewriter));
}

} // namespace gm
