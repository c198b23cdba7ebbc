// Images, and boxes in them. Coordinates are float32, as in TensorFlow, since a rounding may decide a pixel.

#include "base/stop.h"
#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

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
    const Shape selected = Shape::of({context.boolAttr("pad_to_max_output_size") ? context.size(2) : kUnknownDim});
    context.setAllShapes(selected);
    if (context.outputCount() > 1)
        context.setShape(context.outputCount() - 1, Shape::scalar());
}

void combinedNonMaxSuppression(OpContext& context)
{
    const Dim batch = OpContext::same(context.withRank(0, 4).dim(0), context.withRank(1, 3).dim(0));
    Dim count = context.size(3);
    if (context.boolAttr("pad_per_class"))
        count = std::min(count, multiplyDims(context.size(2), context.shape(1).dim(2)));
    context.setAllShapes(Shape::of({batch, count}));
    context.setShape(0, Shape::of({batch, count, 4}));
    context.setShape(3, Shape::of({batch}));
}

/// A point in one of the images of the first input. One with a NaN lies outside.
struct Sample {
    Dim image = 0;
    float y = 0;
    float x = 0;
};

/// Gives each pixel of the result the value at its sample, or of the pixel nearest to that.
void foldSampling(OpContext& context, bool isBilinear, double outside,
                  const std::function<Sample(const Dims&)>& sampleOf)
{
    const Elements pixels(context, 0);
    context.demand(context.takesRealNumbers() && pixels.size() > 0);
    Results results(context);
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& index) {
        const Sample sample = sampleOf(index);
        const auto placeOf = [&](float y, float x) {
            return positionIn(context.shape(0), std::array{sample.image, toInteger(y), toInteger(x), index[3]});
        };
        const auto pixel = [&](float y, float x) { return placeOf(y, x) < 0 ? outside : pixels[placeOf(y, x)]; };
        const float top = std::floor(sample.y);
        const float left = std::floor(sample.x);
        const auto row = [&](float y) {
            return std::lerp(pixel(y, left), pixel(y, std::ceil(sample.x)), sample.x - left);
        };
        if (std::isnan(sample.y + sample.x))
            results.set(at, outside);
        else if (isBilinear)
            results.set(at, std::lerp(row(top), row(std::ceil(sample.y)), sample.y - top));
        else if (const Dim nearest = placeOf(std::round(sample.y), std::round(sample.x));
                 nearest >= 0 && pixels.isWhole())
            results.setWhole(at, pixels.whole(nearest));
        else
            results.set(at, nearest < 0 ? outside : pixels[nearest]);
    });
}

float lastPixelOf(const Shape& images, int axis)
{
    return static_cast<float>(images.dim(axis) - 1);
}

void foldResize(OpContext& context)
{
    const bool isBilinear = context.op() == "ResizeBilinear";
    const bool alignsCorners = context.boolAttr("align_corners");
    const float centre = context.boolAttr("half_pixel_centers") ? 0.5 : 0;
    context.demand(!alignsCorners || centre == 0);
    const auto source = [&](const Dims& index, int axis) {
        const float from = lastPixelOf(context.shape(0), axis);
        const float to = lastPixelOf(context.outputShape(), axis);
        const float place =
            (static_cast<float>(index[axis]) + centre) * (alignsCorners && to > 0 ? from / to : (from + 1) / (to + 1));
        return std::clamp(isBilinear || alignsCorners ? place - centre : std::floor(place), 0.0F, from);
    };
    foldSampling(context, isBilinear, 0,
                 [&](const Dims& index) { return Sample{index[0], source(index, 1), source(index, 2)}; });
}

void foldCropAndResize(OpContext& context)
{
    const Elements boxes(context, 1);
    const Elements images(context, 2);
    const auto source = [&](const Dims& index, int axis) {
        const auto first = static_cast<float>(boxes[(4 * index[0]) + axis - 1]);
        const auto last = static_cast<float>(boxes[(4 * index[0]) + axis + 1]);
        const float from = lastPixelOf(context.shape(0), axis);
        const float to = lastPixelOf(context.outputShape(), axis);
        const float place = to > 0 ? (first * from) + (static_cast<float>(index[axis]) * ((last - first) * from / to))
                                   : (first + last) * from / 2;
        return place < 0 || place > from ? NAN : place;
    };
    foldSampling(context, context.stringAttr("method") != "nearest", context.realAttr("extrapolation_value"),
                 [&](const Dims& index) {
                     context.demand(images[index[0]] >= 0 && images.index(index[0]) < context.shape(0).dim(0));
                     return Sample{images.index(index[0]), source(index, 1), source(index, 2)};
                 });
}

/// Where a fill mode takes a coordinate that lies outside an axis.
float movedInside(float place, float last, std::string_view mode)
{
    const float size = last + 1;
    if (mode == "REFLECT") {
        place -= 2 * size * std::floor(place / (2 * size));
        place = place >= size ? (2 * size) - place - 1 : place;
    } else if (mode == "WRAP" && last > 0 && (place < 0 || place > last)) {
        place += size * (place < 0 ? std::trunc(-place / last) + 1 : -std::trunc(place / last));
    }
    return mode == "CONSTANT" ? place : std::clamp(place, 0.0F, last);
}

void foldProjection(OpContext& context)
{
    const Elements transforms(context, 1);
    context.demand(isFloat(context.outputType(0)) && context.shape(1).dim(-1) == 8);
    const std::string_view mode = context.stringAttr("fill_mode");
    foldSampling(
        context, context.stringAttr("interpolation") == "BILINEAR", Elements(context, 3)[0], [&](const Dims& index) {
            const auto entry = [&](int nth) {
                return nth < 8 ? static_cast<float>(transforms[(transforms.size() > 8 ? 8 * index[0] : 0) + nth]) : 1;
            };
            const auto row = [&](int first) {
                return (entry(first) * static_cast<float>(index[2])) +
                       (entry(first + 1) * static_cast<float>(index[1])) + entry(first + 2);
            };
            const auto source = [&](int first, int axis) {
                return row(6) == 0 ? NAN : movedInside(row(first) / row(6), lastPixelOf(context.shape(0), axis), mode);
            };
            return Sample{index[0], source(3, 1), source(0, 2)};
        });
}

/// By the positions of the scores, and of the first of the four coordinates of their boxes.
struct Candidate {
    Dim score = 0;
    Dim box = 0;
};

float overlapOf(const Elements& boxes, Dim one, Dim other)
{
    std::array<float, 3> areas{1, 1, 1};
    for (int axis = 0; axis < 2; ++axis) {
        const auto sideOf = [&](Dim box) -> std::pair<float, float> {
            return std::minmax({static_cast<float>(boxes[box + axis]), static_cast<float>(boxes[box + axis + 2])});
        };
        const auto [start, end] = sideOf(one);
        const auto [otherStart, otherEnd] = sideOf(other);
        areas[0] *= end - start;
        areas[1] *= otherEnd - otherStart;
        areas[2] *= std::max(std::min(end, otherEnd) - std::max(start, otherStart), 0.0F);
    }
    return areas[0] > 0 && areas[1] > 0 ? areas[2] / (areas[0] + areas[1] - areas[2]) : 0;
}

/// The inputs are the boxes, the scores and the most to keep, and then the limits of overlap and of score.
std::vector<Candidate> suppress(const OpContext& context, std::vector<Candidate> candidates)
{
    const Elements boxes(context, 0);
    const Elements scores(context, 1);
    const auto limit = [&](const char* name, double otherwise) {
        return context.slotOf(name) < context.inputCount() ? Elements(context, context.slotOf(name))[0] : otherwise;
    };
    const double mostOverlap = limit("iou_threshold", context.realAttr("iou_threshold"));
    const double leastScore = limit("score_threshold", std::numeric_limits<float>::lowest());
    context.demand(limit("soft_nms_sigma", 0) == 0);
    std::erase_if(candidates, [&](const Candidate& candidate) { return !(scores[candidate.score] > leastScore); });
    std::ranges::stable_sort(candidates, std::greater(),
                             [&](const Candidate& candidate) { return scores[candidate.score]; });
    std::vector<Candidate> kept;
    for (const Candidate& candidate : candidates) {
        throwIfStopped();
        if (std::ssize(kept) >= context.integer(2).value_or(0))
            break;
        const auto hides = [&](const Candidate& better) {
            return overlapOf(boxes, candidate.box, better.box) > mostOverlap;
        };
        if (std::ranges::none_of(kept, hides))
            kept.push_back(candidate);
    }
    return kept;
}

void foldSuppression(OpContext& context)
{
    const auto all = mapped(indexRange(0, context.shape(1).dim(0)), [](Dim box) { return Candidate{box, 4 * box}; });
    const Dims kept = mapped(suppress(context, all), &Candidate::score);
    const Shape selected =
        context.boolAttr("pad_to_max_output_size") ? context.outputShape() : Shape::of({std::ssize(kept)});
    context.setShape(0, selected);
    Results indices(context);
    for (Dim nth = 0; nth < std::ssize(kept); ++nth)
        indices.setWhole(nth, kept[nth]);
    if (context.outputCount() > 1)
        Results(context, context.outputCount() - 1).setWhole(0, std::ssize(kept));
    if (context.outputCount() > 2) {
        context.setShape(1, selected);
        Results scores(context, 1);
        for (Dim nth = 0; nth < std::ssize(kept); ++nth)
            scores.copy(nth, Elements(context, 1), kept[nth]);
    }
}

void foldCombinedSuppression(OpContext& context)
{
    const Shape& shape = context.shape(1);
    const Dim classes = shape.dim(2);
    const bool sharesBoxes = context.shape(0).dim(2) == 1;
    context.demand(context.shape(0) == Shape::of({shape.dim(0), shape.dim(1), sharesBoxes ? 1 : classes, 4}) &&
                   shape.elementCount() > 0);
    const Elements boxes(context, 0);
    const Elements scores(context, 1);
    std::array<Results, 4> outputs{{{context, 0}, {context, 1}, {context, 2}, {context, 3}}};
    const Dim room = context.outputShape().dim(1);
    for (Dim image = 0; image < shape.dim(0); ++image) {
        std::vector<Candidate> kept;
        for (Dim label = 0; label < classes; ++label) {
            std::vector<Candidate> all;
            for (const Dim score : indexRange((image * shape.dim(1) * classes) + label, shape.dim(1), classes))
                all.push_back({score, 4 * (sharesBoxes ? score / classes : score)});
            append(kept, suppress(context, std::move(all)));
        }
        std::ranges::stable_sort(kept, std::greater(),
                                 [&](const Candidate& candidate) { return scores[candidate.score]; });
        kept.resize(std::min(std::ssize(kept), room));
        outputs[3].setWhole(image, std::ssize(kept));
        for (Dim nth = 0, at = image * room; nth < std::ssize(kept); ++nth, ++at) {
            for (int corner = 0; corner < 4; ++corner) {
                const double place = boxes[kept[nth].box + corner];
                outputs[0].set((4 * at) + corner, context.boolAttr("clip_boxes") ? std::clamp(place, 0.0, 1.0) : place);
            }
            outputs[1].copy(at, scores, kept[nth].score);
            outputs[2].setWhole(at, kept[nth].score % classes);
        }
    }
}

} // namespace

void addImageOps(OpTable& ops)
{
    using enum OpKind;
    const OpRule resize = pattern("[b,?,?,c] [2] -> [b,h,w,c] []*; hw=#1");
    ops.add("ResizeBilinear", resize, Resize | Inexact, Family::Reshaping, folds(foldResize));
    ops.add("ResizeNearestNeighbor", resize, Resize, Family::Reshaping, folds(foldResize));
    ops.add("ResizeArea ResizeBicubic", resize, Resize, Family::Reshaping);
    ops.add("QuantizedResizeBilinear ResizeNearestNeighborGrad", resize, Family::Reshaping);
    ops.add("ScaleAndTranslate ExtractGlimpse ExtractGlimpseV2", resize);
    const OpRule project = pattern("[b,?,?,c] _ [2] -> [b,h,w,c]; hw=#2");
    ops.add("ImageProjectiveTransformV2", project);
    ops.add("ImageProjectiveTransformV3", project, folds(foldProjection));
    ops.add("ResizeBilinearGrad ResizeBicubicGrad", "_ [S] -> [S]", Family::Reshaping);
    ops.add("CropAndResize", "[?,?,?,c] [n,4] [n] [2] -> [n,h,w,c]; hw=#3", Inexact, Family::Reshaping,
            folds(foldCropAndResize));
    ops.add("CropAndResizeGradBoxes", "_ _ [S] -> [S]", Family::Reshaping);
    ops.add("CropAndResizeGradImage", Family::Reshaping, [](OpContext& context) {
        context.setShape(0, OpContext::same(context.valuesAsShape(3), Shape::ofRank(4)));
    });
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
            nonMaxSuppression, Suppression, folds(foldSuppression));
    ops.add("DetectionOutput", [](OpContext& context) {
        context.setShape(
            0, Shape::of({1, 1, multiplyDims(context.shape(0).dim(0), context.intAttr("keep_top_k", -1)), 7}));
    });
    ops.add("TFLite_Detection_PostProcess", [](OpContext& context) {
        const Dim rows =
            multiplyDims(context.intAttr("max_detections", -1), context.intAttr("max_classes_per_detection", -1));
        context.setAllShapes(Shape::of({1, rows}));
        context.setShape(0, Shape::of({1, rows, 4}));
        context.setShape(3, Shape::of({1}));
    });
    ops.add("NonMaxSuppressionWithOverlaps", "[n,n] [n] []* -> [?]", Suppression);
    ops.add("CombinedNonMaxSuppression", combinedNonMaxSuppression, Suppression, folds(foldCombinedSuppression));
}

} // namespace gm
