#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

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

/// In float32 as the kernel does, since its rounding is worth many codes of qint32.
void foldDequantize(OpContext& context)
{
    const DType type = context.input(0).dtype;
    context.demand(context.shape(1).elementCount() == 1);
    const auto lowest = static_cast<float>(Elements(context, 1)[0]);
    const auto highest = static_cast<float>(Elements(context, 2)[0]);
    const float count = std::ldexp(1.0F, 8 * elementSize(type));
    const bool isSigned = type != DType::QUInt8 && type != DType::QUInt16;
    const float firstCode = isSigned ? -count / 2 : 0;
    float scale = (highest - lowest) / (count - 1);
    float shift = -firstCode;
    float zero = lowest;
    if (context.stringAttr("mode") == "MIN_FIRST") {
        zero = scale == 0 ? lowest : (std::round(lowest / scale) * scale) - (firstCode * scale);
        shift = 0;
    } else if (context.stringAttr("mode") == "SCALED") {
        const float skipped = context.boolAttr("narrow_range") ? 1 : 0;
        scale = highest / (firstCode + count - 1);
        scale = isSigned ? std::max(scale, lowest / (firstCode + skipped)) : scale;
        zero = shift = 0;
    }
    mapElements(context, [&](double code, Dim) { return std::fma(static_cast<float>(code) + shift, scale, zero); });
}

/// In float32 throughout, since each rounding may decide a level.
void foldFakeQuant(OpContext& context)
{
    const Elements lows(context, 1);
    const Elements highs(context, 2);
    const float firstCode = context.boolAttr("narrow_range") ? 1 : 0;
    const float lastCode = std::exp2(static_cast<float>(context.intAttr("num_bits"))) - 1;
    mapElements(context, [&](double x, Dim at) {
        const auto low = static_cast<float>(lows[at % lows.size()]);
        const auto high = static_cast<float>(highs[at % highs.size()]);
        context.demand(low < high && firstCode < lastCode);
        const float scale = (high - low) / (lastCode - firstCode);
        const float perUnit = (lastCode - firstCode) / (high - low);
        const float zeroCode = std::round(std::clamp(firstCode - (low / scale), firstCode, lastCode));
        const float lowest = (firstCode - zeroCode) * scale;
        const float above = std::clamp(static_cast<float>(x), lowest, (lastCode - zeroCode) * scale) - lowest;
        return std::floor((above * perUnit) - (zeroCode - firstCode) + 0.5F) * scale;
    });
}

} // namespace

void addQuantizationOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("QuantizeV2 QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", quantize,
            Quantization);
    ops.add("Dequantize", quantize, Quantization, folds(foldDequantize));
    ops.add("FakeQuantWithMinMaxVars", "[S] []* -> [S]", Quantization, folds(foldFakeQuant));
    ops.add("QuantizedAdd QuantizedMul", quantizedBinary);
    ops.add("Requantize QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 QuantizedReluX", "[S] []* -> [S] []*");
    ops.add("QuantizedInstanceNorm", "[S] []* -> [S] []*", Family::Normalization);
    ops.add("RequantizationRange", "_ [] [] -> [] []");
    ops.add("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient QuantizeAndDequantize", "[S] -> [S]",
            Quantization);
    ops.add("FakeQuantWithMinMaxVarsGradient", "[S] [S] [] [] -> [S] [] []");
    ops.add("FakeQuantWithMinMaxVarsPerChannel", "[S,c] [c] [c] -> [S,c]", Quantization, folds(foldFakeQuant));
    ops.add("FakeQuantWithMinMaxVarsPerChannelGradient", "[S,c] [S,c] [c] [c] -> [S,c] [c] [c]");
    ops.add("QuantizedBatchNormWithGlobalNormalization", "[b,h,w,c] -> [b,h,w,c] [] []", Family::Normalization);
}

} // namespace gm
