#include "deploy/verify/verify.h"

#include "analysis/interface.h"
#include "base/text.h"
#include "deploy/verify/calibration.h"
#include "deploy/verify/comparison.h"
#include "deploy/verify/conversion_text.h"
#include "deploy/verify/lossy_run.h"
#include "deploy/verify/sample.h"
#include "formats/npy.h"
#include "formats/origin.h"
#include "model/statistics.h"
#include "ops/dialect.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

using Progress = RunResult::Progress;
using Ending = RunResult::Ending;
using Verdict = Verification::Verdict;

enum class Purpose : std::uint8_t { Proof, Search };

class Verifier {
public:
    Verifier(const Analysis& model, const VerifyOptions& options, Runners& runners)
        : m_model(model), m_options(options), m_runners(runners)
    {
    }

    Result<Verification> verify(const Analysis* original, Purpose purpose)
    {
        m_isProof = purpose == Purpose::Proof;
        if (const Result<> usable = checkConversion(m_options.conversion, m_model.target(), m_model.snapshot().dialect);
            !usable)
            return failure(usable);
        const std::string lack = chooseLaunch();
        if (const Result<> prepared = prepare(original); !prepared)
            return failure(prepared);
        const bool isCompared = m_whyOnlyLoaded.empty() && (original != nullptr || m_isInOtherConsumer);
        if (isCompared && !m_isProof)
            run(m_ownRuns);
        if (isCompared && (m_isProof || m_run.hasRun()))
            findReference(original);
        if (m_reference) {
            run(requestFor(m_reference->pairing, m_reference->sets));
        } else if (!isCompared || m_isProof) {
            // Nothing says which of the other inputs the model has to take. Two loaders can still be held to them.
            if (m_ownRuns.feeds.size() > 1 && !asksBothLoaders())
                m_ownRuns.feeds = {m_ownRuns.feeds.front(), m_ownRuns.feeds.front()};
            run(m_ownRuns);
        }
        conclude(original, isCompared);
        concludeConversion();
        const Target& target = m_model.target();
        if (m_options.isForTarget && !m_result.runtime.empty() &&
            (!lack.empty() || !isTargetItself(target, m_run.runtime)))
            m_result.leaveOpen(
                fmt::format("The target, {}, was not asked: only {} was.{}", target.title, m_result.runtime, lack));
        return m_result;
    }

private:
    /// Returns advice if the format's own runtime has to stand in for the target's.
    std::string chooseLaunch()
    {
        Launch& launch = m_result.launch = launchFor(m_model.target(), m_model.snapshot().dialect, m_options.runtimes);
        const Launch plain = referenceLaunch(m_model.target(), m_model.snapshot().dialect, m_options.runtimes);
        m_isInOtherConsumer = launch.stage.owner != plain.stage.owner;
        if (!m_isInOtherConsumer || launch.isChosen || m_runners.ask(launch).progress != Progress::NoRuntime)
            return "";
        m_isInOtherConsumer = false;
        return fmt::format(" Name {} with --runtime.", std::exchange(launch, plain).stage.needs);
    }

    bool asksBothLoaders() const
    {
        return !m_isInOtherConsumer && m_model.snapshot().origin->format.container == Container::SavedModel;
    }

    std::vector<Port> chooseOutputs() const
    {
        std::vector<Port> outputs;
        if (m_isInOtherConsumer)
            outputs = outputsForConsumer(m_model, m_result.launch.stage.takesOnlyDefaultSignature);
        if (!outputs.empty())
            return outputs;
        for (const std::string& name : m_options.outputs)
            outputs.push_back(m_model.main().index.findTensor(name));
        if (outputs.empty() || m_model.dialect().declaresEnds || !std::ranges::all_of(outputs, &Port::exists))
            outputs = interfaceOf(m_model).outputs;
        return outputs;
    }

    /// Fails only for values that the user gave. Without values of its own, the model is still loaded.
    Result<> prepare(const Analysis* original)
    {
        Result<Arrays> given = m_options.inputs.empty() ? Arrays() : readNpz(m_options.inputs);
        if (!given)
            return fail("{} {}.", m_options.inputs.string(), given.error().message);
        addNodeNames(*given, m_model);
        // A GraphDef has lost the signatures of its original. A single array needs no name.
        if (original != nullptr && given->size() > 1)
            addNodeNames(*given, *original);
        m_asked = {chooseOutputs(), *std::move(given), !m_isInOtherConsumer};
        m_ownRuns.outputs = m_asked.outputs;
        const std::vector<NodeId> inputs = inputsToFeed(m_model, m_asked.outputs, m_asked.given);
        if (!isSeeded()) {
            const Result<NamedTensors> feeds = fittedFeeds(m_model, inputs, m_asked.given);
            if (!feeds)
                return fail("The model cannot be run: {}.", feeds.error().message);
            for (const auto& [name, value] : *feeds)
                m_asked.given[name] = value;
        }
        if (const std::filesystem::path& file = m_options.conversion.calibration; !file.empty()) {
            Result<std::vector<NamedTensors>> samples = readCalibration(file, m_model, inputs);
            if (!samples)
                return failure(samples);
            m_calibration = *std::move(samples);
        }
        const auto isText = [&](NodeId id) { return m_model.main().facts({id, 0}).dtype == DType::String; };
        if (m_model.ops().isIr() && std::ranges::any_of(inputs, isText))
            m_whyOnlyLoaded = "GraphMedic cannot feed strings to OpenVINO";
        else if (m_asked.outputs.empty())
            m_whyOnlyLoaded = "no outputs were found";
        else if (const Result<> seeded = seedOwnRuns(); !seeded)
            m_lacksValue = seeded.error().message;
        return {};
    }

    Result<> seedOwnRuns()
    {
        return Pairing::of(m_model, m_model, m_asked).and_then([&](const Pairing& alone) {
            return usualInputs(alone, SizeGuess::Small).map([&](const std::vector<InputSet>& sets) {
                m_ownRuns = requestFor(alone, sets);
            });
        });
    }

    bool isSeeded() const { return m_asked.given.empty(); }

    RunRequest requestFor(const Pairing& pairing, const std::vector<InputSet>& sets) const
    {
        return withFeeds({.outputs = m_asked.outputs, .continuesAfterFailure = true, .fetchesAsHost = m_isProof},
                         pairing, sets);
    }

    void run(RunRequest request)
    {
        request.conversion = m_options.conversion;
        // See lossy_run.h.
        if (request.conversion.isLossy()) {
            request.conversion.precision = Precision::Fp32;
            request.conversion.isWanted = true;
        }
        if (m_run.progress == Progress::NoRuntime || request.feeds != m_request.feeds ||
            request.channelsFirst != m_request.channelsFirst)
            m_run = m_runners.run(m_result.launch, m_model, request);
        m_request = std::move(request);
    }

    void findReference(const Analysis* original)
    {
        ReferenceRequest request{m_asked, m_isInOtherConsumer, m_options.library};
        const auto tryOut = [&](Baseline baseline) {
            Result<Reference> reference = runReference(m_model, std::move(baseline), request, m_runners);
            if (reference)
                m_reference.emplace(*std::move(reference));
            else
                m_withoutReference.push_back(fmt::format("The outputs were not compared with {}'s, since {}", m_title,
                                                         reference.error().message));
        };
        if (original != nullptr)
            tryOut(withoutTrainingNoise(
                withOwnEdits(*original, m_options.steps, m_options.library, m_options.isForPackage), m_model,
                m_options.library));
        // The consumer can still be held to what the model itself computes.
        if (!m_reference && m_isInOtherConsumer) {
            m_title = original != nullptr ? "the repaired model" : m_title;
            m_result.reference = Verification::Reference::Itself;
            tryOut({m_model.forTarget(m_model.options().target)});
        }
    }

    void conclude(const Analysis* original, bool isCompared)
    {
        const Launch& launch = m_result.launch;
        m_result.converted = m_run.converted;
        m_result.conversion = m_options.conversion;
        m_result.facts = m_run.facts;
        keepForSearch(0);
        if (m_run.progress == Progress::NoRuntime) {
            m_result.verdict = Verdict::NoRuntime;
            m_result.notVerified.push_back(fmt::format("Nothing was loaded or run, since {} is not {}: {}",
                                                       launch.location.empty() ? launch.runtime : launch.location,
                                                       launch.stage.needs,
                                                       m_run.ending == Ending::TimedOut ? "it hung" : m_run.message));
            return;
        }
        if (!describeRun())
            return;
        for (std::string& reason : m_withoutReference)
            m_result.leaveOpen(std::move(reason));
        const ComparedRun compared = comparedRun();
        if (m_reference)
            keepForSearch(compareWithReference(compared, *m_reference));
        else if (!isCompared)
            m_result.notVerified.emplace_back("The outputs were compared with no original.");
        if (asksBothLoaders() && m_result.verdict != Verdict::Failed)
            askObjectLoader(compared, original);
    }

    ComparedRun comparedRun()
    {
        return {m_model, m_options, m_request, m_run, m_runners, m_result, m_title, isSeeded(), m_isInOtherConsumer};
    }

    void concludeConversion()
    {
        if (m_options.conversion.isLossy() && m_run.progress >= Progress::Converted)
            std::tie(m_request, m_run) =
                verifyLossy(comparedRun(), m_calibration,
                            m_reference ? mapped(m_reference->sets, [](const InputSet& set) { return set.isOrdinary; })
                                        : std::vector<bool>());
        if (m_options.isForPackage)
            m_result.sample = takeSample(comparedRun(), m_reference ? &*m_reference : nullptr);
        append(m_result.seen, describeFacts(m_result.facts));
    }

    void keepForSearch(std::size_t run)
    {
        m_result.feeds.clear();
        m_result.feedsOfOriginal.clear();
        // A search takes all of its runs to have the same shapes, which the first two have.
        const std::size_t end = run < 2 ? std::min<std::size_t>(m_reference ? 2 : 1, m_request.feeds.size()) : run + 1;
        for (std::size_t kept = run < 2 ? 0 : run; kept < end; ++kept) {
            m_result.feeds.push_back(m_request.feeds[kept]);
            if (m_reference)
                m_result.feedsOfOriginal.push_back(
                    m_reference->pairing.feedsOfOriginal(m_reference->sets[kept].values));
        }
    }

    void describeRefusal()
    {
        m_result.reportFailure(m_run.runtime + " " + describeFailure(m_run, m_options.runtimes));
        m_result.refusal = m_run.ending == Ending::TimedOut ? "It hung." : m_run.message;
        if (m_isProof && m_run.ending == Ending::Refused && !m_result.refusal.empty())
            m_result.explanation = explainError(
                m_model.forTarget(m_model.options().target),
                m_options.library ? m_options.library : std::make_shared<const Library>(), m_result.refusal);
        if (m_run.progress < Progress::Loaded || !isSeeded() || m_request.feeds.empty())
            return;
        std::vector<std::string> guessed;
        for (const auto& [name, value] : m_request.feeds.front()) {
            if (!m_model.main().facts(m_model.main().index.findTensor(name)).shape.isFullyKnown())
                guessed.push_back(fmt::format("{} {}", name, toString(value.shape)));
        }
        if (!guessed.empty())
            m_result.notVerified.push_back(
                fmt::format("The open sizes were guessed, as {}. The model may run with others.", joinFirst(guessed)));
    }

    /// Returns whether there are outputs.
    bool describeRun()
    {
        m_result.runtime = m_run.runtime + (m_run.loader.empty() ? "" : " and " + m_run.loader);
        if (m_run.hasConverted)
            m_result.seen.push_back(m_run.runtime + " converts the model.");
        if (m_run.progress >= Progress::Loaded)
            m_result.seen.push_back((m_run.loader.empty() ? m_run.runtime : m_run.loader) + " loads the model.");
        if (!m_run.hasRun()) {
            const std::string& reason = m_whyOnlyLoaded.empty() ? m_lacksValue : m_whyOnlyLoaded;
            if (m_run.ending == Ending::LacksRuntime)
                m_result.leaveOpen("The model was not run: " + m_run.message);
            else if (m_run.ending != Ending::Finished)
                describeRefusal();
            else
                m_result.leaveOpen(fmt::format("The model was not run{}.", reason.empty() ? "" : ", since " + reason));
            return false;
        }
        std::vector<std::string> results;
        for (const Tensor& value : m_run.outputs.front()) {
            const std::string name = tensorName(m_model.main().index, m_request.outputs[results.size()]);
            m_result.outputs.push_back({name, value.dtype, value.shape});
            results.push_back(
                fmt::format("{} {}{}", nameForHost(name, m_options.conversion), toString(value.shape),
                            statisticsOf(value).value_or(Statistics()).others > 0 ? " with NaN or infinity" : ""));
        }
        m_result.seen.push_back(fmt::format("It runs on {} inputs, and gives {}.", isSeeded() ? "seeded" : "the given",
                                            joinFirst(results, 8)));
        const bool isRepeat = m_request.feeds.size() > 1 && m_request.feeds[1] == m_request.feeds[0];
        if (!m_reference && isRepeat && m_run.ending != Ending::Finished)
            m_result.reportFailure(
                fmt::format("The second time, {} {}", m_run.runtime, describeFailure(m_run, m_options.runtimes)));
        return true;
    }

    const Analysis& m_model;
    const VerifyOptions& m_options;
    Runners& m_runners;
    bool m_isProof = false;
    bool m_isInOtherConsumer = false;
    PairingRequest m_asked;
    std::vector<NamedTensors> m_calibration;
    /// Why the model can only be loaded, if so.
    std::string m_whyOnlyLoaded;
    /// The same for an input that cannot be seeded, unless the original says more of it.
    std::string m_lacksValue;
    /// With the inputs that the model alone suggests.
    RunRequest m_ownRuns;
    std::optional<Reference> m_reference;
    std::string_view m_title = "the original";
    /// Why an original could not be run, a sentence each.
    std::vector<std::string> m_withoutReference;
    RunRequest m_request;
    RunResult m_run;
    Verification m_result;
};

} // namespace

void Verification::leaveOpen(std::string reason)
{
    notVerified.push_back(std::move(reason));
    verdict = std::max(verdict, Verdict::Incomplete);
}

void Verification::reportFailure(std::string sentence)
{
    failure = failure.empty() ? sentence : failure;
    seen.push_back(std::move(sentence));
    verdict = Verdict::Failed;
}

std::string Verification::headline() const
{
    if (verdict == Verdict::NoRuntime)
        return "Not verified: there is no runtime";
    if (verdict == Verdict::Failed)
        return "Failed in " + runtime;
    return fmt::format("{} in {}{}{}", verdict == Verdict::Passed ? "Passed" : "Only partly verified,", runtime,
                       conversion.isLossy() ? ", as " + toString(*conversion.precision) : "",
                       facts.hostNeeds.empty() ? "" : "; the host needs " + join(facts.hostNeeds, " and "));
}

std::vector<std::string> Verification::lines() const
{
    std::vector<std::string> all = seen;
    for (const std::string& line : notVerified)
        all.push_back("Not verified: " + line);
    return all;
}

Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options)
{
    Runners runners(options.runtimes);
    runners.replace(model, options.inPlaceOfModel);
    return Verifier(model, options, runners).verify(original, Purpose::Proof);
}

Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options,
                                 Runners& runners)
{
    return Verifier(model, options, runners).verify(original, Purpose::Search);
}

} // namespace gm
