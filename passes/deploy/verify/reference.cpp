#include "deploy/verify/reference.h"

#include "base/text.h"
#include "deploy/verify/coverage.h"
#include "deploy/verify/lost_clamps.h"

#include <algorithm>

namespace gm {
namespace {

std::vector<std::vector<Tensor>> valuesByOutput(const Pairing& pairing, const RunResult& result, std::size_t runs)
{
    std::map<Port, std::size_t> places;
    for (const Port& port : pairing.fetched())
        places.emplace(port, places.size());
    std::vector<std::vector<Tensor>> values(runs);
    for (std::size_t run = 0; run < result.outputs.size(); ++run) {
        if (result.outputs[run].empty())
            continue;
        for (const Port& port : pairing.counterparts())
            values[run].push_back(port.exists() ? result.outputs[run][places.at(port)].second : Tensor());
    }
    return values;
}

Influences influencesOfInputs(const Pairing& pairing)
{
    std::map<Port, Influence> sources;
    for (const PairedInput& input : pairing.inputs()) {
        if (input.original.exists() && !input.inferenceValue && (input.own.exists() || !input.fixed))
            sources[input.original] = {.input = true,
                                       .shape = input.shape.rank() > 1 && !input.shape.slice(1).isFullyKnown()};
    }
    return {pairing.flow(), sources};
}

/// Drops the sets that the original refuses. Returns the first result, which says why.
RunResult keepWhatRuns(Reference& reference, Runners& runners)
{
    RunResult first = runners.run(reference.launch, reference.pairing.original(),
                                  requestForOriginal(reference.pairing, reference.sets));
    reference.expected = valuesByOutput(reference.pairing, first, reference.sets.size());
    while (std::ranges::any_of(reference.expected, &std::vector<Tensor>::empty)) {
        std::vector<InputSet> taken;
        for (std::size_t run = 0; run < reference.sets.size(); ++run) {
            if (!reference.expected[run].empty())
                taken.push_back(std::move(reference.sets[run]));
        }
        reference.sets = std::move(taken);
        std::erase_if(reference.expected, [](const std::vector<Tensor>& values) { return values.empty(); });
        // A run that failed may have changed the state.
        if (reference.pairing.isStateful() && !reference.sets.empty())
            reference.expected = reference.runAgain(runners, reference.sets);
    }
    return first;
}

/// Adds inputs for branches that are not reached, and a repeat of each where that can show noise.
void completeInputs(Reference& reference, SizeGuess guess, const ReferenceRequest& request, Runners& runners)
{
    const Pairing& pairing = reference.pairing;
    const Influences influences = influencesOfInputs(pairing);
    for (const Port& port : pairing.counterparts()) {
        Influence& influence = reference.influences.emplace_back(influences.on({kMainGraph, port}));
        influence.noise = influence.noise || (influence.seededNoise && request.isForOtherConsumer);
    }
    const std::size_t count = reference.sets.size();
    Coverage coverage = coverBranches(
        pairing, influences, reference.sets,
        [&] { return request.pairing.given.empty() ? extraInputSets(pairing, guess) : std::vector<InputSet>(); },
        [&](const Analysis& watched, const RunRequest& runs) { return runners.run(reference.launch, watched, runs); });
    reference.gaps = std::move(coverage.gaps);
    const ValueFlow own(pairing.model(), request.pairing.outputs);
    if (const std::vector<std::string> lost = findLostClamps(pairing.flow(), influences, own); !lost.empty()) {
        // The second set has both signs.
        const InputSet& usual = reference.sets[std::min<std::size_t>(count - 1, 1)];
        std::ranges::move(farInputSets(pairing, usual), std::back_inserter(coverage.added));
        reference.gaps.push_back(fmt::format(
            "The model lacks a clamp of the original, which inputs may not have reached: {}.", joinFirst(lost)));
    }
    reference.sets.insert(std::ranges::find_if(reference.sets, &InputSet::isTraining), coverage.added.begin(),
                          coverage.added.end());
    if (std::ranges::any_of(reference.influences, &Influence::noise)) {
        std::vector<InputSet> twice;
        for (const InputSet& set : reference.sets)
            twice.insert(twice.end(), 2, set);
        reference.sets = std::move(twice);
    }
    if (reference.sets.size() != count)
        keepWhatRuns(reference, runners);
}

} // namespace

std::vector<std::vector<Tensor>> Reference::runAgain(Runners& runners, const std::vector<InputSet>& others,
                                                     const Analysis* copy) const
{
    const RunResult result =
        runners.run(launch, copy != nullptr ? *copy : pairing.original(), requestForOriginal(pairing, others));
    return valuesByOutput(pairing, result, others.size());
}

std::vector<std::vector<Tensor>> Reference::runUnfused(Runners& runners) const
{
    RunRequest request = requestForOriginal(pairing, sets);
    request.isUnfused = true;
    return valuesByOutput(pairing, runners.run(launch, pairing.original(), request), sets.size());
}

Result<Reference> runReference(const Analysis& model, Baseline baseline, const ReferenceRequest& request,
                               Runners& runners)
{
    Result<Pairing> pairing = Pairing::of(model, *baseline.model, request.pairing);
    if (!pairing)
        return failure(pairing);
    const Launch launch = referenceLaunch(model.target(), baseline.model->snapshot().dialect, runners.runtimes());
    Reference reference{std::move(baseline), *std::move(pairing), launch};
    const bool hasOpenSizes = std::ranges::any_of(reference.pairing.inputs(), [](const PairedInput& input) {
        return !input.fixed && !input.shape.isFullyKnown();
    });
    std::optional<RunResult> refused;
    for (const SizeGuess guess : {SizeGuess::Small, SizeGuess::Large, SizeGuess::LongFirstAxis}) {
        Result<std::vector<InputSet>> sets = usualInputs(reference.pairing, guess);
        if (!sets && !refused)
            return failure(sets);
        if (!sets)
            continue;
        reference.sets = *std::move(sets);
        const RunResult run = keepWhatRuns(reference, runners);
        reference.runtime = run.runtime;
        if (!reference.sets.empty())
            completeInputs(reference, guess, request, runners);
        if (!reference.sets.empty())
            return reference;
        refused = refused.value_or(run);
        if (!hasOpenSizes || run.progress < RunResult::Progress::Loaded || run.ending != RunResult::Ending::Refused)
            break;
    }
    const RunResult run = refused.value_or(RunResult());
    if (run.progress == RunResult::Progress::NoRuntime)
        return fail("there is no runtime for it: {}", run.message);
    if (const std::optional<Baseline> repaired = request.mayRepair && run.ending != RunResult::Ending::TimedOut
                                                     ? leastRepairOf(reference.baseline, run.runtime, request.library)
                                                     : std::nullopt) {
        ReferenceRequest again = request;
        again.mayRepair = false;
        if (Result<Reference> second = runReference(model, *repaired, again, runners))
            return second;
    }
    return fail("{} {}", run.runtime, describeFailure(run, runners.runtimes()));
}

} // namespace gm
