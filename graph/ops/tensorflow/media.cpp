// Images, audio, spectra and strings.

#include "ops/tensorflow/ops.h"

#include <bit>

namespace gm {
namespace {

Shape imageSize(const OpContext& context, int slot)
{
    context.withShape(slot, Shape::of({2}));
    return context.valuesAsShape(slot);
}

void setImages(OpContext& context, Dim batch, int sizeSlot)
{
    const Shape size = imageSize(context, sizeSlot);
    context.setAllShapes(Shape::scalar());
    context.setShape(0, Shape::of({batch, size.dim(0), size.dim(1), context.withRank(0, 4).dim(3)}));
}

void resize(OpContext& context)
{
    setImages(context, context.shape(0).dim(0), 1);
}

void cropAndResize(OpContext& context)
{
    const Dim boxes = context.withShape(1, Shape::of({kUnknownDim, 4})).dim(0);
    setImages(context, context.withShape(2, Shape::of({boxes})).dim(0), 3);
}

void decodeImage(OpContext& context)
{
    context.withRank(0, 0);
    const Dim channels = context.intAttr("channels");
    if (!context.boolAttr("expand_animations"))
        context.setShape(0, Shape::of({kUnknownDim, kUnknownDim, channels > 0 ? channels : kUnknownDim}));
}

void nonMaxSuppression(OpContext& context)
{
    static const OpRule unpadded = pattern("[n,4] [n] []* -> [?]");
    unpadded(context);
    const Shape selected = Shape::of(
        {context.boolAttr("pad_to_max_output_size") ? context.integer(2).value_or(kUnknownDim) : kUnknownDim});
    context.setAllShapes(selected);
    if (context.outputCount() > 1)
        context.setShape(context.outputCount() - 1, Shape::scalar());
}

void combinedNonMaxSuppression(OpContext& context)
{
    const Dim batch = OpContext::same(context.withRank(0, 4).dim(0), context.withRank(1, 3).dim(0));
    Dim count = context.integer(3).value_or(kUnknownDim);
    if (context.boolAttr("pad_per_class"))
        count = std::min(count, multiplyDims(context.integer(2).value_or(kUnknownDim), context.shape(1).dim(2)));
    context.setAllShapes(Shape::of({batch, count}));
    context.setShape(0, Shape::of({batch, count, 4}));
    context.setShape(3, Shape::of({batch}));
}

void decodeWav(OpContext& context)
{
    context.withRank(0, 0);
    context.setShape(0, Shape::of({context.intAttr("desired_samples", -1), context.intAttr("desired_channels", -1)}));
    context.setShape(1, Shape::scalar());
}

void spectrogram(OpContext& context)
{
    const Shape audio = context.withRank(0, 2);
    const Dim window = context.intAttr("window_size");
    const Dim stride = context.intAttr("stride");
    if (window <= 1 || window > INT32_MAX || stride <= 0)
        conflict("has a window of {} and a stride of {}", window, stride);
    Dim frames = audio.dim(0) < window ? 0 : 1 + ((audio.dim(0) - window) / stride);
    if (audio.dim(0) < 0)
        frames = kUnknownDim;
    const auto bins = static_cast<Dim>(1 + (std::bit_ceil(static_cast<std::uint64_t>(window)) / 2));
    context.setShape(0, Shape::of({audio.dim(1), frames, bins}));
}

void mfcc(OpContext& context)
{
    context.withRank(1, 0);
    context.setShape(0, context.withRank(0, 3).withDim(2, context.intAttr("dct_coefficient_count", kUnknownDim)));
}

void realFourier(OpContext& context)
{
    const int axes = context.op().ends_with('D') ? context.op()[context.op().size() - 2] - '0' : 1;
    const Shape input = context.withRankAtLeast(0, axes);
    context.withShape(1, Shape::of({axes}));
    Shape lengths = context.valuesAsShape(1);
    if (!lengths.hasRank())
        lengths = Shape::ofRank(axes);
    if (context.op().starts_with('R') && lengths.dim(-1) > 0)
        lengths = lengths.withDim(-1, (lengths.dim(-1) / 2) + 1);
    context.setShape(0, concatenate(input.slice(0, -axes), lengths));
}

void joinStrings(OpContext& context)
{
    Shape shape;
    bool areAllScalars = true;
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        if (context.shape(slot).rank() != 0) {
            areAllScalars = false;
            shape = context.withShape(slot, shape);
        }
    }
    context.setShape(0, areAllScalars ? Shape::scalar() : shape);
}

void addImageOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor", resize).is(Resize).in(Family::Reshaping);
    ops.add("QuantizedResizeBilinear ResizeNearestNeighborGrad", resize).in(Family::Reshaping);
    ops.add("ScaleAndTranslate ExtractGlimpse ExtractGlimpseV2", resize);
    ops.add("ImageProjectiveTransformV2 ImageProjectiveTransformV3",
            [](OpContext& context) { setImages(context, context.shape(0).dim(0), 2); });
    ops.add("ResizeBilinearGrad ResizeBicubicGrad", "_ [S] -> [S]").in(Family::Reshaping);
    ops.add("CropAndResize", cropAndResize).in(Family::Reshaping);
    ops.add("CropAndResizeGradBoxes", "_ _ [S] -> [S]").in(Family::Reshaping);
    ops.add(
           "CropAndResizeGradImage",
           [](OpContext& context) { context.setShape(0, OpContext::same(context.valuesAsShape(3), Shape::ofRank(4))); })
        .in(Family::Reshaping);
    ops.add("DecodeJpeg DecodePng DecodeBmp DecodeAndCropJpeg DecodeImage", decodeImage);
    ops.add("DecodeGif", "[] -> [?,?,?,3]");
    ops.add("EncodeJpeg EncodeJpegVariableQuality", "[?,?,?] -> []");
    ops.add("EncodePng", "[S,?,?,?] -> [S]");
    ops.add("ExtractJpegShape", "[] -> [3]");
    ops.add("AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation", "[S,h,w,c] []* -> [S,h,w,c]");
    ops.add("RGBToHSV HSVToRGB", "[S,3] -> [S,3]");
    ops.add("DrawBoundingBoxes DrawBoundingBoxesV2", "[S] -> [S]");
    ops.add("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
            "[3] [?,?,4] -> [3] [3] [1,1,4]");
    ops.add("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
            nonMaxSuppression)
        .is(Suppression);
    ops.add("NonMaxSuppressionWithOverlaps", "[n,n] [n] []* -> [?]").is(Suppression);
    ops.add("CombinedNonMaxSuppression", combinedNonMaxSuppression).is(Suppression);
}

} // namespace

void addMediaOps(OpTable& ops)
{
    addImageOps(ops);
    ops.add("DecodeWav", decodeWav);
    ops.add("EncodeWav", "[?,?] [] -> []");
    ops.add("AudioSpectrogram", spectrogram);
    ops.add("Mfcc", mfcc);
    ops.add("FFT IFFT", "[S,a] -> [S,a]");
    ops.add("FFT2D IFFT2D", "[S,a,b] -> [S,a,b]");
    ops.add("FFT3D IFFT3D", "[S,a,b,c] -> [S,a,b,c]");
    ops.add("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", realFourier);

    ops.add("AsString StringToNumber StringToHashBucket StringToHashBucketFast StringToHashBucketStrong "
            "StringLength StringLower StringUpper StringStrip StaticRegexReplace StaticRegexFullMatch "
            "EncodeBase64 DecodeBase64 DecodeCompressed DecodeJSONExample UnicodeScript UnicodeTranscode",
            "[S] -> [S]");
    ops.add("RegexReplace RegexFullMatch", "[S] []* -> [S]");
    ops.add("StringJoin", joinStrings);
    ops.add("StringFormat", "-> []");
    ops.add("StringSplit StringSplitV2", "[?] [] -> [?,2] [?] [2]");
    ops.add("Substr", [](OpContext& context) { context.setShape(0, broadcast(context.shape(0), context.shape(1))); });
    ops.add("UnicodeDecode UnicodeDecodeWithOffsets UnicodeEncode", "-> [?]*");
    ops.add("DecodeRaw DecodePaddedRaw", "[S] -> [S,?]");
}

} // namespace gm
