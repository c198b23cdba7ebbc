#include "edits/nodes/node_builder.h"

#include <array>

#include "ops/dialect.h"

namespace gm {

NodeBuilder::NodeBuilder(GraphEditor& graph, std::string scope, Port anchor)
    : m_graph(graph), m_scope(std::move(scope)), m_anchor(anchor)
{
    if (const NodeId source = graph.find(m_scope); source != kNoNode)
        m_provenance = graph.asSource(source);
}

NodeBuilder::NodeBuilder(Rewriter& rewriter, GraphId graph, NodeId node, Port anchor)
    : NodeBuilder(rewriter.graph(graph), rewriter.graph(graph)[node].name,
                  rewriter.base().dialect().hasControlFlow && rewriter.isGuarded(graph, node) ? anchor : Port())
{
}

Port NodeBuilder::add(const std::string& op, const std::vector<Port>& inputs, Attributes attrs)
{
    const OpSignature* signature = findNewestSignature(op);
    if (signature != nullptr && signature->findAttr("T") != nullptr && attrs.find("T") == nullptr && !inputs.empty())
        attrs.set("T", Attr::ofType(baseType(m_graph.typeOf(inputs.front()))));
    return {m_graph.add(m_scope + "/" + op, op, inputs, std::move(attrs), m_provenance), 0};
}

Port NodeBuilder::constant(Tensor value)
{
    const NodeId id = m_graph.addConstant(m_scope + "/Const", std::move(value), m_provenance);
    if (m_anchor.exists())
        m_graph.addAnchor(id, m_anchor);
    return {id, 0};
}

Port NodeBuilder::scalar(std::int64_t value, DType type)
{
    return constant(makeTensor(type, Shape::scalar(), std::array{static_cast<double>(value)}));
}

Port NodeBuilder::vector(const Dims& values)
{
    return constant(makeTensor(DType::Int32, Shape::of({std::ssize(values)}), Numbers(values.begin(), values.end())));
}

Port NodeBuilder::zeros(DType type, const Dims& shape)
{
    if (!isWritableAsNumbers(type))
        return constant({.dtype = type, .shape = Shape(shape), .repeatsLast = true});
    return constant(makeTensor(type, Shape(shape), Numbers(std::min<Dim>(Shape(shape).elementCount(), 1), 0)));
}

Port NodeBuilder::first(Port vector)
{
    Attributes attrs{{"Index", Attr::ofType(DType::Int32)}, {"shrink_axis_mask", Attr::ofInt(1)}};
    // The converter knows no defaults.
    for (const char* mask : {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask"})
        attrs.set(mask, Attr::ofInt(0));
    return add("StridedSlice", {vector, this->vector({0}), this->vector({1}), this->vector({1})}, std::move(attrs));
}

Port NodeBuilder::range(Port start, Port limit)
{
    return add("Range", {start, limit, scalar(1)}, {{"Tidx", Attr::ofType(DType::Int32)}});
}

Port NodeBuilder::enter(Port tensor, const std::string& frame, bool isConstant, const Attr& parallelIterations)
{
    Attributes attrs{{"frame_name", Attr::ofString(frame)}, {"is_constant", Attr::ofBool(isConstant)}};
    if (parallelIterations.isSet())
        attrs.set("parallel_iterations", parallelIterations);
    return add("Enter", {tensor}, std::move(attrs));
}

} // namespace gm
