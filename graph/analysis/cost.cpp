#include "analysis/cost.h"

#include "model/layer.h"
#include "ops/op_table.h"
#include "ops/work.h"

#include <fmt/core.h>

namespace gm {

Cost& Cost::operator+=(const Cost& other)
{
    parameters += other.parameters;
    bytes += other.bytes;
    multiplyAdds += other.multiplyAdds;
    elementwiseOps += other.elementwiseOps;
    isPartial = isPartial || other.isPartial;
    return *this;
}

Cost sizeOf(const GraphAnalysis& graph, NodeId node)
{
    if (!graph.index.is(node, OpKind::Constant | OpKind::Variable)) {
        const layer::BlobSize blobs = layer::blobsOf(graph.index[node]);
        return {.parameters = blobs.elements, .bytes = blobs.bytes};
    }
    const TensorFacts& facts = graph.facts({node, 0});
    const DType type = baseType(facts.contents ? facts.contents->dtype : facts.dtype);
    const Shape& shape = facts.contents ? facts.contents->shape : facts.shape;
    const bool isIndex = type == DType::Int32 || type == DType::Int64 || type == DType::Bool || type == DType::String;
    if (isIndex || shape.elementCount() < 0 || (shape.rank() == 0 && graph.index.is(node, OpKind::Constant)))
        return {};
    return {.parameters = elementsOf(shape), .bytes = elementsOf(shape) * layer::bitsPerElement(type) / 8};
}

Cost workOf(const GraphAnalysis& graph, NodeId node)
{
    if (graph.index.row(node).work == nullptr && !graph.index.is(node, OpKind::Elementwise))
        return {};
    const auto inputs = mapped(graph.index.inputs(node), [&](Port port) { return &graph.facts(port); });
    TensorFacts result = graph.facts({node, 0});
    const RuleSettings settings;
    return workOf(graph.index.row(node),
                  {graph.index[node], graph.index.signature(node), inputs, {&result, 1}, settings});
}

Cost workOf(const OpRow& row, const OpContext& context)
{
    if (overlap(row.kinds, OpKind::Elementwise)) {
        const double elements = positionsOf(context.outputShape(), std::nullopt);
        return {.elementwiseOps = std::isnan(elements) ? 0 : elements};
    }
    const double work = row.work != nullptr ? row.work(context) : 0;
    return {.multiplyAdds = std::isnan(work) ? 0 : work, .isPartial = std::isnan(work)};
}

std::string abbreviated(double count)
{
    std::string_view units = " kMGTP";
    for (; count >= 999.5 && units.size() > 1; units.remove_prefix(1))
        count /= 1000;
    return std::string(trimmed(fmt::format("{:.3g} {}", count, units.front())));
}

} // namespace gm
