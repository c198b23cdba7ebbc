#include "deploy/verify/signatures.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/text.h"
#include "deploy/verify/agreement.h"
#include "deploy/verify/influences.h"
#include "formats/origin.h"
#include "objects/twin_signatures.h"

#include <algorithm>

namespace gm {
namespace {

std::vector<std::string> signaturesButTwins(const Analysis& model)
{
    std::vector<std::string> names = callableSignatures(model.snapshot());
    const std::vector<std::string> twins = names.size() > 1 ? twinSignatures(model) : std::vector<std::string>();
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(twins, name) > 0; });
    return names;
}

/// The runs that a signature can repeat: they feed all of its inputs that the first does not leave out, and no others.
RunRequest runsForSignatures(const Analysis& model, const LoaderRequest& asked)
{
    const GraphIndex& index = model.main().index;
    std::set<Port> inputs;
    std::set<Port> outputs;
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        std::ranges::transform(signature.inputs, std::inserter(inputs, inputs.end()), &ModelInterface::Entry::port);
        std::ranges::transform(signature.outputs, std::inserter(outputs, outputs.end()), &ModelInterface::Entry::port);
    }
    RunRequest request{.continuesAfterFailure = true};
    std::ranges::copy_if(asked.request.outputs, std::back_inserter(request.outputs),
                         [&](Port port) { return outputs.contains(port); });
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

LoaderCheck compareLoaders(const Analysis& model, const RunRequest& request, const RunResult& session,
                           const RunResult& object, double tolerance)
{
    const ValueFlow flow(model, request.outputs);
    const Influences influences(flow, {});
    for (std::size_t run = 0; run < std::min(session.outputs.size(), object.outputs.size()); ++run) {
        for (std::size_t nth = 0; nth < session.outputs[run].size(); ++nth) {
            const Influence influence = influences.on({kMainGraph, request.outputs[nth]});
            const auto& [name, value] = session.outputs[run][nth];
            const Agreement agreement = compareOutput(object.outputs[run][nth].second, value, {tolerance});
            if (agreement.kind == Agreement::Kind::Differs && !influence.noise && !influence.seededNoise)
                return {
                    LoaderCheck::Kind::Fails,
                    fmt::format("{} DIFFERS between tf.saved_model.load and a session: {}.", name, agreement.detail)};
        }
    }
    return {LoaderCheck::Kind::Agrees, "tf.saved_model.load gives the same outputs as a session."};
}

} // namespace

std::vector<Port> outputsForConsumer(const Analysis& model, bool takesOnlyDefault)
{
    const ModelInterface& interface = interfaceOf(model);
    return takesOnlyDefault ? interface.outputsOf(kDefaultSignature)
                            : interface.outputsOfAll(signaturesButTwins(model));
}

std::vector<std::string> describeUncompared(const Pairing& pairing)
{
    const Analysis& original = pairing.original();
    const std::set<Port> compared(pairing.counterparts().begin(), pairing.counterparts().end());
    const auto missingOf = [&](const std::vector<Port>& outputs) {
        std::vector<std::string> missing;
        for (const Port& port : outputs) {
            if (!compared.contains(port))
                missing.push_back(tensorName(original.main().index, port));
        }
        return missing;
    };
    const std::vector<std::string> names = signaturesButTwins(original);
    const std::vector<std::string> own = callableSignatures(pairing.model().snapshot());
    std::vector<std::string> sentences;
    for (const std::string& name : names) {
        const std::vector<Port> outputs = interfaceOf(original).outputsOf(name);
        const std::vector<std::string> missing = missingOf(outputs);
        const bool isKept = std::ranges::count(own, name) > 0;
        if (isKept && !missing.empty() && interfaceOf(pairing.model()).outputsOf(name).size() >= outputs.size())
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

LoaderCheck askObjectLoader(const Analysis& model, const LoaderRequest& asked, Runners& runners)
{
    const auto isSavedModel = [](const Analysis* one) {
        return one != nullptr && one->snapshot().origin->format.container == Container::SavedModel;
    };
    if (!isSavedModel(&model) || !asked.result.runtime.starts_with("TensorFlow 2"))
        return {};
    RunRequest request = runsForSignatures(model, asked);
    if (request.outputs.empty())
        return {};
    if (request.feeds.empty())
        return {LoaderCheck::Kind::Unknown,
                "tf.saved_model.load was not asked, since the signatures do not take the inputs that were fed."};
    const bool isSame = request.feeds.size() == asked.request.feeds.size() && request.outputs == asked.request.outputs;
    const RunResult session = isSame ? asked.result : runners.run(asked.launch, model, request);
    request.usesObjectLoader = true;
    const RunResult object = runners.run(asked.launch, model, request);
    if (object.ending == RunResult::Ending::Finished && object.outputs.size() == request.feeds.size())
        return compareLoaders(model, request, session, object, asked.tolerance);
    const std::string sentence = "tf.saved_model.load " + describeFailure(object, runners.runtimes());
    // It is not made for all that TensorFlow 1 wrote.
    const bool isExcused = isSavedModel(asked.original)
                               ? object.progress < RunResult::Progress::Loaded &&
                                     runners.run(asked.launch, *asked.original, {.usesObjectLoader = true}).progress <
                                         RunResult::Progress::Loaded
                               : asked.original == nullptr && !model.snapshot().hasObjectGraph();
    return {isExcused ? LoaderCheck::Kind::Unknown : LoaderCheck::Kind::Fails, sentence};
}

} // namespace gm
