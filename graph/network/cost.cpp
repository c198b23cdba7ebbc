#include "network/cost.h"

#include "model/layer.h"
#include "model/op_kinds.h"
#include "network/family.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

/// NaN stands for unknown, and so carries through every product.
double sizeOrUnknown(Dim size)
{
    return size < 0 ? kUnknownNumber : static_cast<double>(size);
}

double elementsOf(const Shape& shape)
{
    return sizeOrUnknown(shape.elementCount());
}

/// The places at which a layer is applied: all axes but that of the channels. The first open one is the batch.
double positionsOf(const Shape& shape, int channelAxis, int lastBatchAxis = 0)
{
    double count = shape.hasRank() ? 1 : kUnknownNumber;
    bool hasBatch = false;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (axis == (channelAxis + shape.rank()) % shape.rank())
            continue;
        const bool isBatch = shape.dim(axis) < 0 && axis <= lastBatchAxis && !hasBatch;
        hasBatch = hasBatch || isBatch;
        count *= isBatch ? 1 : sizeOrUnknown(shape.dim(axis));
    }
    return count;
}

/// In IR before v10, a layer holds its own weights.
Cost blobsOf(const Node& node, std::string_view only = {})
{
    const int width = std::max(elementSize(layer::declaredType(node, layer::kOutputs, 0)), 1);
    Cost cost;
    for (const layer::Record& blob : layer::recordsOf(node, layer::kBlobs)) {
        if (only.empty() || blob.tag == only)
            cost.bytes += static_cast<double>(std::max<std::int64_t>(blob.integer("size").value_or(0), 0));
    }
    cost.parameters = std::floor(cost.bytes / width);
    return cost;
}

double kernelSizeOf(const GraphAnalysis& graph, NodeId node)
{
    return graph.index.inputs(node).size() > 1 ? elementsOf(graph.inputFacts(node, 1).shape)
                                               : blobsOf(graph.index[node], "weights").parameters;
}

double workOfConvolution(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    const bool isIr = op.find("onvolution") != std::string::npos;
    const bool hasChannelsFirst = isIr || layer::textOf(graph.index.attr(node, "data_format")).starts_with("NC");
    // A transposed convolution applies its kernel at each place of its input.
    const bool isTransposed = op.find("Backprop") != std::string::npos || op == "Deconvolution";
    const TensorFacts& image = isTransposed ? graph.inputFacts(node, isIr ? 0 : 2) : graph.facts({node, 0});
    return positionsOf(image.shape, hasChannelsFirst ? 1 : -1) * kernelSizeOf(graph, node);
}

double workOfEinsum(const GraphAnalysis& graph, NodeId node)
{
    const std::string equation = layer::textOf(graph.index.attr(node, "equation"));
    const std::vector<std::string> operands = split(equation.substr(0, equation.find('-')), ',');
    std::map<char, Dim> sizes;
    for (int slot = 0; slot < std::ssize(operands); ++slot) {
        const Shape& shape = graph.inputFacts(node, slot).shape;
        if (shape.rank() != std::ssize(operands[slot]))
            return kUnknownNumber;
        for (int axis = 0; axis < shape.rank(); ++axis) {
            Dim& size = sizes.try_emplace(operands[slot][axis], axis == 0 ? 1 : kUnknownDim).first->second;
            size = std::max(size, shape.dim(axis));
        }
    }
    double product = 1;
    for (const auto& [letter, size] : sizes)
        product *= sizeOrUnknown(size);
    return product;
}

double workOfProduct(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    if (op == "Einsum")
        return workOfEinsum(graph, node);
    const double rows = positionsOf(graph.facts({node, 0}).shape, -1);
    const Shape& right = graph.inputFacts(node, 1).shape;
    return rows * (right.rank() > 2 ? elementsOf(right.slice(-2)) : kernelSizeOf(graph, node));
}

/// Each weight matrix is applied once for each step and each member of the batch.
double workOfCell(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    const int data = op.starts_with("BlockLSTM") ? 1 : 0;
    const int states = op.find("LSTM") != std::string::npos || op.starts_with("Cudnn") ? 2 : 1;
    double weights = blobsOf(graph.index[node], "weights").parameters;
    const int leastRank = op.ends_with("Sequence") ? 3 : 2;
    for (int slot = data + states + 1; slot < std::ssize(graph.index.inputs(node)); ++slot) {
        if (const Shape& shape = graph.inputFacts(node, slot).shape; shape.rank() >= leastRank)
            weights += elementsOf(shape);
    }
    return weights > 0 ? positionsOf(graph.inputFacts(node, data).shape, -1, 1) * weights : kUnknownNumber;
}

} // namespace

Cost& Cost::operator+=(const Cost& other)
{
    parameters += other.parameters;
    bytes += other.bytes;
    multiplyAdds += other.multiplyAdds;
    isPartial = isPartial || other.isPartial;
    return *this;
}

Cost sizeOf(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    if (!isConstant(op) && !isVariable(op))
        return graph.index[node].attrs[layer::kBlobs].isSet() ? blobsOf(graph.index[node]) : Cost();
    const TensorFacts& facts = graph.facts({node, 0});
    const DType type = baseType(facts.contents ? facts.contents->dtype : facts.dtype);
    const Shape& shape = facts.contents ? facts.contents->shape : facts.shape;
    const bool isIndex = type == DType::Int32 || type == DType::Int64 || type == DType::Bool || type == DType::String;
    if (isIndex || shape.elementCount() < 0 || (shape.rank() == 0 && !isVariable(op)))
        return {};
    return {.parameters = elementsOf(shape), .bytes = elementsOf(shape) * layer::bitsPerElement(type) / 8};
}

Cost workOf(const GraphAnalysis& graph, NodeId node)
{
    const Family family = familyOf(graph.index.op(node));
    double work = 0;
    if (family == Family::Convolution)
        work = workOfConvolution(graph, node);
    else if (family == Family::Dense)
        work = workOfProduct(graph, node);
    else if (family == Family::Recurrent)
        work = workOfCell(graph, node);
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
