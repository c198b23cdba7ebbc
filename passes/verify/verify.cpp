#include "verify/verify.h"

#include "analysis/endpoints.h"
#include "base/text.h"
#include "formats/npy.h"
#include "model/statistics.h"
#include "script/library.h"
#include "verify/feeds.h"
#include "verify/layouts.h"

#include <algorithm>

namespace gm {
namespace {

using Stage = RunResult::Stage;
using Ending = RunResult::Ending;
using Verdict = Verification::Verdict;

/// The rest of a sentence that starts with the runtime.
std::string describeFailure(const RunResult& run, const Runtimes& runtimes)
{
    std::string_view task = run.stage < Stage::Loaded ? "loading" : "running";
    task = run.stage == Stage::Converting ? "converting" : task;
    if (run.ending == Ending::TimedOut)
        return fmt::format("hung on {} it, and was stopped after {:g} seconds", task,
                           std::chrono::duration<double>(runtimes.timeLimit).count());
    if (run.ending == Ending::Crashed)
        return fmt::format("crashed on {} it: {}", task, run.message);
    constexpr std::size_t kLongestMessage = 600;
    return fmt::format("failed on {} it: {}", task,
                       join(split(trimmed(run.message.substr(0, kLongestMessage)), '\n'), " "));
}

bool hasNonFinite(const Tensor& value)
{
    return statisticsOf(value).value_or(Statistics()).others > 0;
}

class Verifier {
public:
    Verifier(const Analysis& model, const VerifyOptions& options, Runners& runners)
        : m_model(model), m_options(options), m_runners(runners)
    {
    }

    Result<Verification> verify(const Analysis* original)
    {
        const Target& target = m_model.target();
        Launch launch = launchFor(target, m_model.snapshot().dialect, m_options.runtimes);
        const Launch reference = referenceFor(m_model);
        const bool isOtherConsumer = launch.runner != reference.runner;
        if (const Result<> prepared = prepare(original != nullptr || isOtherConsumer, isOtherConsumer); !prepared)
            return failure(prepared);
        m_run = m_runners.run(launch, m_model, m_request);
        std::string lack;
        if (m_run.stage == Stage::NoRuntime && isOtherConsumer && !launch.isChosen) {
            lack = fmt::format(" Name {} with --runtime.", launch.runner->needs);
            launch = reference;
            m_run = m_runners.run(launch, m_model, m_request);
        }
        m_result.converted = m_run.converted;
        m_result.launch = launch;
        m_result.feeds = m_request.feeds;
        m_isInOtherConsumer = launch.runner != reference.runner;
        conclude(launch, original == nullptr && m_isInOtherConsumer ? &m_model : original);
        if (m_options.isForTarget && !m_result.runtime.empty() &&
            (!lack.empty() || !isTargetItself(target, m_run.runtime)))
            leaveOpen(
                fmt::format("The target, {}, was not asked: only {} was.{}", target.title, m_result.runtime, lack));
        return m_result;
    }

    bool wasRefused() const { return !m_result.refusal.empty() && m_run.ending == Ending::Refused; }

private:
    Launch referenceFor(const Analysis& model) const
    {
        return referenceLaunch(m_model.target(), model.snapshot().dialect, m_options.runtimes);
    }

    void conclude(const Launch& launch, const Analysis* original)
    {
        if (m_run.stage == Stage::NoRuntime) {
            m_result.verdict = Verdict::NoRuntime;
            m_result.notVerified.push_back(fmt::format("Nothing was loaded or run, since {} is not {}: {}",
                                                       launch.location.empty() ? launch.runtime : launch.location,
                                                       launch.runner->needs,
                                                       m_run.ending == Ending::TimedOut ? "it hung" : m_run.message));
        } else if (describeRun() && original != nullptr) {
            compareWith(*original);
        } else if (!m_run.outputs.empty()) {
            m_result.notVerified.emplace_back("The outputs were compared with no original.");
        }
    }

    void leaveOpen(std::string reason)
    {
        m_result.notVerified.push_back(std::move(reason));
        m_result.verdict = std::max(m_result.verdict, Verdict::Incomplete);
    }

    void reportFailure(std::string sentence)
    {
        m_result.failure = m_result.failure.empty() ? sentence : m_result.failure;
        m_result.seen.push_back(std::move(sentence));
        m_result.verdict = Verdict::Failed;
    }

    /// Fails only for values that the user gave. Without values of its own, the model is still loaded.
    Result<> prepare(bool isCompared, bool readsOneSignature)
    {
        const Result<Arrays> given = m_options.inputs.empty() ? Arrays() : readNpz(m_options.inputs);
        if (!given)
            return fail("{} {}.", m_options.inputs.string(), given.error().message);
        std::vector<Port> outputs;
        for (const std::string& name : m_options.outputs)
            outputs.push_back(m_model.main().index.findTensor(name));
        if (outputs.empty() && readsOneSignature)
            outputs = outputsOfSignature(m_model, kDefaultSignature);
        if (outputs.empty() || m_model.ops().isIr() || !std::ranges::all_of(outputs, &Port::exists))
            outputs = findEndpoints(m_model).outputs;
        m_inputs = inputsToFeed(m_model, outputs, *given);
        m_isSeeded = given->empty();
        const Result<NamedTensors> feeds =
            m_isSeeded ? seededFeeds(m_model, m_inputs, Signs::Positive)
                       : fittedFeeds(m_model, m_inputs, {given->begin(), given->end()}, Order::Unknown);
        if (!feeds && !m_isSeeded)
            return fail("The model cannot be run: {}.", feeds.error().message);
        const auto isText = [&](NodeId id) { return m_model.main().facts({id, 0}).dtype == DType::String; };
        if (m_model.ops().isIr() && std::ranges::any_of(m_inputs, isText))
            m_obstacle = "GraphMedic cannot feed strings to OpenVINO";
        else if (outputs.empty() || !feeds)
            m_obstacle = outputs.empty() ? "no outputs were found" : feeds.error().message;
        else
            m_request = {{*feeds}, std::move(outputs)};
        if (m_obstacle.empty() && m_isSeeded && isCompared)
            m_request.feeds.push_back(*seededFeeds(m_model, m_inputs, Signs::Mixed));
        return {};
    }

    /// Returns whether there are outputs.
    bool describeRun()
    {
        m_result.runtime = m_run.runtime + (m_run.loader.empty() ? "" : " and " + m_run.loader);
        if (m_run.hasConverted)
            m_result.seen.push_back(m_run.runtime + " converts the model.");
        if (m_run.stage >= Stage::Loaded)
            m_result.seen.push_back((m_run.loader.empty() ? m_run.runtime : m_run.loader) + " loads the model.");
        if (m_run.outputs.empty() && m_run.ending == Ending::LacksRuntime) {
            leaveOpen("The model was not run: " + m_run.message);
            return false;
        }
        if (m_run.outputs.empty() && m_run.ending != Ending::Finished) {
            reportFailure(m_run.runtime + " " + describeFailure(m_run, m_options.runtimes));
            m_result.refusal = m_run.ending == Ending::TimedOut ? "It hung." : m_run.message;
            const std::vector<std::string> guessed = guessedShapes(m_model, m_inputs);
            if (m_run.stage >= Stage::Loaded && m_isSeeded && !guessed.empty())
                m_result.notVerified.push_back(fmt::format(
                    "The open sizes were guessed, as {}. The model may run with others.", joinFirst(guessed)));
            return false;
        }
        if (m_run.outputs.empty()) {
            leaveOpen(fmt::format("The model was not run{}.", m_obstacle.empty() ? "" : ", since " + m_obstacle));
            return false;
        }
        std::vector<std::string> results;
        for (const auto& [name, value] : m_run.outputs.front()) {
            m_result.outputs.push_back({name, value.dtype, value.shape});
            results.push_back(fmt::format("{} {}{}", name, toString(value.shape),
                                          hasNonFinite(value) ? " with NaN or infinity" : ""));
        }
        m_result.seen.push_back(fmt::format("It runs on {} inputs, and gives {}.", m_isSeeded ? "seeded" : "the given",
                                            joinFirst(results, 8)));
        return true;
    }

    /// For each of the model's outputs, the original's tensor of that name. Without any, they pair by position.
    std::vector<Port> counterpartsIn(const Analysis& original, const std::vector<Port>& own) const
    {
        std::vector<Port> counterparts;
        for (const Verification::Output& output : m_result.outputs) {
            const Port port = original.main().index.findTensor(output.name);
            counterparts.push_back(original.main().index.tensorNumber(port) >= 0 ? port : Port());
        }
        return own.size() == counterparts.size() && std::ranges::none_of(counterparts, &Port::exists) ? own
                                                                                                      : counterparts;
    }

    /// A model that serves one whole signature of the original need not have the others.
    void noteMissingOutputs(const Analysis& original, const std::vector<Port>& own,
                            const std::vector<Port>& counterparts)
    {
        const auto isCompared = [&](Port port) { return std::ranges::count(counterparts, port) > 0; };
        std::vector<std::string> missing;
        for (const Port& port : own) {
            if (!isCompared(port))
                missing.push_back(tensorName(original.main().index, port));
        }
        if (missing.empty())
            return;
        std::string sentence = fmt::format("The model has no output for the original's {}.", joinFirst(missing));
        const std::vector<Port> served = outputsOfSignature(original, kDefaultSignature);
        if (!served.empty() && std::ranges::all_of(served, isCompared))
            m_result.notVerified.push_back(std::move(sentence));
        else
            leaveOpen(std::move(sentence));
    }

    Result<RunResult> runOriginal(const Analysis& original, const std::vector<Port>& outputs)
    {
        const NamedTensors& first = m_request.feeds.front();
        const std::vector<NodeId> inputs = inputsToFeed(original, outputs, {first.begin(), first.end()});
        const Result<std::vector<NamedTensors>> feeds = feedsForOriginal(m_model, m_request.feeds, original, inputs);
        if (!feeds)
            return failure(feeds);
        RunResult run = m_runners.run(referenceFor(original), original, {*feeds, outputs});
        if (!run.outputs.empty())
            return run;
        if (run.stage == Stage::NoRuntime)
            return fail("there is no runtime for it: {}", run.message);
        return fail("{} {}", run.runtime, describeFailure(run, m_options.runtimes));
    }

    void compareWith(const Analysis& original)
    {
        m_result.reference =
            &original == &m_model ? Verification::Reference::Itself : Verification::Reference::Original;
        m_isConverted = original.snapshot().dialect != m_model.snapshot().dialect;
        const std::vector<Port> own = findEndpoints(original).outputs;
        const std::vector<Port> counterparts = counterpartsIn(original, own);
        std::vector<Port> fetched = counterparts;
        std::erase(fetched, Port());
        const Result<RunResult> before =
            fetched.empty() ? fail("it has none of that name") : runOriginal(original, fetched);
        if (!before) {
            leaveOpen(
                fmt::format("The outputs were not compared with {}'s, since {}", m_reference, before.error().message));
            // The consumer can still be held to what the repaired model computes.
            if (m_isInOtherConsumer && &original != &m_model) {
                m_reference = "the repaired model";
                compareWith(m_model);
            }
            return;
        }
        m_result.seen.push_back(fmt::format("{} runs {} on the same inputs.", before->runtime, m_reference));
        if (before->outputs.size() > m_run.outputs.size())
            reportFailure(fmt::format("With negative inputs, which the original takes, {} {}", m_run.runtime,
                                      describeFailure(m_run, m_options.runtimes)));
        for (std::size_t nth = 0; nth < counterparts.size(); ++nth) {
            if (counterparts[nth].exists())
                compareOne(nth, *before, std::ranges::find(fetched, counterparts[nth]) - fetched.begin());
            else
                leaveOpen(m_result.outputs[nth].name + " was not compared, since the original has no such output.");
        }
        noteMissingOutputs(original, own, counterparts);
    }

    void compareOne(std::size_t nth, const RunResult& before, std::size_t counterpart)
    {
        Agreement worst;
        for (std::size_t run = 0; run < std::min(m_run.outputs.size(), before.outputs.size()); ++run) {
            const Tensor& expected = before.outputs[run][counterpart].second;
            // Negative inputs may lie outside of what the model is for.
            if (run > 0 && hasNonFinite(expected))
                continue;
            const Tensor& value = m_run.outputs[run][nth].second;
            // A converter moves the channels of images alone. Any other change of shape is a difference.
            const bool isImage = value.shape.rank() == expected.shape.rank() && value.shape.rank() >= 4;
            Agreement next = compareOutput(m_isConverted && isImage ? laidOutLike(value, expected) : value, expected,
                                           m_options.tolerance);
            const auto rank = [](const Agreement& one) {
                return std::pair(one.kind == Agreement::Kind::Differs, one.largestDifference);
            };
            if (run == 0 || rank(next) > rank(worst))
                worst = std::move(next);
        }
        Verification::Output& output = m_result.outputs[nth];
        output.agreement = worst;
        if (worst.kind == Agreement::Kind::Unknown)
            leaveOpen(fmt::format("{} was not compared, since {}.", output.name, worst.detail));
        else if (worst.kind == Agreement::Kind::Differs)
            reportFailure(fmt::format("{} DIFFERS from {}: {}.", output.name, m_reference, worst.detail));
        else
            m_result.seen.push_back(fmt::format("{} agrees with {}: {}.", output.name, m_reference, worst.detail));
    }

    const Analysis& m_model;
    const VerifyOptions& m_options;
    Runners& m_runners;
    std::vector<NodeId> m_inputs;
    bool m_isSeeded = true;
    bool m_isInOtherConsumer = false;
    bool m_isConverted = false;
    std::string_view m_reference = "the original";
    /// Why the model can only be loaded, if so.
    std::string m_obstacle;
    RunRequest m_request;
    RunResult m_run;
    Verification m_result;
};

} // namespace

std::string Verification::headline() const
{
    if (verdict == Verdict::NoRuntime)
        return "Not verified: there is no runtime";
    if (verdict == Verdict::Incomplete)
        return "Only partly verified, in " + runtime;
    return (verdict == Verdict::Passed ? "Passed in " : "Failed in ") + runtime;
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
    Verifier verifier(model, options, runners);
    return verifier.verify(original).map([&](Verification verification) {
        if (verifier.wasRefused())
            verification.explanation = explainError(
                model.forTarget(model.options().target),
                options.library ? options.library : std::make_shared<const Library>(), verification.refusal);
        return verification;
    });
}

Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options,
                                 Runners& runners)
{
    return Verifier(model, options, runners).verify(original);
}

} // namespace gm
