#include "deploy/verify/judge.h"

#include "base/text.h"
#include "deploy/verify/variants.h"
#include "model/statistics.h"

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
        const Statistics range = statisticsOf(reference.expected[run][output]).value_or(Statistics());
        scale = reference.sets[run].isOrdinary ? std::max({scale, -range.lowest, range.highest}) : scale;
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

} // namespace

Judgement Judge::judge(std::size_t output, double tolerance, bool mustVary)
{
    if (isNoisy(output))
        return judgeNoise(output);
    Judgement judgement;
    const Tolerance allowed{tolerance, usualScaleOf(m_reference, output)};
    std::map<std::size_t, Agreement> runs = compareRuns(output, allowed, judgement);
    if (mustVary && m_reference.influences[output].input && !hasVaried(output, runs))
        judgement.doubt = "was the same for all inputs, although it depends on them";
    const std::size_t excused = dropRounding(output, runs, allowed);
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
        judgement.allowances.push_back(fmt::format("in {}, rounding alone moves it by more", counted(excused, "run")));
    return judgement;
}

std::map<std::size_t, Agreement> Judge::compareRuns(std::size_t output, const Tolerance& tolerance,
                                                    Judgement& judgement)
{
    // One repeat could not show that there is no noise.
    const bool skipsTraining = m_reference.influences[output].noise && m_reference.sets.back().isTraining;
    if (skipsTraining)
        judgeTraining(output, tolerance, judgement);
    std::map<std::size_t, Agreement> runs;
    bool isUnfused = false;
    for (std::size_t run = 0; run < m_values.size(); ++run) {
        const Tensor& expected = m_reference.expected[run][output];
        // Later inputs may lie outside of what the model is for.
        if (m_values[run].empty() || (skipsTraining && m_reference.sets[run].isTraining) ||
            (run > 0 && holdsNaN(expected)))
            continue;
        runs[run] = compare(m_values[run][output], expected, tolerance, output, run);
        isUnfused = (differs(runs[run]) && agreesUnfused(output, run, tolerance, runs[run])) || isUnfused;
    }
    if (isUnfused)
        judgement.allowances.emplace_back(
            "that is with TensorFlow's fusion and rewriting of ops switched off, which move it by more");
    return runs;
}

Agreement Judge::compare(const Tensor& value, const Tensor& expected, Tolerance tolerance, std::size_t output,
                         std::size_t run) const
{
    tolerance.skipsInfinities = !m_reference.sets[run].isOrdinary;
    const Tensor moved = m_reference.pairing.inLayoutOfOriginal(value);
    const std::optional<Tensor> wanted = m_reference.pairing.atBatchOfModel(expected, moved.shape);
    if (!wanted && m_reference.influences[output].input)
        return {Agreement::Kind::Unknown, std::nullopt,
                fmt::format("its shape does not follow the batch: it is {}, and was {}", toString(moved.shape),
                            toString(expected.shape))};
    return compareOutput(moved, wanted.value_or(expected), tolerance);
}

bool Judge::variesOnRepeat(const Values& values, std::size_t output) const
{
    for (std::size_t run = 1; run < values.size(); ++run) {
        const InputSet& set = m_reference.sets[run];
        if (!set.isTraining && !values[run].empty() && !values[run - 1].empty() &&
            set.values == m_reference.sets[run - 1].values && values[run][output] != values[run - 1][output])
            return true;
    }
    return false;
}

bool Judge::isNoisy(std::size_t output)
{
    const Influence& influence = m_reference.influences[output];
    if (!influence.noise || !variesOnRepeat(m_reference.expected, output))
        return false;
    if (!m_reference.pairing.isStateful() || influence.seededNoise)
        return true;
    // A state varies too, but in the same way after each start.
    if (m_afterRestart.empty())
        m_afterRestart = m_reference.runAgain(m_runners, m_reference.sets);
    for (std::size_t run = 0; run < m_afterRestart.size(); ++run) {
        if (!m_reference.sets[run].isTraining && !m_afterRestart[run].empty() &&
            m_afterRestart[run][output] != m_reference.expected[run][output])
            return true;
    }
    return false;
}

void Judge::judgeTraining(std::size_t output, const Tolerance& tolerance, Judgement& judgement)
{
    constexpr std::size_t kDraws = 8;
    const Pairing& pairing = m_reference.pairing;
    const std::size_t last = m_reference.sets.size() - 1;
    if (m_seededModel.empty()) {
        const std::vector<InputSet> training(kDraws, m_reference.sets[last]);
        m_seededOriginal = m_reference.runAgain(m_runners, training, withSeeds(pairing.original()).get());
        m_seededModel = m_runModel(*withSeeds(pairing.model()), training);
    }
    for (std::size_t draw = 0; draw < kDraws; ++draw) {
        // Another runtime, or another shape of the noise, draws other numbers. So a difference proves nothing.
        if (m_seededModel[draw].empty() || m_seededOriginal[draw].empty() ||
            differs(compare(m_seededModel[draw][output], m_seededOriginal[draw][output], tolerance, output, last))) {
            judgement.doubt = "is random in training, where it differs with the same seeds";
            return;
        }
    }
    judgement.allowances.emplace_back("in training it is random, and agrees with the same seeds");
}

Judgement Judge::judgeNoise(std::size_t output) const
{
    if (std::ranges::any_of(m_values, &std::vector<Tensor>::empty) || variesOnRepeat(m_values, output))
        return {{Agreement::Kind::Unknown, std::nullopt, "it is random, in both"}};
    return {{Agreement::Kind::Differs, HUGE_VAL, "it has lost its noise, and is the same whenever the inputs are"}};
}

/// Some fused kernels of TensorFlow are off themselves by more than the tolerance, and Grappler's rewrites change ties
/// and underflows.
bool Judge::agreesUnfused(std::size_t output, std::size_t run, const Tolerance& tolerance, Agreement& agreement)
{
    if (m_reference.pairing.original().ops().isIr())
        return false;
    if (m_unfusedOriginal.empty())
        m_unfusedOriginal = m_reference.runUnfused(m_runners);
    if (m_unfusedOriginal[run].empty())
        return false;
    Agreement other = compare(m_values[run][output], m_unfusedOriginal[run][output], tolerance, output, run);
    if (other.kind != Agreement::Kind::Agrees)
        return false;
    agreement = std::move(other);
    return true;
}

Agreement Judge::ownRoundingOf(std::size_t output, std::size_t run, const Tolerance& tolerance)
{
    constexpr unsigned kJitters = 3;
    const Pairing& pairing = m_reference.pairing;
    for (unsigned nth = m_jitteredOriginals.size(); nth < kJitters; ++nth)
        m_jitteredOriginals.push_back(m_reference.runAgain(m_runners,
                                                           jittered(pairing, m_reference.sets, Jitter::Rounding, nth),
                                                           withOtherRounding(pairing.original(), nth).get()));
    Agreement worst;
    for (const Values& moved : m_jitteredOriginals) {
        if (moved[run].empty())
            continue;
        Agreement next = compareOutput(moved[run][output], m_reference.expected[run][output], tolerance);
        if (std::pair(next.error, next.differing.size()) > std::pair(worst.error, worst.differing.size()))
            worst = std::move(next);
    }
    return worst;
}

/// Rounding has broken a near tie the other way, if the difference is gone a hair's breadth from there.
bool Judge::isNearTie(std::size_t output, std::size_t run, const Agreement& agreement, const Tolerance& tolerance)
{
    const Pairing& pairing = m_reference.pairing;
    if (m_untiedOriginal.empty()) {
        const std::vector<InputSet> sets = jittered(pairing, m_reference.sets, Jitter::Tie, 0);
        m_untiedOriginal = m_reference.runAgain(m_runners, sets);
        m_untiedModel = m_runModel(pairing.model(), sets);
    }
    if (m_untiedOriginal[run].empty() || m_untiedModel[run].empty())
        return false;
    const Agreement beside = compare(m_untiedModel[run][output], m_untiedOriginal[run][output], tolerance, output, run);
    const auto persists = [&](Dim place) { return std::ranges::binary_search(beside.differing, place); };
    return !differs(beside) || (!agreement.differing.empty() && !beside.differing.empty() &&
                                std::ranges::none_of(agreement.differing, persists));
}

/// No small step leads out of a tie among saturated values, but the original's own rounding breaks it in the same
/// places.
bool Judge::isSaturatedTie(std::size_t output, std::size_t run, const Agreement& agreement,
                           const Tolerance& tolerance) const
{
    constexpr Dim kOneStrayIn = 10;
    if (!m_reference.influences[output].saturation || m_reference.sets[run].isOrdinary || agreement.differing.empty())
        return false;
    std::set<Dim> stray(agreement.differing.begin(), agreement.differing.end());
    for (const Values& moved : m_jitteredOriginals) {
        if (moved[run].empty())
            continue;
        for (const Dim place :
             compareOutput(moved[run][output], m_reference.expected[run][output], tolerance).differing)
            stray.erase(place);
    }
    return std::ssize(stray) * kOneStrayIn <= std::ssize(agreement.differing);
}

std::size_t Judge::dropRounding(std::size_t output, std::map<std::size_t, Agreement>& runs, const Tolerance& tolerance)
{
    constexpr std::size_t kMargin = 8;
    constexpr Dim kOneTieIn = 10000;
    const Influence& influence = m_reference.influences[output];
    if (!influence.rounding || differsThroughout(runs, m_reference, output, tolerance.share))
        return 0;
    std::vector<std::size_t> dropped;
    // Ties that the original's own rounding does not show are rare, or else they are a small change after all.
    std::size_t unexplainedTies = 0;
    for (const auto& [run, agreement] : runs) {
        if (!differs(agreement))
            continue;
        const Agreement own = ownRoundingOf(output, run, tolerance);
        if (!std::isfinite(agreement.error) || agreement.error > kMargin * own.error) {
            const bool isAlike = differs(own) && agreement.differing.size() <= kMargin * own.differing.size();
            const Dim elements = m_reference.expected[run][output].shape.elementCount();
            const bool isRare = !agreement.differing.empty() && std::ssize(agreement.differing) * kOneTieIn <= elements;
            unexplainedTies += isAlike || isRare ? 0 : 1;
            if (!influence.step || unexplainedTies > 1 + (runs.size() / 16) ||
                (!isSaturatedTie(output, run, agreement, tolerance) && !isNearTie(output, run, agreement, tolerance)))
                break;
        }
        dropped.push_back(run);
    }
    for (const std::size_t run : dropped)
        runs.erase(run);
    return dropped.size();
}

bool Judge::hasVaried(std::size_t output, const std::map<std::size_t, Agreement>& runs) const
{
    // Only runs with inputs of the same shapes can be held against each other.
    std::map<std::vector<Dims>, const Tensor*> firsts;
    for (const auto& [run, agreement] : runs) {
        std::vector<Dims> shapes;
        for (const std::optional<Tensor>& value : m_reference.sets[run].values)
            shapes.push_back(value ? value->shape.dims() : Dims{kUnknownDim});
        const Tensor& value = m_reference.expected[run][output];
        if (*firsts.try_emplace(shapes, &value).first->second != value)
            return true;
    }
    return false;
}

} // namespace gm
