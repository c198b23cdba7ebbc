#include "deploy/verify/reference.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/coverage.h"

#include <algorithm>

namespace gm {
namespace {

Influences influencesOfInputs(const Pairing& pairing)
{
    std::map<Port, Influence> sources;
    for (const PairedInput& input : pairing.inputs) {
        if (input.original.exists() && !input.inferenceValue && (input.own.exists() || !input.fixed))
            sources[input.original] = {.input = true,
                                       .shape = input.shape.rank() > 1 && !input.shape.slice(1).isFullyKnown()};
    }
    return {*pairing.flow, sources};
}

/// Drops the sets that the original refuses. Returns the first result, which says why.
RunResult keepWhatRuns(Reference& reference)
{
    RunResult first = reference.run(reference.sets);
    reference.expected = std::move(first.outputs);
    while (std::ranges::any_of(reference.expected, &std::vector<Tensor>::empty)) {
        std::vector<InputSet> taken;
        for (std::size_t run = 0; run < reference.sets.size(); ++run) {
            if (!reference.expected[run].empty())
                taken.push_back(std::move(reference.sets[run]));
        }
        reference.sets = std::move(taken);
        std::erase_if(reference.expected, [](const std::vector<Tensor>& values) { return values.empty(); });
        // A run that failed may have changed the state.
        if (reference.pairing.isStateful && !reference.sets.empty())
            reference.expected = reference.run(reference.sets).outputs;
    }
    return first;
}

/// Adds inputs for branches that are not reached, and a repeat of each where that can show noise.
void completeInputs(Reference& reference, SizeGuess guess, const ReferenceRequest& request)
{
    const Pairing& pairing = reference.pairing;
    const Influences influences = influencesOfInputs(pairing);
    for (const Port& port : pairing.counterparts) {
        Influence& influence = reference.influences.emplace_back(influences.on({kMainGraph, port}));
        influence.noise = influence.noise || (influence.seededNoise && request.isForOtherConsumer);
    }
    const std::size_t count = reference.sets.size();
    std::vector<InputSet> added = coverBranches(reference, influences, [&] {
        return request.pairing.given.empty() ? extraInputSets(pairing, guess) : std::vector<InputSet>();
    });
    if (const auto lost = findLostClamps(*pairing.flow, influences, pairing.ownFlow); !lost.empty()) {
        // The second set has both signs.
        append(added, farInputSets(pairing, reference.sets[std::min<std::size_t>(count - 1, 1)]));
        reference.gaps.push_back(fmt::format(
            "The model lacks a clamp of the original, which inputs may not have reached: {}.", joinFirst(lost)));
    }
    reference.sets.insert(std::ranges::find_if(reference.sets, &InputSet::isTraining), added.begin(), added.end());
    if (std::ranges::any_of(reference.influences, &Influence::noise)) {
        std::vector<InputSet> twice;
        for (const InputSet& set : reference.sets)
            twice.insert(twice.end(), 2, set);
        reference.sets = std::move(twice);
    }
    if (reference.sets.size() != count)
        keepWhatRuns(reference);
}

} // namespace

RunRequest Reference::requestFor(const std::vector<InputSet>& inputs) const
{
    const auto feedsOf = [&](const InputSet& set) { return pairing.feedsOfOriginal(set.values); };
    return {.feeds = mapped(inputs, feedsOf), .outputs = pairing.fetched, .continuesAfterFailure = true};
}

RunResult Reference::run(const std::vector<InputSet>& inputs, const Analysis* copy, bool isUnfused) const
{
    RunRequest request = requestFor(inputs);
    request.isUnfused = isUnfused;
    RunResult result = runners.run(launch, copy != nullptr ? *copy : pairing.original, request);
    for (std::vector<Tensor>& values : result.outputs) {
        std::map<Port, Tensor> byPort;
        for (std::size_t nth = 0; nth < values.size(); ++nth)
            byPort[pairing.fetched[nth]] = std::move(values[nth]);
        if (!values.empty())
            values = mapped(pairing.counterparts, [&](Port port) { return byPort[port]; });
    }
    return result;
}

Result<Reference> runReference(const Analysis& model, Baseline baseline, const ReferenceRequest& request,
                               Runners& runners)
{
    Result<Pairing> pairing = Pairing::of(model, *baseline.model, request.pairing);
    if (!pairing)
        return failure(pairing);
    const Launch launch = referenceLaunch(model.target(), baseline.model->snapshot().dialect, runners.runtimes());
    Reference reference{std::move(baseline), *std::move(pairing), launch, runners};
    const bool hasOpenSizes = std::ranges::any_of(
        reference.pairing.inputs, [](const PairedInput& input) { return !input.fixed && !input.shape.isFullyKnown(); });
    std::optional<RunResult> refused;
    for (const SizeGuess guess : {SizeGuess::Small, SizeGuess::Large, SizeGuess::LongFirstAxis}) {
        Result<std::vector<InputSet>> sets = usualInputs(reference.pairing, guess);
        if (!sets && !refused)
            return failure(sets);
        if (!sets)
            continue;
        reference.sets = *std::move(sets);
        const RunResult run = keepWhatRuns(reference);
        reference.runtime = run.runtime;
        if (!reference.sets.empty())
            completeInputs(reference, guess, request);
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
