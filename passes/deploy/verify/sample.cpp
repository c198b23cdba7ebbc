#include "deploy/verify/sample.h"

#include "deploy/verify/feeds.h"

#include <cmath>

namespace gm {
namespace {

struct SampledRun {
    std::size_t run = 0;
    std::vector<Sample::Output> outputs;
    /// Less is better: outputs that no tolerance covers, those that show nothing, and those beyond the tolerance.
    std::array<int, 3> flaws{};
};

/// A few steps of the precision. The tolerance of a lossy one is about many samples, and too wide for one.
double leastShareOf(const VerifyOptions& options)
{
    constexpr double kOfFp16 = 2e-3;
    constexpr double kOfInt8 = 1e-2;
    if (!options.conversion.isLossy())
        return options.tolerance;
    return options.conversion.precision == Precision::Fp16 ? kOfFp16 : kOfInt8;
}

SampledRun sampleOfRun(const ComparedRun& compared, const Reference* reference, std::size_t run)
{
    using enum Agreement::Kind;
    // Another processor rounds otherwise than the one that the difference was seen on.
    constexpr double kMargin = 2;
    SampledRun sampled{run};
    for (std::size_t nth = 0; nth < compared.verification.outputs.size(); ++nth) {
        const Verification::Output& judged = compared.verification.outputs[nth];
        const Tensor& own = compared.result.outputs[run][nth];
        const bool hasCounterpart = reference != nullptr && reference->pairing.counterparts[nth].exists();
        const Tensor wanted =
            hasCounterpart ? reference->pairing.atBatchOfModel(reference->expected[run][nth], own.shape).value_or(own)
                           : own;
        if (wanted.dtype == DType::Unknown)
            continue;
        const Agreement agreement =
            compareOutput(convertedTo(own, wanted.dtype).value_or(own), wanted,
                          {leastShareOf(compared.options), largestMagnitudeOf(wanted) > 0 ? 0. : 1});
        const Agreement::Kind verdict = judged.agreement.kind;
        const bool isRandom = hasCounterpart && reference->influences[nth].noise && verdict == Unknown;
        const bool isCovered = std::isfinite(agreement.error);
        const bool isExcused = verdict == Agrees ? !isCovered : verdict == Unknown && agreement.kind == Differs;
        const double seen = verdict == Agrees && isCovered ? kMargin * agreement.error : 0;
        sampled.outputs.push_back({judged.name, wanted, std::max(leastShareOf(compared.options), seen), agreement.unit,
                                   !isRandom && !isExcused});
        if (isRandom)
            continue;
        sampled.flaws[0] += isCovered ? 0 : 1;
        sampled.flaws[1] += agreement.kind == Unknown ? 1 : 0;
        sampled.flaws[2] += agreement.differing.empty() || compared.options.conversion.isLossy() ? 0 : 1;
    }
    return sampled;
}

std::shared_ptr<const Sample> bestSample(const ComparedRun& run, const Reference* reference)
{
    SampledRun best = sampleOfRun(run, reference, 0);
    const std::size_t runs = reference == nullptr || reference->pairing.isStateful ? 1 : reference->sets.size();
    for (std::size_t next = 1; next < runs && best.flaws != SampledRun().flaws; ++next) {
        if (run.result.outputs[next].empty() || reference->sets[next].isTraining)
            continue;
        if (SampledRun other = sampleOfRun(run, reference, next); other.flaws < best.flaws)
            best = std::move(other);
    }
    return std::make_shared<const Sample>(
        Sample{.inputs = run.request.feeds[best.run],
               .outputs = std::move(best.outputs),
               .channelsFirst = run.request.channelsFirst,
               .isOfOriginal = reference != nullptr && run.verification.reference == Verification::Reference::Original,
               .runtimeOfOriginal = reference != nullptr ? reference->launch.runtime : ""});
}

} // namespace

std::shared_ptr<const Sample> takeSample(const ComparedRun& run, const Reference* reference)
{
    constexpr std::size_t kMostRuns = 4;
    if (!run.result.hasRun())
        return nullptr;
    if (reference == nullptr || run.options.conversion.calibration.empty())
        return bestSample(run, reference);
    // The model has run on the calibration samples, and the original has not.
    Reference calibrated = *reference;
    calibrated.sets.assign(std::min(kMostRuns, run.request.feeds.size()), reference->sets.front());
    for (std::size_t nth = 0; nth < calibrated.sets.size(); ++nth) {
        for (const auto& [name, value] : run.request.feeds[nth]) {
            if (const int place = indexOf(calibrated.pairing.inputs, name, &PairedInput::name); place >= 0)
                calibrated.sets[nth].values[place] = value;
        }
    }
    calibrated.expected = calibrated.run(calibrated.sets).outputs;
    const bool hasRun = std::ranges::none_of(calibrated.expected, &std::vector<Tensor>::empty);
    return bestSample(run, hasRun ? &calibrated : nullptr);
}

} // namespace gm
