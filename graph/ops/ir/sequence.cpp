// Products, attention, recurrent cells, decoders and spectra.

#include "ops/ir/layers.h"
#include "ops/work.h"

#include "model/layer.h"

namespace gm {
namespace {

void matMul(OpContext& context)
{
    std::vector<TensorFacts> operands{context.input(0), context.input(1)};
    const bool leftIsVector = operands[0].shape.rank() == 1;
    const bool rightIsVector = operands[1].shape.rank() == 1;
    if (leftIsVector)
        operands[0].shape = concatenate(Shape::of({1}), operands[0].shape);
    if (rightIsVector)
        operands[1].shape = concatenate(operands[1].shape, Shape::of({1}));
    applyAs(context, "BatchMatMulV2", operands,
            {{"adj_x", Attr::ofBool(!leftIsVector && flagOf(context, "transpose_a"))},
             {"adj_y", Attr::ofBool(!rightIsVector && flagOf(context, "transpose_b"))}});
    const Shape product = context.outputShape();
    const Shape rows = leftIsVector ? Shape::scalar() : product.slice(-2, -1);
    context.setShape(
        0, concatenate(product.slice(0, -2), concatenate(rows, rightIsVector ? Shape::scalar() : product.slice(-1))));
}

/// Without an arrow, the result has the labels that appear once, in their order.
std::string withResult(const std::string& equation)
{
    if (contains(equation, "->"))
        return equation;
    std::string labels = equation;
    std::erase_if(labels, [&](char label) { return label == ',' || std::ranges::count(equation, label) > 1; });
    std::ranges::sort(labels);
    return equation + (contains(equation, "...") ? "->..." : "->") + labels;
}

void einsum(OpContext& context)
{
    const Attributes equation{{"equation", Attr::ofString(withResult(layer::textOf(context.attr("equation"))))}};
    std::vector<TensorFacts> operands = inputsOf(context);
    try {
        applyAs(context, "Einsum", operands, equation);
    } catch (const ShapeConflict&) {
        // Unlike TensorFlow, the runtime stretches a labelled axis of size 1.
        for (TensorFacts& operand : operands) {
            for (int axis = 0; axis < operand.shape.rank(); ++axis)
                operand.shape = operand.shape.dim(axis) == 1 ? operand.shape.withDim(axis, kUnknownDim) : operand.shape;
        }
        applyAs(context, "Einsum", operands, equation);
    }
}

void attention(OpContext& context)
{
    const Shape query = context.withRankAtLeast(0, 3);
    const Shape key = context.withRankAtLeast(1, 3);
    const Shape value = context.withRankAtLeast(2, 3);
    OpContext::same(query.dim(-1), key.dim(-1));
    OpContext::same(key.dim(-2), value.dim(-2));
    const Shape batch = broadcast(query.slice(0, -2), broadcast(key.slice(0, -2), value.slice(0, -2)));
    context.setShape(0, concatenate(batch, Shape::of({query.dim(-2), value.dim(-1)})));
}

/// The last axis holds the real and the imaginary part, except on the real side of RDFT and IRDFT.
void fourier(OpContext& context)
{
    const Shape& input = context.shape(0);
    const std::optional<Dims> axes = context.integers(1);
    Shape signal = context.op() == "RDFT" ? input : input.slice(0, -1);
    if (!axes || axes->empty() || !signal.hasRank())
        return;
    const Shape sizes = context.inputCount() > 2 ? context.valuesAsShape(2) : Shape();
    const bool areSizesKnown = context.inputCount() <= 2 || context.input(2).hasAllValues();
    for (int nth = 0; nth < std::ssize(*axes); ++nth) {
        const int axis = OpContext::axisIn((*axes)[nth], signal.rank());
        const bool isHalved = nth + 1 == std::ssize(*axes);
        Dim size = areSizesKnown && sizes.dim(nth) < 0 ? signal.dim(axis) : sizes.dim(nth);
        if (isHalved && size > 0 && context.op() == "RDFT")
            size = (size / 2) + 1;
        else if (isHalved && size > 0 && context.op() == "IRDFT" && sizes.dim(nth) < 0)
            size = multiplyDims(size - 1, 2);
        signal = signal.withDim(axis, size);
    }
    context.setShape(0, context.op() == "IRDFT" ? signal : concatenate(signal, Shape::of({2})));
}

} // namespace

void addLayerSequenceOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("MatMul", matMul, MatrixProduct, Family::Dense, productWork);
    ops.add("Einsum", einsum, MatrixProduct, Family::Dense, einsumWork);
    ops.add("ScaledDotProductAttention", attention);
    ops.add("LSTMCell", "[b,i] [b,h] [b,h] [g,i] [g,h] -> [b,h]*", Family::Recurrent, cellWork);
    ops.add("GRUCell RNNCell", "[b,i] [b,h] [g,i] [g,h] -> [b,h]", Family::Recurrent, cellWork);
    ops.add("LSTMSequence", "[b,t,i] [b,d,h] [b,d,h] [b] [d,g,i] [d,g,h] -> [b,d,t,h] [b,d,h]*", Family::Recurrent,
            cellWork);
    ops.add("GRUSequence RNNSequence", "[b,t,i] [b,d,h] [b] [d,g,i] [d,g,h] -> [b,d,t,h] [b,d,h]", Family::Recurrent,
            cellWork);
    ops.add("CTCGreedyDecoder", "[t,b,?] [t,b] -> [b,t,1,1]");
    ops.add("CTCGreedyDecoderSeqLen", "[b,t,?] [b] -> [b,t] [b]");
    ops.add("CTCLoss", "[b,?,?] [b] -> [b]");
    ops.add("GatherTree", "[t,b,w] [t,b,w] -> [t,b,w]");
    ops.add("EmbeddingBagOffsetsSum EmbeddingBagOffsets", "[?,S] [?] [b] -> [b,S]");
    ops.add("EmbeddingBagPackedSum EmbeddingBagPacked", "[?,S] [b,?] -> [b,S]");
    ops.add("EmbeddingSegmentsSum", "[?,S] -> [n,S]; n=#3");
    ops.add("DFT IDFT RDFT IRDFT", fourier);
    ops.add("GroupedMatMul", Family::Dense, productWork);
    ops.add("TensorIterator Loop", Family::Control, Inexact);
    ops.add("If", If, Family::Control);
}

} // namespace gm
