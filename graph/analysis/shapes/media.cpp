// Images, audio, spectra and strings.

#include "analysis/shapes/rules.h"

#include <bit>

namespace gm {
namespace {

Shape imageSize(const ShapeContext& context, int slot)
{
    context.withShape(slot, Shape::of({2}));
    return context.valuesAsShape(slot);
}

void setImages(ShapeContext& context, Dim batch, int sizeSlot)
{
    const Shape size = imageSize(context, sizeSlot);
    context.setAllShapes(Shape::scalar());
    context.setShape(0, Shape::of({batch, size.dim(0), size.dim(1), context.withRank(0, 4).dim(3)}));
}

void cropAndResize(ShapeContext& context)
{
    const Dim boxes = context.withShape(1, Shape::of({kUnknownDim, 4})).dim(0);
    setImages(context, context.withShape(2, Shape::of({boxes})).dim(0), 3);
}

void decodeImage(ShapeContext& context)
{
    context.withRank(0, 0);
    const Dim channels = context.intAttr("channels");
    if (!context.boolAttr("expand_animations"))
        context.setShape(0, Shape::of({kUnknownDim, kUnknownDim, channels > 0 ? channels : kUnknownDim}));
}

void nonMaxSuppression(ShapeContext& context)
{
    static const ShapeRule unpadded = pattern("[n,4] [n] []* -> [?]");
    unpadded(context);
    const Shape selected = Shape::of(
        {context.boolAttr("pad_to_max_output_size") ? context.integer(2).value_or(kUnknownDim) : kUnknownDim});
    context.setAllShapes(selected);
    if (context.outputCount() > 1)
        context.setShape(context.outputCount() - 1, Shape::scalar());
}

void combinedNonMaxSuppression(ShapeContext& context)
{
    const Dim batch = ShapeContext::same(context.withRank(0, 4).dim(0), context.withRank(1, 3).dim(0));
    Dim count = context.integer(3).value_or(kUnknownDim);
    if (context.boolAttr("pad_per_class"))
        count = std::min(count, multiplyDims(context.integer(2).value_or(kUnknownDim), context.shape(1).dim(2)));
    context.setAllShapes(Shape::of({batch, count}));
    context.setShape(0, Shape::of({batch, count, 4}));
    context.setShape(3, Shape::of({batch}));
}

void decodeWav(ShapeContext& context)
{
    context.withRank(0, 0);
    context.setShape(0, Shape::of({context.intAttr("desired_samples", -1), context.intAttr("desired_channels", -1)}));
    context.setShape(1, Shape::scalar());
}

void spectrogram(ShapeContext& context)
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

void mfcc(ShapeContext& context)
{
    context.withRank(1, 0);
    context.setShape(0, context.withRank(0, 3).withDim(2, context.intAttr("dct_coefficient_count", kUnknownDim)));
}

void realFourier(ShapeContext& context)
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

void joinStrings(ShapeContext& context)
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

void addImageRules(ShapeRules& rules)
{
    rules.add("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor QuantizedResizeBilinear ScaleAndTranslate "
              "ExtractGlimpse ExtractGlimpseV2 ResizeNearestNeighborGrad",
              [](ShapeContext& context) { setImages(context, context.shape(0).dim(0), 1); });
    rules.add("ImageProjectiveTransformV2 ImageProjectiveTransformV3",
              [](ShapeContext& context) { setImages(context, context.shape(0).dim(0), 2); });
    rules.add("ResizeBilinearGrad ResizeBicubicGrad", "_ [S] -> [S]");
    rules.add("CropAndResize", cropAndResize);
    rules.add("CropAndResizeGradBoxes", "_ _ [S] -> [S]");
    rules.add("CropAndResizeGradImage", [](ShapeContext& context) {
        context.setShape(0, ShapeContext::same(context.valuesAsShape(3), Shape::ofRank(4)));
    });
    rules.add("DecodeJpeg DecodePng DecodeBmp DecodeAndCropJpeg DecodeImage", decodeImage);
    rules.add("DecodeGif", "[] -> [?,?,?,3]");
    rules.add("EncodeJpeg EncodeJpegVariableQuality", "[?,?,?] -> []");
    rules.add("EncodePng", "[S,?,?,?] -> [S]");
    rules.add("ExtractJpegShape", "[] -> [3]");
    rules.add("AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation", "[S,h,w,c] []* -> [S,h,w,c]");
    rules.add("RGBToHSV HSVToRGB", "[S,3] -> [S,3]");
    rules.add("DrawBoundingBoxes DrawBoundingBoxesV2", "[S] -> [S]");
    rules.add("SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
              "[3] [?,?,4] -> [3] [3] [1,1,4]");
    rules.add("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
              nonMaxSuppression);
    rules.add("NonMaxSuppressionWithOverlaps", "[n,n] [n] []* -> [?]");
    rules.add("CombinedNonMaxSuppression", combinedNonMaxSuppression);
}

} // namespace

void addMediaRules(ShapeRules& rules)
{
    addImageRules(rules);
    rules.add("DecodeWav", decodeWav);
    rules.add("EncodeWav", "[?,?] [] -> []");
    rules.add("AudioSpectrogram", spectrogram);
    rules.add("Mfcc", mfcc);
    rules.add("FFT IFFT", "[S,a] -> [S,a]");
    rules.add("FFT2D IFFT2D", "[S,a,b] -> [S,a,b]");
    rules.add("FFT3D IFFT3D", "[S,a,b,c] -> [S,a,b,c]");
    rules.add("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", realFourier);

    rules.add("AsString StringToNumber StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringLength "
              "StringLower StringUpper StringStrip StaticRegexReplace StaticRegexFullMatch EncodeBase64 DecodeBase64 "
              "DecodeCompressed DecodeJSONExample UnicodeScript UnicodeTranscode",
              "[S] -> [S]");
    rules.add("RegexReplace RegexFullMatch", "[S] []* -> [S]");
    rules.add("StringJoin", joinStrings);
    rules.add("StringFormat", "-> []");
    rules.add("StringSplit StringSplitV2", "[?] [] -> [?,2] [?] [2]");
    rules.add("Substr",
              [](ShapeContext& context) { context.setShape(0, broadcast(context.shape(0), context.shape(1))); });
    rules.add("UnicodeDecode UnicodeDecodeWithOffsets UnicodeEncode", "-> [?]*");
    rules.add("DecodeRaw DecodePaddedRaw", "[S] -> [S,?]");
}

} // namespace gm
