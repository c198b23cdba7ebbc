#include "deploy/verify/comparison.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/conversion_text.h"
#include "deploy/verify/variants.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

bool differs(const Agreement& agreement)
{
    return agreement.kind == Agreement::Kind::Differs;
}

bool holdsNaN(const Tensor& value)
{
    return isFloat(value.dtype) &&
           std::ranges::any_of(value.numbers(), [](double number) { return std::isnan(number); });
}

double usualScaleOf(const Reference& reference, std::size_t output)
{
    double scale = 0;
    for (std::size_t run = 0; run < reference.sets.size(); ++run) {
        if (reference.sets[run].isOrdinary)
            scale = std::max(scale, largestMagnitudeOf(reference.expected[run][output]));
    }
    return scale;
}

/// A large difference in most runs and in many elements is no accident of rounding.
bool differsThroughout(const std::map<std::size_t, Agreement>& runs, const Reference& reference, std::size_t output,
                       double tolerance)
{
    constexpr Dim kFewInEvery = 100;
    constexpr double kFar = 30;
    const auto isWide = [&](const auto& entry) {
        const Agreement& agreement = entry.second;
        return differs(agreement) && agreement.error > kFar * tolerance &&
               (agreement.differing.empty() || std::ssize(agreement.differing) * kFewInEvery >
                                                   reference.expected[entry.first][output].shape.elementCount());
    };
    return std::ranges::count_if(runs, isWide) * 2 > std::ssize(runs);
}

/// How one output compares with the original's, over all runs.
struct Judgement {
    /// Of the first run that differs, and otherwise of the one that comes closest to that.
    Agreement agreement;
    std::size_t run = 0;
    /// Why agreement proves less than it seems to; the rest of a sentence about the output.
    std::string doubt;
    /// What was allowed for, a clause each.
    std::vector<std::string> allowances;
};

/// Tells a change of meaning from rounding and from noise. Where that is not clear, it runs both models again.
class Judge {
public:
    Judge(const ComparedRun& run, const Reference& reference, RunValues values)
        : m_run(run), m_reference(reference), m_values(std::move(values))
    {
    }

    Judgement judge(std::size_t output, double tolerance)
    {
        m_output = output;
        m_tolerance = {tolerance, usualScaleOf(m_reference, output)};
        if (isNoisy())
            return judgeNoise();
        Judgement judgement;
        std::map<std::size_t, Agreement> runs = compareRuns(judgement);
        // With seeded inputs, an output that stays the same has not been put to the test.
        const bool mustVary = m_run.isSeeded && m_values.size() == m_reference.sets.size();
        if (mustVary && m_reference.influences[output].input && !hasVaried(runs))
            judgement.doubt = "was the same for all inputs, although it depends on them";
        const std::size_t excused = dropRounding(runs);
        std::optional<double> leastCosine;
        bool isTopClassSame = true;
        for (const auto& [run, agreement] : runs) {
            if (differs(agreement))
                return {agreement, run};
            const Agreement& worst = judgement.agreement;
            const bool isKnown = agreement.kind != Agreement::Kind::Unknown;
            if (worst.detail.empty() ||
                (isKnown && (worst.kind == Agreement::Kind::Unknown || agreement.error > worst.error))) {
                judgement.agreement = agreement;
                judgement.run = run;
            }
            if (agreement.cosine && m_reference.sets[run].isOrdinary)
                leastCosine = std::min(leastCosine.value_or(1), *agreement.cosine);
            isTopClassSame = isTopClassSame && agreement.isTopClassSame.value_or(true);
        }
        Agreement& agreement = judgement.agreement;
        if (agreement.detail.empty())
            agreement.detail = "no run gave it a value that rounding leaves alone";
        agreement.cosine = leastCosine ? leastCosine : agreement.cosine;
        if (agreement.isTopClassSame)
            agreement.isTopClassSame = isTopClassSame;
        if (excused > 0)
            judgement.allowances.push_back(
                fmt::format("in {}, rounding alone moves it by more", counted(excused, "run")));
        return judgement;
    }

private:
    RunValues runModel(const Analysis& model, const std::vector<InputSet>& sets) const
    {
        return m_run.runners.run(m_run.verification.launch, model, withFeeds(m_run.request, m_reference.pairing, sets))
            .outputs;
    }

    std::map<std::size_t, Agreement> compareRuns(Judgement& judgement)
    {
        // One repeat could not show that there is no noise.
        const bool skipsTraining = m_reference.influences[m_output].noise && m_reference.sets.back().isTraining;
        if (skipsTraining)
            judgeTraining(judgement);
        std::map<std::size_t, Agreement> runs;
        bool isUnfused = false;
        for (std::size_t run = 0; run < m_values.size(); ++run) {
            const Tensor& expected = m_reference.expected[run][m_output];
            // Later inputs may lie outside of what the model is for.
            if (m_values[run].empty() || (skipsTraining && m_reference.sets[run].isTraining) ||
                (run > 0 && holdsNaN(expected)))
                continue;
            runs[run] = compare(m_values[run][m_output], expected, run);
            isUnfused = (differs(runs[run]) && agreesUnfused(run, runs[run])) || isUnfused;
        }
        if (isUnfused)
            judgement.allowances.emplace_back(
                "that is with TensorFlow's fusion and rewriting of ops switched off, which move it by more");
        return runs;
    }

    Agreement compare(const Tensor& value, const Tensor& expected, std::size_t run) const
    {
        const Tolerance allowed{m_tolerance.share, m_tolerance.usualScale, !m_reference.sets[run].isOrdinary};
        Tensor moved = m_reference.pairing.inLayoutOfOriginal(value);
        // Such a consumer gives integers as floats.
        if (m_run.model.target().opLists.contains("as-floats") && !isFloat(expected.dtype))
            moved = convertedTo(moved, expected.dtype).value_or(moved);
        const std::optional<Tensor> wanted = m_reference.pairing.atBatchOfModel(expected, moved.shape);
        if (!wanted && m_reference.influences[m_output].input)
            return {Agreement::Kind::Unknown, std::nullopt,
                    fmt::format("its shape does not follow the batch: it is {}, and was {}", toString(moved.shape),
                                toString(expected.shape))};
        return compareOutput(moved, wanted.value_or(expected), allowed);
    }

    bool variesOnRepeat(const RunValues& values) const
    {
        for (std::size_t run = 1; run < values.size(); ++run) {
            const InputSet& set = m_reference.sets[run];
            if (!set.isTraining && !values[run].empty() && !values[run - 1].empty() &&
                set.values == m_reference.sets[run - 1].values && values[run][m_output] != values[run - 1][m_output])
                return true;
        }
        return false;
    }

    bool isNoisy()
    {
        const Influence& influence = m_reference.influences[m_output];
        if (!influence.noise || !variesOnRepeat(m_reference.expected))
            return false;
        if (!m_reference.pairing.isStateful || influence.seededNoise)
            return true;
        // A state varies too, but in the same way after each start.
        if (m_afterRestart.empty())
            m_afterRestart = m_reference.run(m_reference.sets).outputs;
        for (std::size_t run = 0; run < m_afterRestart.size(); ++run) {
            if (!m_reference.sets[run].isTraining && !m_afterRestart[run].empty() &&
                m_afterRestart[run][m_output] != m_reference.expected[run][m_output])
                return true;
        }
        return false;
    }

    void judgeTraining(Judgement& judgement)
    {
        constexpr std::size_t kDraws = 8;
        const Pairing& pairing = m_reference.pairing;
        const std::size_t last = m_reference.sets.size() - 1;
        if (m_seededModel.empty()) {
            const std::vector<InputSet> training(kDraws, m_reference.sets[last]);
            m_seededOriginal = m_reference.run(training, withSeeds(pairing.original).get()).outputs;
            m_seededModel = runModel(*withSeeds(pairing.model), training);
        }
        for (std::size_t draw = 0; draw < kDraws; ++draw) {
            // Another runtime, or another shape of the noise, draws other numbers. So a difference proves nothing.
            if (m_seededModel[draw].empty() || m_seededOriginal[draw].empty() ||
                differs(compare(m_seededModel[draw][m_output], m_seededOriginal[draw][m_output], last))) {
                judgement.doubt = "is random in training, where it differs with the same seeds";
                return;
            }
        }
        judgement.allowances.emplace_back("in training it is random, and agrees with the same seeds");
    }

    Judgement judgeNoise() const
    {
        if (std::ranges::any_of(m_values, &std::vector<Tensor>::empty) || variesOnRepeat(m_values))
            return {{Agreement::Kind::Unknown, std::nullopt, "it is random, in both"}};
        return {{Agreement::Kind::Differs, HUGE_VAL, "it has lost its noise, and is the same whenever the inputs are"}};
    }

    /// Some fused kernels of TensorFlow are off themselves by more than the tolerance, and Grappler's rewrites change
    /// ties and underflows.
    bool agreesUnfused(std::size_t run, Agreement& agreement)
    {
        if (m_reference.pairing.original.ops().isIr())
            return false;
        if (m_unfusedOriginal.empty())
            m_unfusedOriginal = m_reference.run(m_reference.sets, nullptr, true).outputs;
        if (m_unfusedOriginal[run].empty())
            return false;
        Agreement other = compare(m_values[run][m_output], m_unfusedOriginal[run][m_output], run);
        if (other.kind != Agreement::Kind::Agrees)
            return false;
        agreement = std::move(other);
        return true;
    }

    /// How far the original is from itself, for each way in which it is made to round otherwise.
    std::vector<Agreement> ownRoundingsOf(std::size_t run)
    {
        constexpr unsigned kJitters = 3;
        const Pairing& pairing = m_reference.pairing;
        for (unsigned nth = m_jitteredOriginals.size(); nth < kJitters; ++nth) {
            const std::vector<InputSet> sets = jittered(pairing, m_reference.sets, Jitter::Rounding, nth);
            m_jitteredOriginals.push_back(
                m_reference.run(sets, withOtherRounding(pairing.original, nth).get()).outputs);
        }
        std::vector<Agreement> agreements;
        for (const RunValues& moved : m_jitteredOriginals) {
            if (!moved[run].empty())
                agreements.push_back(
                    compareOutput(moved[run][m_output], m_reference.expected[run][m_output], m_tolerance));
        }
        return agreements;
    }

    /// Rounding has broken a near tie the other way, if the difference is gone a hair's breadth from there.
    bool isNearTie(std::size_t run, const Agreement& agreement)
    {
        const Pairing& pairing = m_reference.pairing;
        if (m_untiedOriginal.empty()) {
            const std::vector<InputSet> sets = jittered(pairing, m_reference.sets, Jitter::Tie, 0);
            m_untiedOriginal = m_reference.run(sets).outputs;
            m_untiedModel = runModel(pairing.model, sets);
        }
        if (m_untiedOriginal[run].empty() || m_untiedModel[run].empty())
            return false;
        const Agreement beside = compare(m_untiedModel[run][m_output], m_untiedOriginal[run][m_output], run);
        const auto persists = [&](Dim place) { return std::ranges::binary_search(beside.differing, place); };
        return !differs(beside) || (!agreement.differing.empty() && !beside.differing.empty() &&
                                    std::ranges::none_of(agreement.differing, persists));
    }

    /// No small step leads out of a tie among saturated values, but the original's own rounding breaks it in the same
    /// places.
    bool isSaturatedTie(std::size_t run, const Agreement& agreement, const std::vector<Agreement>& roundings) const
    {
        constexpr Dim kOneStrayIn = 10;
        if (!m_reference.influences[m_output].saturation || m_reference.sets[run].isOrdinary ||
            agreement.differing.empty())
            return false;
        std::set<Dim> stray(agreement.differing.begin(), agreement.differing.end());
        for (const Agreement& own : roundings) {
            for (const Dim place : own.differing)
                stray.erase(place);
        }
        return std::ssize(stray) * kOneStrayIn <= std::ssize(agreement.differing);
    }

    /// Takes out the runs that differ by rounding alone, up to the first that does not. Returns how many.
    std::size_t dropRounding(std::map<std::size_t, Agreement>& runs)
    {
        constexpr std::size_t kMargin = 8;
        constexpr Dim kOneTieIn = 10000;
        const Influence& influence = m_reference.influences[m_output];
        if (!influence.rounding || differsThroughout(runs, m_reference, m_output, m_tolerance.share))
            return 0;
        std::vector<std::size_t> dropped;
        // Ties that the original's own rounding does not show are rare, or else they are a small change after all.
        std::size_t unexplainedTies = 0;
        for (const auto& [run, agreement] : runs) {
            if (!differs(agreement))
                continue;
            const std::vector<Agreement> roundings = ownRoundingsOf(run);
            const auto sizeOf = [](const Agreement& one) { return std::pair(one.error, one.differing.size()); };
            const Agreement own = roundings.empty() ? Agreement() : std::ranges::max(roundings, {}, sizeOf);
            if (!std::isfinite(agreement.error) || agreement.error > kMargin * own.error) {
                const bool isAlike = differs(own) && agreement.differing.size() <= kMargin * own.differing.size();
                const Dim elements = m_reference.expected[run][m_output].shape.elementCount();
                const bool isRare =
                    !agreement.differing.empty() && std::ssize(agreement.differing) * kOneTieIn <= elements;
                unexplainedTies += isAlike || isRare ? 0 : 1;
                if (!influence.step || unexplainedTies > 1 + (runs.size() / 16) ||
                    (!isSaturatedTie(run, agreement, roundings) && !isNearTie(run, agreement)))
                    break;
            }
            dropped.push_back(run);
        }
        for (const std::size_t run : dropped)
            runs.erase(run);
        return dropped.size();
    }

    bool hasVaried(const std::map<std::size_t, Agreement>& runs) const
    {
        // Only runs with inputs of the same shapes can be held against each other.
        std::map<std::vector<Dims>, const Tensor*> firsts;
        for (const auto& [run, agreement] : runs) {
            std::vector<Dims> shapes;
            for (const std::optional<Tensor>& value : m_reference.sets[run].values)
                shapes.push_back(value ? value->shape.dims() : Dims{kUnknownDim});
            const Tensor& value = m_reference.expected[run][m_output];
            if (*firsts.try_emplace(shapes, &value).first->second != value)
                return true;
        }
        return false;
    }

    const ComparedRun& m_run;
    const Reference& m_reference;
    RunValues m_values;
    /// The one that is being judged.
    std::size_t m_output = 0;
    Tolerance m_tolerance;
    /// These are made on first use.
    RunValues m_afterRestart;
    RunValues m_unfusedOriginal;
    RunValues m_seededOriginal;
    RunValues m_seededModel;
    std::vector<RunValues> m_jitteredOriginals;
    RunValues m_untiedOriginal;
    RunValues m_untiedModel;
};

bool roundsUnlikeOriginal(const ComparedRun& run, const Reference& reference, std::size_t nth)
{
    if (!reference.influences[nth].halfPrecision || run.options.tolerance != kUsualTolerance)
        return false;
    std::map<Port, Influence> inputs;
    for (const PairedInput& input : reference.pairing.inputs) {
        if (input.own.exists())
            inputs[input.own] = {.input = true};
    }
    const Port output = run.request.outputs[nth];
    return run.isInOtherConsumer ||
           !Influences(ValueFlow(run.model, {output}), inputs).on({kMainGraph, output}).halfPrecision;
}

/// Returns the run that differs, if any.
std::size_t judgeOutput(const ComparedRun& run, const Reference& reference, Judge& judge, std::size_t nth)
{
    // For an original that computes in floats of 16 bits, and a model that does not round as it does.
    constexpr double kHalfTolerance = 1e-2;
    Verification& result = run.verification;
    const std::string name = nameForHost(result.outputs[nth].name, run.options.conversion);
    const bool isHalf = roundsUnlikeOriginal(run, reference, nth);
    Judgement judgement = judge.judge(nth, isHalf ? kHalfTolerance : run.options.tolerance);
    const Agreement& agreement = result.outputs[nth].agreement = std::move(judgement.agreement);
    if (differs(agreement)) {
        const std::string when =
            fmt::format(" That is run {}, with {}.", judgement.run + 1, reference.sets[judgement.run].title);
        result.reportFailure(fmt::format("{} DIFFERS from {}: {}.{}", name, run.title, describeAgreement(agreement),
                                         judgement.run == 0 ? "" : when));
    } else if (agreement.kind == Agreement::Kind::Unknown) {
        result.leaveOpen(fmt::format("{} was not compared, since {}.", name, agreement.detail));
    } else {
        if (isHalf)
            judgement.allowances.push_back(
                fmt::format("the tolerance is {:g}, since it is computed in 16 bits", kHalfTolerance));
        judgement.allowances.insert(judgement.allowances.begin(), describeAgreement(agreement));
        result.seen.push_back(fmt::format("{} agrees with {}: {}.", name, run.title, join(judgement.allowances, "; ")));
        if (!judgement.doubt.empty())
            result.leaveOpen(fmt::format("{} {}.", name, judgement.doubt));
    }
    return differs(agreement) ? judgement.run : 0;
}

} // namespace

std::size_t judgeOutputs(const ComparedRun& run, const Reference& reference, RunValues values)
{
    Verification& result = run.verification;
    Judge judge(run, reference, std::move(values));
    std::size_t runThatDiffers = 0;
    for (std::size_t nth = 0; nth < result.outputs.size(); ++nth) {
        if (!reference.pairing.counterparts[nth].exists())
            result.leaveOpen(result.outputs[nth].name + " was not compared, since the original has no such output.");
        else if (result.failure.empty())
            runThatDiffers = judgeOutput(run, reference, judge, nth);
        else
            judgeOutput(run, reference, judge, nth);
    }
    return runThatDiffers;
}

} // namespace gm
