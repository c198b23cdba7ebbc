#include "deploy/verify/comparison.h"

#include "analysis/image_layouts.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "base/text.h"
#include "formats/origin.h"
#include "objects/twin_signatures.h"

#include <algorithm>

namespace gm {
namespace {

std::vector<std::string> signaturesButTwins(const Analysis& model)
{
    std::vector<std::string> names = callableSignatures(model.snapshot());
    const std::vector<std::string> twins = names.size() > 1 ? twinSignatures(model) : std::vector<std::string>();
    std::erase_if(names, [&](const std::string& name) { return contains(twins, name); });
    return names;
}

/// The runs that a signature can repeat: they feed all of its inputs that the first does not leave out, and no others.
RunRequest runsForSignatures(const ComparedRun& asked)
{
    const Analysis& model = asked.model;
    const GraphIndex& index = model.main().index;
    std::set<Port> inputs;
    std::set<Port> outputs;
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        std::ranges::transform(signature.inputs, std::inserter(inputs, inputs.end()), &ModelInterface::Entry::port);
        std::ranges::transform(signature.outputs, std::inserter(outputs, outputs.end()), &ModelInterface::Entry::port);
    }
    RunRequest request{.continuesAfterFailure = true};
    request.outputs = filtered(asked.request.outputs, [&](Port port) { return outputs.contains(port); });
    const ValueFlow flow(model, request.outputs);
    const auto needed = std::ranges::count_if(inputs, [&](Port port) { return flow.isNeeded(port.node); });
    for (std::size_t run = 0; run < asked.result.outputs.size(); ++run) {
        const NamedTensors& feeds = asked.request.feeds[run];
        const auto isNamed = [&](const auto& feed) { return inputs.contains(index.findTensor(feed.first)); };
        if (!asked.result.outputs[run].empty() && std::ssize(feeds) >= needed && std::ranges::all_of(feeds, isNamed))
            request.feeds.push_back(feeds);
    }
    return request;
}

void compareLoaders(const ComparedRun& asked, const std::vector<Port>& outputs, const RunValues& session,
                    const RunValues& object)
{
    const Influences influences(ValueFlow(asked.model, outputs), {});
    for (std::size_t run = 0; run < session.size(); ++run) {
        for (std::size_t nth = 0; nth < session[run].size(); ++nth) {
            const Influence influence = influences.on({kMainGraph, outputs[nth]});
            const Agreement agreement = compareOutput(object[run][nth], session[run][nth], {asked.options.tolerance});
            if (agreement.kind == Agreement::Kind::Differs && !influence.noise && !influence.seededNoise)
                return asked.verification.reportFailure(
                    fmt::format("{} DIFFERS between tf.saved_model.load and a session: {}.",
                                tensorName(asked.model.main().index, outputs[nth]), agreement.detail));
        }
    }
    asked.verification.seen.emplace_back("tf.saved_model.load gives the same outputs as a session.");
}

/// A sentence for each signature and output of the original that was not compared. A twin of one that was does not
/// count.
std::vector<std::string> describeUncompared(const Pairing& pairing)
{
    const Analysis& original = pairing.original;
    const std::set<Port> compared(pairing.counterparts.begin(), pairing.counterparts.end());
    const auto missingOf = [&](const std::vector<Port>& outputs) {
        return mapped(filtered(outputs, [&](Port port) { return !compared.contains(port); }),
                      [&](Port port) { return tensorName(original.main().index, port); });
    };
    const std::vector<std::string> names = signaturesButTwins(original);
    const std::vector<std::string> own = callableSignatures(pairing.model.snapshot());
    std::vector<std::string> sentences;
    for (const std::string& name : names) {
        const std::vector<Port> outputs = interfaceOf(original).outputsOf(name);
        const std::vector<std::string> missing = missingOf(outputs);
        const bool isKept = contains(own, name);
        if (isKept && !missing.empty() && interfaceOf(pairing.model).outputsOf(name).size() >= outputs.size())
            sentences.push_back(fmt::format("The signature {} was not run.", name));
        else if (!isKept && (own.empty() ? !missing.empty() && missing.size() == outputs.size() : names.size() > 1))
            sentences.push_back(fmt::format("The original's signature {} is missing.", name));
        else if (!missing.empty())
            sentences.push_back(fmt::format("The model has no output for the original's {}.", joinFirst(missing)));
    }
    if (const std::vector<std::string> missing = missingOf(interfaceOf(original).outputs);
        names.empty() && !missing.empty())
        sentences.push_back(fmt::format("The model has no output for the original's {}.", joinFirst(missing)));
    return sentences;
}

void describeRuns(const ComparedRun& run, const Reference& reference)
{
    Verification& result = run.verification;
    append(result.seen, reference.baseline.notes);
    append(result.seen, reference.pairing.notes);
    const std::vector<std::string> roles = describeRoles(reference.pairing, reference.sets);
    result.seen.push_back(fmt::format("{} runs {} on the same inputs, {} in a row{}.", reference.runtime, run.title,
                                      counted(reference.sets.size(), "time"),
                                      roles.empty() ? "" : ", with " + joinFirst(roles)));
    if (const int failed = indexOf(run.result.outputs, true, &std::vector<Tensor>::empty); failed >= 0)
        result.reportFailure(fmt::format("With {}, which {} takes, {} {}", reference.sets[failed].title, run.title,
                                         run.result.runtime, describeFailure(run.result, run.options.runtimes)));
}

} // namespace

RunRequest withFeeds(RunRequest request, const Pairing& pairing, const std::vector<InputSet>& sets)
{
    // A host goes by the layouts of the original, whatever a repair has put next to its inputs and outputs.
    const std::set<Port> nchw = tensorsWithChannelsFirst(*pairing.flow);
    request.channelsFirst.emplace();
    for (const PairedInput& input : pairing.inputs) {
        if (nchw.contains(input.original))
            request.channelsFirst->insert(input.own);
    }
    for (std::size_t nth = 0; nth < request.outputs.size(); ++nth) {
        if (nchw.contains(pairing.counterparts[nth]))
            request.channelsFirst->insert(request.outputs[nth]);
    }
    request.feeds = mapped(sets, [&](const InputSet& set) { return pairing.feedsOfModel(set.values); });
    return request;
}

std::size_t compareWithReference(const ComparedRun& run, const Reference& reference)
{
    const Pairing& pairing = reference.pairing;
    Verification& result = run.verification;
    result.original = reference.baseline.model;
    describeRuns(run, reference);
    RunValues values = run.result.outputs;
    if (pairing.exposesState && pairing.isStateful) {
        values.resize(1);
        result.leaveOpen(
            "Only the first run was compared, from a state of zeros, since the model has its host feed the state.");
    }
    const std::size_t runThatDiffers = judgeOutputs(run, reference, std::move(values));
    for (const std::vector<std::string>* gaps : {&pairing.gaps, &reference.gaps})
        std::ranges::for_each(*gaps, [&](const std::string& gap) { result.leaveOpen(gap); });
    const bool isChosen = result.reference == Verification::Reference::Original && choosesOutputs(run.options.steps);
    for (std::string& sentence : describeUncompared(pairing)) {
        if (isChosen)
            result.notVerified.push_back(std::move(sentence));
        else
            result.leaveOpen(std::move(sentence));
    }
    return runThatDiffers;
}

std::vector<Port> outputsForConsumer(const Analysis& model, bool takesOnlyDefault)
{
    const ModelInterface& interface = interfaceOf(model);
    return takesOnlyDefault ? interface.outputsOf(kDefaultSignature)
                            : interface.outputsOfAll(signaturesButTwins(model));
}

void askObjectLoader(const ComparedRun& asked, const Analysis* original)
{
    if (!asked.result.runtime.starts_with("TensorFlow 2"))
        return;
    RunRequest request = runsForSignatures(asked);
    Verification& result = asked.verification;
    if (request.outputs.empty())
        return;
    if (request.feeds.empty())
        return result.leaveOpen(
            "tf.saved_model.load was not asked, since the signatures do not take the inputs that were fed.");
    const bool isSame = request.feeds.size() == asked.request.feeds.size() && request.outputs == asked.request.outputs;
    const RunResult session = isSame ? asked.result : asked.runners.run(result.launch, asked.model, request);
    request.usesObjectLoader = true;
    const RunResult object = asked.runners.run(result.launch, asked.model, request);
    if (object.ending == RunResult::Ending::Finished &&
        std::ranges::none_of(object.outputs, &std::vector<Tensor>::empty))
        return compareLoaders(asked, request.outputs, session.outputs, object.outputs);
    const auto loads = [](const RunResult& run) { return run.progress >= RunResult::Progress::Loaded; };
    // It is not made for all that TensorFlow 1 wrote.
    const bool isExcused = original == nullptr
                               ? !asked.model.snapshot().hasObjectGraph()
                               : original->snapshot().origin->format.container == Container::SavedModel &&
                                     !loads(object) &&
                                     !loads(asked.runners.run(result.launch, *original, {.usesObjectLoader = true}));
    const std::string sentence = "tf.saved_model.load " + describeFailure(object, asked.options.runtimes);
    isExcused ? result.leaveOpen(sentence) : result.reportFailure(sentence);
}

} // namespace gm
