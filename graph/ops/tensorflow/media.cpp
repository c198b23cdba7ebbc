// Audio, spectra and strings.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

#include <bit>
#include <complex>
#include <numbers>

namespace gm {
namespace {

void spectrogram(OpContext& context)
{
    const Shape audio = context.withRank(0, 2);
    const Dim window = context.intAttr("window_size");
    const Dim stride = context.intAttr("stride");
    if (window <= 1 || window > INT32_MAX || stride <= 0)
        conflict("has a window of {} and a stride of {}", window, stride);
    Dim frames = std::min<Dim>(audio.dim(0), 0);
    if (audio.dim(0) >= window)
        frames = 1 + ((audio.dim(0) - window) / stride);
    const auto bins = static_cast<Dim>(1 + (std::bit_ceil(static_cast<std::uint64_t>(window)) / 2));
    context.setShape(0, Shape::of({audio.dim(1), frames, bins}));
}

void realFourier(OpContext& context)
{
    const int axes = context.op().ends_with('D') ? context.op()[context.op().size() - 2] - '0' : 1;
    const Shape input = context.withRankAtLeast(0, axes);
    context.withShape(1, Shape::of({axes}));
    Shape lengths = OpContext::same(context.valuesAsShape(1), Shape::ofRank(axes));
    if (context.op().starts_with('R') && lengths.dim(-1) > 0)
        lengths = lengths.withDim(-1, (lengths.dim(-1) / 2) + 1);
    context.setShape(0, concatenate(input.slice(0, -axes), lengths));
}

void joinStrings(OpContext& context)
{
    std::optional<Shape> shape;
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        if (context.shape(slot).rank() != 0)
            shape = context.withShape(slot, shape.value_or(Shape()));
    }
    context.setShape(0, shape.value_or(Shape::scalar()));
}

/// One frequency of a transform of that length, term by term.
std::complex<double> fourierSum(Dim terms, Dim frequency, Dim length,
                                const std::function<std::complex<double>(Dim)>& term)
{
    std::complex<double> sum;
    for (Dim nth = 0; nth < terms; ++nth)
        sum += term(nth) * std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(nth * frequency % length) /
                                               static_cast<double>(length));
    return sum;
}

void foldRealFourier(OpContext& context)
{
    const bool isInverse = context.op() == "IRFFT";
    const Dim length = context.integer(1).value_or(0);
    const Dim terms = isInverse ? (length / 2) + 1 : length;
    const Dim given = context.shape(0).dim(-1);
    const Dim wanted = context.outputShape().dim(-1);
    context.demand(length > 0 && given >= terms);
    context.demandWork(context.outputShape(), 4 * terms);
    const Elements signal(context, 0);
    Results results(context);
    for (Dim at = 0; at < context.outputShape().elementCount(); ++at) {
        const Dim first = at / wanted * given;
        const auto term = [&](Dim nth) {
            if (!isInverse)
                return std::complex(signal[first + nth]);
            // Each frequency but the first and the middle one stands for its mirror image too.
            const double share = (nth == 0 || 2 * nth == length ? 1 : 2) / static_cast<double>(length);
            return std::complex(signal[2 * (first + nth)], -signal[(2 * (first + nth)) + 1]) * share;
        };
        const std::complex<double> sum = fourierSum(terms, at % wanted, length, term);
        results.set(isInverse ? at : 2 * at, sum.real());
        if (!isInverse)
            results.set((2 * at) + 1, sum.imag());
    }
}

void foldSpectrogram(OpContext& context)
{
    const Dim window = context.intAttr("window_size");
    context.demandWork(context.outputShape(), 8 * window);
    const Elements audio(context, 0);
    Results results(context);
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& index) {
        const auto tapered = [&](Dim nth) {
            const double hann =
                std::pow(std::sin(std::numbers::pi * static_cast<double>(nth) / static_cast<double>(window)), 2);
            return hann * audio[positionIn(context.shape(0),
                                           std::array{(index[1] * context.intAttr("stride")) + nth, index[0]})];
        };
        const std::complex<double> sum = fourierSum(window, index[2], 2 * (context.outputShape().dim(2) - 1), tapered);
        results.set(at, context.boolAttr("magnitude_squared") ? std::norm(sum) : std::abs(sum));
    });
}

void foldMfcc(OpContext& context)
{
    const auto mel = [](double hertz) { return 1127 * std::log1p(hertz / 700); };
    const Dim bins = context.shape(0).dim(2);
    const auto bands = static_cast<double>(context.intAttr("filterbank_channel_count"));
    const double lowest = context.realAttr("lower_frequency_limit");
    const double highest = context.realAttr("upper_frequency_limit");
    const double perBin = Elements(context, 1)[0] / 2 / static_cast<double>(bins - 1);
    const double spacing = (mel(highest) - mel(lowest)) / (bands + 1);
    const Dim lastBin = toInteger(highest / perBin);
    context.demand(perBin > 0 && lowest >= 0 && spacing > 0 && lastBin < bins &&
                   context.outputShape().dim(2) <= toInteger(bands));
    context.demandWork(context.outputShape(), multiplyDims(4 * bins, toInteger(bands)));
    const Elements powers(context, 0);
    Results results(context);
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& index) {
        double sum = 0;
        for (Dim band = 0; band < toInteger(bands); ++band) {
            double energy = 0;
            for (Dim bin = toInteger(1.5 + (lowest / perBin)); bin <= lastBin; ++bin) {
                const double place = (mel(static_cast<double>(bin) * perBin) - mel(lowest)) / spacing;
                energy += std::max(1 - std::abs(place - static_cast<double>(band + 1)), 0.0) *
                          std::sqrt(powers[positionIn(context.shape(0), std::array{index[0], index[1], bin})]);
            }
            sum += std::log(std::max(energy, 1e-12)) *
                   std::cos(std::numbers::pi / bands * static_cast<double>(index[2] * ((2 * band) + 1)) / 2);
        }
        results.set(at, sum * std::sqrt(2 / bands));
    });
}

} // namespace

void addMediaOps(OpTable& ops)
{
    ops.add("DecodeWav", "[] -> [n,c] []; n=desired_samples c=desired_channels");
    ops.add("EncodeWav", "[?,?] [] -> []");
    ops.add("AudioSpectrogram", spectrogram, folds(foldSpectrogram));
    ops.add("Mfcc", "[c,t,?] [] -> [c,t,n]; n=dct_coefficient_count", OpKind::Inexact, folds(foldMfcc));
    ops.add("FFT IFFT", "[S,a] -> [S,a]", OpKind::Inexact);
    ops.add("FFT2D IFFT2D", "[S,a,b] -> [S,a,b]", OpKind::Inexact);
    ops.add("FFT3D IFFT3D", "[S,a,b,c] -> [S,a,b,c]", OpKind::Inexact);
    ops.add("RFFT IRFFT", realFourier, OpKind::Inexact, folds(foldRealFourier));
    ops.add("RFFT2D RFFT3D IRFFT2D IRFFT3D", realFourier, OpKind::Inexact);

    ops.add("AsString StringToNumber StringToHashBucket StringToHashBucketFast StringToHashBucketStrong "
            "StringLength StringLower StringUpper StringStrip StaticRegexReplace StaticRegexFullMatch "
            "EncodeBase64 DecodeBase64 DecodeCompressed DecodeJSONExample UnicodeScript UnicodeTranscode",
            "[S] -> [S]");
    ops.add("RegexReplace RegexFullMatch", "[S] []* -> [S]");
    ops.add("StringJoin", joinStrings);
    ops.add("StringFormat", "-> []");
    ops.add("StringSplit StringSplitV2", [](OpContext& context) {
        context.withRank(1, 0);
        setSparseOutputs(context, 0, 1, 2);
        context.setSizes(2, Shape::of({context.withRank(0, 1).dim(0), kUnknownDim}));
    });
    ops.add("Substr", [](OpContext& context) { context.setShape(0, broadcast(context.shape(0), context.shape(1))); });
    ops.add("UnicodeDecode UnicodeDecodeWithOffsets UnicodeEncode", "-> [?]*");
    ops.add("DecodeRaw DecodePaddedRaw", "[S] -> [S,?]");
}

} // namespace gm
