// Normalization, losses, fused recurrent cells and quantization.

#include "ops/tensorflow/ops.h"
#include "ops/work.h"

#include "base/text.h"

namespace gm {
namespace {

bool isChannelsFirst(const OpContext& context)
{
    return context.stringAttr("data_format").starts_with("NC");
}

void biasAdd(OpContext& context)
{
    const Shape input = context.withRankAtLeast(0, isChannelsFirst(context) ? 3 : 2);
    const int axis = isChannelsFirst(context) ? 1 : -1;
    context.setAllShapes(Shape::scalar());
    context.setShape(0, input.withDim(axis, context.withShape(1, Shape::of({input.dim(axis)})).dim(0)));
}

void biasAddGrad(OpContext& context)
{
    const Shape input = context.withRankAtLeast(0, isChannelsFirst(context) ? 3 : 2);
    context.setShape(0, Shape::of({input.dim(isChannelsFirst(context) ? 1 : -1)}));
}

Shape normalizedInput(const OpContext& context, int slot)
{
    return context.withRank(slot, context.stringAttr("data_format").size() == 5 ? 5 : 4);
}

void fusedBatchNorm(OpContext& context)
{
    const Shape input = normalizedInput(context, 0);
    const int axis = isChannelsFirst(context) ? 1 : -1;
    const float* averaging = context.attr("exponential_avg_factor").real();
    const bool ignoresStatistics = context.boolAttr("is_training") && (averaging == nullptr || *averaging == 1);
    Shape perChannel = Shape::of({input.dim(axis)});
    for (int slot = 1; slot < (ignoresStatistics ? 3 : 5); ++slot)
        perChannel = context.withShape(slot, perChannel);
    context.setShape(0, input.withDim(axis, perChannel.dim(0)));
    context.setShapes(1, std::vector(4, perChannel));
}

void fusedBatchNormGrad(OpContext& context)
{
    const Shape gradient = normalizedInput(context, 0);
    const int axis = isChannelsFirst(context) ? 1 : -1;
    Shape perChannel = Shape::of({OpContext::same(gradient.dim(axis), normalizedInput(context, 1).dim(axis))});
    for (int slot = 2; slot < 5; ++slot)
        perChannel = context.withShape(slot, perChannel);
    // Without training, TensorFlow 1 gives the two unused outputs the size of a channel list.
    const bool fillsUnused = context.settings().fillsUnusedBatchNormOutputs && !context.boolAttr("is_training");
    context.setAllShapes(fillsUnused ? perChannel : Shape::of({0}));
    context.setShape(0, gradient.withDim(axis, perChannel.dim(0)));
    context.setShapes(1, std::vector(2, perChannel));
}

void softmaxCrossEntropy(OpContext& context)
{
    const bool hasRanks = context.shape(0).hasRank() && context.shape(1).hasRank();
    const Shape both =
        hasRanks ? broadcast(context.shape(0), context.shape(1)) : OpContext::same(context.shape(0), context.shape(1));
    const Shape shape = OpContext::same(!hasRanks && both.rank() < 2 ? Shape() : both, Shape::ofRank(2));
    context.setShape(0, shape.slice(0, 1));
    context.setShape(1, shape);
}

void beamSearchDecoder(OpContext& context)
{
    const Dim batch = OpContext::same(context.withRank(0, 3).dim(1), context.withRank(1, 1).dim(0));
    const int paths = context.outputCount() / 3;
    context.setShapes(0, std::vector(paths, Shape::of({kUnknownDim, 2})));
    context.setShapes(paths, std::vector(paths, Shape::ofRank(1)));
    context.setShapes(2 * paths, std::vector(paths, Shape::of({2})));
    context.setShape(3 * paths, Shape::of({batch, paths}));
}

void cudnnRnn(OpContext& context)
{
    const Shape input = context.withRank(0, 3);
    const Shape state = context.withRank(1, 3);
    const Dim directions = context.stringAttr("direction") == "bidirectional" ? 2 : 1;
    context.setShape(0, input.withDim(2, multiplyDims(state.dim(2), directions)));
    context.setShape(1, state);
    const bool hasProjection = context.op() == "CudnnRNNV3";
    if (context.stringAttr("rnn_mode") != "lstm")
        context.setShape(2, Shape::scalar());
    else
        context.setShape(2, hasProjection ? context.withRank(2, 3) : state);
}

void blockLstm(OpContext& context)
{
    const bool isCell = context.op() == "LSTMBlockCell";
    const Shape input = isCell ? context.withRank(0, 2) : context.withRank(1, 3);
    const Dim units = isCell ? context.withRank(1, 2).dim(1)
                             : OpContext::divideEvenly(context.withRank(context.inputCount() - 1, 1).dim(0), 4);
    context.setAllShapes(input.withDim(-1, units));
}

void gruCell(OpContext& context)
{
    context.setAllShapes(Shape::of({context.withRank(0, 2).dim(0), context.withRank(1, 2).dim(1)}));
}

void quantize(OpContext& context)
{
    const std::int64_t axis = context.intAttr("axis", -1);
    const Shape range = axis < 0 ? Shape::scalar() : Shape::of({context.shape(0).dim(axis)});
    context.setAllShapes(context.withShape(2, context.withShape(1, range)));
    context.setShape(0, context.shape(0));
}

void quantizedBinary(OpContext& context)
{
    context.setAllShapes(Shape::scalar());
    context.setShape(0, broadcast(context.shape(0), context.shape(1)));
}

void addQuantizationOps(OpTable& ops)
{
    ops.add("QuantizeV2 Dequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", quantize);
    ops.add("QuantizedAdd QuantizedMul", quantizedBinary);
    ops.add("Requantize QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 QuantizedReluX "
            "FakeQuantWithMinMaxVars",
            "[S] []* -> [S] []*");
    ops.add("QuantizedInstanceNorm", "[S] []* -> [S] []*").in(Family::Normalization);
    ops.add("RequantizationRange", "_ [] [] -> [] []");
    ops.add("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient QuantizeAndDequantize", "[S] -> [S]");
    ops.add("FakeQuantWithMinMaxVarsGradient", "[S] [S] [] [] -> [S] [] []");
    ops.add("FakeQuantWithMinMaxVarsPerChannel", "[S,c] [c] [c] -> [S,c]");
    ops.add("FakeQuantWithMinMaxVarsPerChannelGradient", "[S,c] [S,c] [c] [c] -> [S,c] [c] [c]");
    ops.add("QuantizedBatchNormWithGlobalNormalization", "[b,h,w,c] -> [b,h,w,c] [] []").in(Family::Normalization);
}

} // namespace

void addNetworkOps(OpTable& ops)
{
    using enum OpKind;
    addQuantizationOps(ops);
    ops.add("BiasAdd BiasAddV1", biasAdd).is(BiasAdd).in(Family::Arithmetic);
    ops.add("QuantizedBiasAdd", biasAdd);
    ops.add("BiasAddGrad", biasAddGrad);
    ops.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", fusedBatchNorm).is(BatchNorm).in(Family::Normalization);
    ops.add("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", fusedBatchNormGrad)
        .in(Family::Normalization);
    ops.add("BatchNormWithGlobalNormalization", "[b,h,w,c] [c]* -> [b,h,w,c]").in(Family::Normalization);
    ops.add("BatchNormWithGlobalNormalizationGrad", "[b,h,w,c] [c] [c] [c] [b,h,w,c] -> [b,h,w,c] [c]*")
        .in(Family::Normalization);
    ops.add("Softmax LogSoftmax", "[S,c] -> [S,c]").in(Family::Activation);
    ops.add("SoftmaxCrossEntropyWithLogits", softmaxCrossEntropy);
    ops.add("SparseSoftmaxCrossEntropyWithLogits", "[b,c] [b] -> [b] [b,c]");
    ops.add("InTopK InTopKV2", "[b,?] [b] -> [b]");
    ops.add("CTCLoss CTCLossV2", "[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]");
    ops.add("CTCGreedyDecoder", "[?,b,?] [b] -> [?,2] [?] [2] [b,1]");
    ops.add("CTCBeamSearchDecoder", beamSearchDecoder);
    ops.add("GatherTree", "[t,b,w] [t,b,w] -> [t,b,w]");
    ops.add("NearestNeighbors", "[n,?] -> [n,?] [n,?]");
    ops.add("CudnnRNN CudnnRNNV2 CudnnRNNV3", cudnnRnn).in(Family::Recurrent).costs(cellWork);
    ops.add("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", "[A] [B] [C] [D] -> [A] [B] [C] [D]")
        .in(Family::Recurrent)
        .costs(cellWork);
    ops.add("CudnnRNNParamsSize", "[]* -> [1]").in(Family::Recurrent).costs(cellWork);
    ops.add("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2", "-> [?]").in(Family::Recurrent).costs(cellWork);
    ops.add("LSTMBlockCell BlockLSTM BlockLSTMV2", blockLstm).in(Family::Recurrent).costs(cellWork);
    ops.add("BlockLSTMGrad BlockLSTMGradV2", "_ [A] [B] [C] [D] [E] [F] [G] [H] -> [A] [B] [C] [D] [E] [F] [G] [H]")
        .in(Family::Recurrent)
        .costs(cellWork);
    ops.add("LSTMBlockCellGrad", "[b,?] [c,n] -> [b,n] [b,?] [n] [n] [n]").in(Family::Recurrent).costs(cellWork);
    ops.add("GRUBlockCell", gruCell).in(Family::Recurrent).costs(cellWork);
    ops.add("GRUBlockCellGrad", "[b,i] [c,n] -> [b,i] [b,n] [b,n] [b,?]").in(Family::Recurrent).costs(cellWork);
}

} // namespace gm
