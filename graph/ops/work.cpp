#include "ops/work.h"

#include "base/text.h"
#include "model/layer.h"

namespace gm {
namespace {

/// NaN stands for unknown, and so carries through every product.
double sizeOrUnknown(Dim size)
{
    return size < 0 ? kUnknownNumber : static_cast<double>(size);
}

double kernelSizeOf(const OpContext& context)
{
    return context.inputCount() > 1 ? elementsOf(context.shape(1)) : layer::blobsOf(context.node(), "weights").elements;
}

} // namespace

double elementsOf(const Shape& shape)
{
    return sizeOrUnknown(shape.elementCount());
}

double positionsOf(const Shape& shape, std::optional<int> channelAxis, int lastBatchAxis)
{
    double count = shape.hasRank() ? 1 : kUnknownNumber;
    bool hasBatch = false;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (channelAxis && axis == (*channelAxis + shape.rank()) % shape.rank())
            continue;
        const bool isBatch = shape.dim(axis) < 0 && axis <= lastBatchAxis && !hasBatch;
        hasBatch = hasBatch || isBatch;
        count *= isBatch ? 1 : sizeOrUnknown(shape.dim(axis));
    }
    return count;
}

double convolutionWork(const OpContext& context)
{
    // A transposed convolution applies its kernel at each place of its input.
    const bool isTransposed = contains(context.op(), "Backprop");
    const int channelAxis = context.hasChannelsFirst() ? 1 : -1;
    return positionsOf(isTransposed ? context.shape(2) : context.outputShape(), channelAxis) * kernelSizeOf(context);
}

double layerConvolutionWork(const OpContext& context)
{
    const bool isTransposed = context.op().ends_with("BackpropData") || context.op() == "Deconvolution";
    return positionsOf(isTransposed ? context.shape(0) : context.outputShape(), 1) * kernelSizeOf(context);
}

double productWork(const OpContext& context)
{
    const Shape& right = context.shape(1);
    return positionsOf(context.outputShape(), -1) *
           (right.rank() > 2 ? elementsOf(right.slice(-2)) : kernelSizeOf(context));
}

double einsumWork(const OpContext& context)
{
    const std::string equation = layer::textOf(context.attr("equation"));
    const std::vector<std::string> operands = split(equation.substr(0, equation.find('-')), ',');
    std::map<char, Dim> sizes;
    for (int slot = 0; slot < std::ssize(operands); ++slot) {
        const Shape& shape = context.shape(slot);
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

/// Each weight matrix is applied once for each step and each member of the batch.
double cellWork(const OpContext& context)
{
    const std::string& op = context.op();
    const int data = op.starts_with("BlockLSTM") ? 1 : 0;
    const int states = contains(op, "LSTM") || op.starts_with("Cudnn") ? 2 : 1;
    double weights = layer::blobsOf(context.node(), "weights").elements;
    const int leastRank = op.ends_with("Sequence") ? 3 : 2;
    for (int slot = data + states + 1; slot < context.inputCount(); ++slot) {
        if (const Shape& shape = context.shape(slot); shape.rank() >= leastRank)
            weights += elementsOf(shape);
    }
    return weights > 0 ? positionsOf(context.shape(data), -1, 1) * weights : kUnknownNumber;
}

} // namespace gm
