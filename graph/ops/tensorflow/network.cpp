// Normalization, losses and fused recurrent cells.

#include "ops/tensorflow/ops.h"
#include "ops/work.h"

#include "base/text.h"
#include "ops/values.h"

#include <utility>

namespace gm {
namespace {

int channelAxisOf(const OpContext& context)
{
    return context.hasChannelsFirst() ? 1 : -1;
}

void biasAdd(OpContext& context)
{
    const Shape input = context.withRankAtLeast(0, context.hasChannelsFirst() ? 3 : 2);
    const int axis = channelAxisOf(context);
    context.setAllShapes(Shape::scalar());
    context.setShape(0, input.withDim(axis, context.withShape(1, Shape::of({input.dim(axis)})).dim(0)));
}

void biasAddGrad(OpContext& context)
{
    const Shape input = context.withRankAtLeast(0, context.hasChannelsFirst() ? 3 : 2);
    context.setShape(0, Shape::of({input.dim(channelAxisOf(context))}));
}

Shape normalizedInput(const OpContext& context, int slot)
{
    return context.withRank(slot, context.stringAttr("data_format").size() == 5 ? 5 : 4);
}

void fusedBatchNorm(OpContext& context)
{
    const Shape input = normalizedInput(context, 0);
    const int axis = channelAxisOf(context);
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
    const int axis = channelAxisOf(context);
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
    context.setShape(setSparseOutputs(context, 0, paths, 2), Shape::of({batch, paths}));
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
    const Shape input = context.withRank(1, 3);
    context.setAllShapes(
        input.withDim(-1, OpContext::divideEvenly(context.withRank(context.inputCount() - 1, 1).dim(0), 4)));
}

/// Tells the channel of each element of the first input in turn.
Cursor channelsOf(const OpContext& context)
{
    const Shape& shape = context.shape(0);
    const int axis = channelAxisOf(context);
    return Cursor(stepsOf(Shape(Dims(shape.rank(), 1)).withDim(axis, shape.dim(axis)), shape));
}

void foldBiasAdd(OpContext& context)
{
    context.demand(context.takesRealNumbers());
    const Elements terms(context, 0);
    const Elements biases(context, 1);
    Results sums(context);
    sums.copy(0, terms, 0, sums.size());
    Cursor channel = channelsOf(context);
    for (Dim at = 0; at < sums.size(); ++at)
        sums.add(at, biases, channel.next());
}

/// By channel, of a function of each element and its channel.
Numbers sumsOf(const OpContext& context, const std::function<double(double, Dim)>& function)
{
    context.demandFloats();
    const Elements terms(context, 0);
    context.demand(terms.size() > 0);
    Numbers sums(context.shape(0).dim(channelAxisOf(context)));
    Cursor cursor = channelsOf(context);
    for (Dim at = 0; at < terms.size(); ++at) {
        const Dim channel = cursor.next();
        sums[channel] += function(terms[at], channel);
    }
    return sums;
}

void foldBiasAddGrad(OpContext& context)
{
    context.setValues(0, sumsOf(context, [](double x, Dim) { return x; }));
}

/// The further outputs serve training alone.
void foldBatchNorm(OpContext& context)
{
    const auto numbersOf = [&](int slot) { return context.input(slot).constant->numbers(); };
    const Numbers scales = numbersOf(1);
    const Numbers offsets = numbersOf(2);
    Numbers means = numbersOf(3);
    Numbers variances = numbersOf(4);
    if (context.boolAttr("is_training")) {
        const double share = static_cast<double>(scales.size()) / elementsOf(context.shape(0));
        means = sumsOf(context, [&](double x, Dim) { return x * share; });
        variances = sumsOf(context, [&](double x, Dim channel) { return std::pow(x - means[channel], 2) * share; });
    }
    const double epsilon = context.realAttr("epsilon");
    Cursor cursor = channelsOf(context);
    mapElements(context, [&](double x, Dim) {
        const Dim at = cursor.next();
        return ((x - means[at]) * scales[at] / std::sqrt(variances[at] + epsilon)) + offsets[at];
    });
}

/// The logarithm of the softmax along the last axis, for each element of the first input in turn.
auto logSoftmaxOf(const OpContext& context)
{
    return [logits = Elements(context, 0), width = context.shape(0).dim(-1), largest = 0.0,
            logOfSum = 0.0](Dim at) mutable {
        if (at % width == 0) {
            largest = logits[at];
            for (Dim nth = 1; nth < width; ++nth)
                largest = larger(largest, logits[at + nth]);
            double sum = 0;
            for (Dim nth = 0; nth < width; ++nth)
                sum += std::exp(logits[at + nth] - largest);
            logOfSum = std::log(sum);
        }
        return logits[at] - largest - logOfSum;
    };
}

void foldSoftmax(OpContext& context)
{
    auto logarithm = logSoftmaxOf(context);
    const bool wantsLogarithm = context.op() == "LogSoftmax";
    mapElements(context, [&](double, Dim at) { return wantsLogarithm ? logarithm(at) : std::exp(logarithm(at)); });
}

void foldSparseCrossEntropy(OpContext& context)
{
    auto logarithm = logSoftmaxOf(context);
    const Elements labels(context, 1);
    Results losses(context, 0);
    Results gradients(context, 1);
    const Dim classes = context.shape(0).dim(1);
    context.demand(classes > 0);
    forEachIndex(context.shape(0), [&](Dim at, const Dims& index) {
        const Dim label = labels.index(index[0]);
        context.demand(label >= 0 && label < classes);
        const double own = logarithm(at);
        gradients.set(at, std::exp(own) - (index[1] == label ? 1 : 0));
        if (index[1] == label)
            losses.set(index[0], -own);
    });
}

void foldGreedyDecoder(OpContext& context)
{
    const Shape& shape = context.shape(0);
    const Elements logits(context, 0);
    const Elements lengths(context, 1);
    const Dim classes = shape.dim(2);
    const Dim blank = context.intAttr("blank_index", -1) + (context.intAttr("blank_index", -1) < 0 ? classes : 0);
    Numbers places;
    Numbers labels;
    Numbers costs(lengths.size());
    Dim longest = 0;
    for (Dim item = 0; item < lengths.size(); ++item) {
        Dim count = 0;
        for (Dim step = 0, last = -1; step < lengths.index(item); ++step) {
            const Dim first = positionIn(shape, std::array<Dim, 3>{step, item, 0});
            context.demand(first >= 0);
            const Dim label =
                std::ranges::max(indexRange(0, classes), {}, [&](Dim nth) { return logits[first + nth]; });
            costs[item] -= logits[first + label];
            if (std::exchange(last, label) == label && context.boolAttr("merge_repeated"))
                continue;
            if (label != blank) {
                places.insert(places.end(), {static_cast<double>(item), static_cast<double>(count++)});
                labels.push_back(static_cast<double>(label));
            }
        }
        longest = std::max(longest, count);
    }
    context.setShapes(0, std::array{Shape::of({std::ssize(labels), 2}), Shape::of({std::ssize(labels)})});
    int output = 0;
    for (const Numbers& values : {places, labels, sizesAsValues({lengths.size(), longest}), costs})
        context.setValues(output++, values);
}

/// A cell is a sequence of one step. The outputs are i, cs, f, o, ci, co and h.
void foldLstm(OpContext& context)
{
    const auto named = [&](std::string_view name) { return Elements(context, context.slotOf(name)); };
    const auto [x, firstCells, firstStates, w, b, wci, wcf, wco] =
        std::array{named("x"), named("cs_prev"), named("h_prev"), named("w"),
                   named("b"), named("wci"),     named("wcf"),    named("wco")};
    const Shape& shape = context.outputShape();
    const Dim units = shape.dim(-1);
    const Dim width = context.shape(context.slotOf("x")).dim(-1);
    const Dim perStep = shape.slice(-2).elementCount();
    context.demand(context.shape(context.slotOf("w")) == Shape::of({width + units, 4 * units}) &&
                   firstCells.size() == perStep && firstStates.size() == perStep &&
                   (shape.rank() == 2 || context.integer(0) == shape.dim(0)));
    context.demandWork(shape, 4 * (width + units));
    auto outputs = mapped(std::views::iota(0, context.outputCount()), [&](int nth) { return Results(context, nth); });
    const bool peeps = context.boolAttr("use_peephole");
    const double clip = context.realAttr("cell_clip");
    const auto sigmoid = [](double sum) { return 1 / (1 + std::exp(-sum)); };
    for (Dim at = 0; at < outputs[0].size(); ++at) {
        const Dim unit = at % units;
        std::array<double, 4> sums{};
        for (Dim gate = 0; gate < 4; ++gate) {
            sums[gate] = b[(gate * units) + unit];
            for (Dim nth = 0; nth < width + units; ++nth) {
                const Dim state = at - unit + nth - width;
                const double input = nth < width ? x[(at / units * width) + nth]
                                                 : (at < perStep ? firstStates[state] : outputs[6][state - perStep]);
                sums[gate] += input * w[(((nth * 4) + gate) * units) + unit];
            }
        }
        const double before = at < perStep ? firstCells[at] : outputs[1][at - perStep];
        const double i = sigmoid(sums[0] + (peeps ? before * wci[unit] : 0));
        const double f = sigmoid(sums[2] + context.realAttr("forget_bias") + (peeps ? before * wcf[unit] : 0));
        const double unclipped = (std::tanh(sums[1]) * i) + (before * f);
        const double cell = clip > 0 ? std::clamp(unclipped, -clip, clip) : unclipped;
        const double o = sigmoid(sums[3] + (peeps ? cell * wco[unit] : 0));
        auto output = outputs.begin();
        for (const double value : {i, cell, f, o, std::tanh(sums[1]), std::tanh(cell), std::tanh(cell) * o})
            output++->set(at, value);
    }
}

} // namespace

void addNetworkOps(OpTable& ops)
{
    using enum OpKind;

    ops.add("BiasAdd BiasAddV1", biasAdd, BiasAdd, Family::Arithmetic, folds(foldBiasAdd));
    ops.add("QuantizedBiasAdd", biasAdd);
    ops.add("BiasAddGrad", biasAddGrad, folds(foldBiasAddGrad));
    ops.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", fusedBatchNorm, BatchNorm, Family::Normalization,
            folds(foldBatchNorm));
    ops.add("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", fusedBatchNormGrad, Family::Normalization);
    ops.add("BatchNormWithGlobalNormalization", "[b,h,w,c] [c]* -> [b,h,w,c]", OldBatchNorm, Family::Normalization);
    ops.add("BatchNormWithGlobalNormalizationGrad", "[b,h,w,c] [c] [c] [c] [b,h,w,c] -> [b,h,w,c] [c]*",
            Family::Normalization);
    ops.add("Softmax LogSoftmax", "[S,c] -> [S,c]", Softmax, Family::Activation, folds(foldSoftmax));
    ops.add("SoftmaxCrossEntropyWithLogits", softmaxCrossEntropy);
    ops.add("SparseSoftmaxCrossEntropyWithLogits", "[b,c] [b] -> [b] [b,c]", folds(foldSparseCrossEntropy));
    ops.add("InTopK InTopKV2", "[b,?] [b] -> [b]");
    ops.add("CTCLoss CTCLossV2", "[t,b,c] [n,?] [n] [b] -> [b] [t,b,c]");
    ops.add("CTCGreedyDecoder", "[?,b,?] [b] -> [?,2] [?] [2] [b,1]", folds(foldGreedyDecoder));
    ops.add("CTCBeamSearchDecoder", beamSearchDecoder);
    ops.add("GatherTree", "[t,b,w] [t,b,w] -> [t,b,w]");
    ops.add("NearestNeighbors", "[n,?] -> [n,?] [n,?]");
    ops.add("CudnnRNN CudnnRNNV2 CudnnRNNV3", cudnnRnn, Family::Recurrent, cellWork);
    ops.add("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", "[A] [B] [C] [D] -> [A] [B] [C] [D]",
            Family::Recurrent, cellWork);
    ops.add("CudnnRNNParamsSize", "[]* -> [1]", Family::Recurrent, cellWork);
    ops.add("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2", "-> [?]", Family::Recurrent, cellWork);
    ops.add("LSTMBlockCell", "[b,?] [?,n] -> [b,n]*", Family::Recurrent, folds(foldLstm), cellWork);
    ops.add("BlockLSTM", blockLstm, Family::Recurrent, folds(foldLstm), cellWork);
    ops.add("BlockLSTMV2", blockLstm, Family::Recurrent, cellWork);
    ops.add("BlockLSTMGrad BlockLSTMGradV2", "_ [A] [B] [C] [D] [E] [F] [G] [H] -> [A] [B] [C] [D] [E] [F] [G] [H]",
            Family::Recurrent, cellWork);
    ops.add("LSTMBlockCellGrad", "[b,?] [c,n] -> [b,n] [b,?] [n] [n] [n]", Family::Recurrent, cellWork);
    ops.add("UnidirectionalSequenceLstm", "[t,b,?] -> [t,b,?]*", Family::Recurrent);
    ops.add("GRUBlockCell", "[b,?] [?,n] -> [b,n]*", Family::Recurrent, cellWork);
    ops.add("GRUBlockCellGrad", "[b,i] [c,n] -> [b,i] [b,n] [b,n] [b,?]", Family::Recurrent, cellWork);
}

} // namespace gm
