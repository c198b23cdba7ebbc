#include "verify/verify.h"

#include "analysis/endpoints.h"
#include "base/text.h"
#include "formats/npy.h"
#include "model/statistics.h"

#include <algorithm>
#include <random>

namespace gm {
namespace {

using Stage = RunResult::Stage;
using Ending = RunResult::Ending;
using Arrays = std::map<std::string, Tensor>;

/// Open sizes become 1 for the batch, and otherwise enough for a few poolings.
std::optional<Tensor> seededValue(const TensorFacts& facts, std::mt19937& random)
{
    constexpr Dim kOpenSize = 32;
    constexpr Dim kMostElements = 1 << 26;
    Shape shape = facts.shape;
    for (int axis = 0; axis < shape.rank(); ++axis)
        shape = shape.dim(axis) >= 0 ? shape : shape.withDim(axis, axis == 0 ? 1 : kOpenSize);
    const bool isHalf = facts.dtype == DType::Float16;
    if (shape.elementCount() < 0 || shape.elementCount() > kMostElements ||
        !(isHalf || isWritableAsNumbers(facts.dtype)))
        return std::nullopt;
    // Positive floats suit logarithms, and 0 and 1 are indices into any table. False leaves training off.
    std::vector<double> numbers(shape.elementCount());
    for (double& number : numbers) {
        constexpr unsigned kBitsOfAQuarter = 0x3400;
        if (isHalf)
            number = static_cast<double>(kBitsOfAQuarter + (random() % 0x800));
        else if (facts.dtype != DType::Bool)
            number = isFloat(facts.dtype) ? std::ldexp(static_cast<double>(random()), -32)
                                          : static_cast<double>(random() % 2);
    }
    Tensor value = makeTensor(isHalf ? DType::UInt16 : facts.dtype, shape, numbers);
    value.dtype = facts.dtype;
    return value;
}

/// Takes values by name, else by position, else seeds them. The error says which input has none.
Result<RunRequest> requestFor(const Analysis& model, const Arrays& named, const NamedTensors& ordered)
{
    const GraphAnalysis& main = model.main();
    Endpoints endpoints = findEndpoints(model);
    const std::vector<bool> isNeeded = upstreamOf(main.index, nodesOf(endpoints.outputs));
    const auto valueFor = [&](NodeId id) {
        const auto found = named.find(main.index[id].name);
        return found != named.end() ? found : named.find(main.index[id].name + ":0");
    };
    std::erase_if(endpoints.inputs, [&](NodeId id) {
        return !model.ops().isIr() &&
               (!isNeeded[id] || (main.index[id].op == "PlaceholderWithDefault" && valueFor(id) == named.end()));
    });
    if (endpoints.outputs.empty())
        return fail("no outputs were found");
    RunRequest request{.outputs = endpoints.outputs};
    std::mt19937 random(endpoints.inputs.size());
    for (const NodeId id : endpoints.inputs) {
        std::optional<Tensor> value = valueFor(id) != named.end() ? std::optional(valueFor(id)->second) : std::nullopt;
        if (!value && ordered.size() == endpoints.inputs.size())
            value = ordered[request.inputs.size()].second;
        if (!value && named.empty())
            value = seededValue(main.facts({id, 0}), random);
        if (!value)
            return fail("{} ({}) needs a value from an .npz file, under its name", main.index[id].name,
                        toString(main.facts({id, 0})));
        request.inputs.emplace_back(main.index[id].name, *std::move(value));
    }
    return request;
}

/// The rest of a sentence that starts with the runtime.
std::string describeFailure(const RunResult& run, const Runtimes& runtimes)
{
    const std::string_view task = run.stage < Stage::Loaded ? "loading" : "running";
    if (run.ending == Ending::TimedOut)
        return fmt::format("hung on {} it, and was stopped after {:g} seconds", task,
                           std::chrono::duration<double>(runtimes.timeLimit).count());
    if (run.ending == Ending::Crashed)
        return fmt::format("crashed on {} it: {}", task, run.message);
    constexpr std::size_t kLongestMessage = 600;
    return fmt::format("failed on {} it: {}", task,
                       join(split(trimmed(run.message.substr(0, kLongestMessage)), '\n'), " "));
}

void compareOutputs(const NamedTensors& outputs, const NamedTensors& originals, double tolerance,
                    Verification& verification)
{
    const auto originalOf = [&](const auto& output) {
        return std::ranges::find(originals, output.first, &NamedTensors::value_type::first);
    };
    const bool goesByPosition =
        outputs.size() == originals.size() &&
        std::ranges::all_of(outputs, [&](const auto& output) { return originalOf(output) == originals.end(); });
    for (std::size_t nth = 0; nth < outputs.size(); ++nth) {
        const auto& [name, value] = outputs[nth];
        const auto original =
            goesByPosition ? originals.begin() + static_cast<std::ptrdiff_t>(nth) : originalOf(outputs[nth]);
        if (original == originals.end() || value.dtype == DType::Unknown) {
            verification.notVerified.push_back(fmt::format(
                "{} was not compared, since {}.", name,
                original == originals.end() ? "the original has no such output" : "it holds no plain values"));
            continue;
        }
        const Tensor& expected = original->second;
        const double difference = largestDifference(value, expected).value_or(value == expected ? 0 : HUGE_VAL);
        const Statistics range = statisticsOf(expected).value_or(Statistics());
        const bool agrees = difference <= tolerance * std::max({1.0, -range.lowest, range.highest});
        verification.outputs[nth].largestDifference = difference;
        verification.seen.push_back(value.shape != expected.shape
                                        ? fmt::format("{} DIFFERS: it is {}, and was {}.", name, toString(value.shape),
                                                      toString(expected.shape))
                                        : fmt::format("{} {}: the largest difference is {:.3g}.", name,
                                                      agrees ? "agrees with the original" : "DIFFERS from the original",
                                                      difference));
        if (!agrees)
            verification.verdict = Verification::Verdict::Failed;
    }
}

void compareWith(const Analysis& original, const RunRequest& used, const RunResult& run, const VerifyOptions& options,
                 Verification& verification)
{
    const Result<RunRequest> request = requestFor(original, {used.inputs.begin(), used.inputs.end()}, used.inputs);
    const RunResult before = runInRuntime(original, request.value_or(RunRequest()), options.runtimes);
    if (before.stage == Stage::Ran)
        return compareOutputs(run.outputs, before.outputs, options.tolerance, verification);
    std::string reason = before.stage == Stage::NoRuntime
                             ? "there is no runtime for it: " + before.message
                             : before.runtime + " " + describeFailure(before, options.runtimes);
    if (before.ending == Ending::Finished && !request)
        reason = request.error().message;
    verification.notVerified.push_back("The outputs were not compared with the original's, since " + reason);
}

} // namespace

std::vector<std::string> Verification::lines() const
{
    std::vector<std::string> all = seen;
    for (const std::string& line : notVerified)
        all.push_back("Not verified: " + line);
    return all;
}

Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options)
{
    const Result<Arrays> given = options.inputs.empty() ? Arrays() : readNpz(options.inputs);
    if (!given)
        return fail("{} {}.", options.inputs.string(), given.error().message);
    const Result<RunRequest> request =
        requestFor(model, *given, given->size() == 1 ? NamedTensors(given->begin(), given->end()) : NamedTensors());
    if (!request && !given->empty())
        return fail("The model cannot be run: {}.", request.error().message);
    RunRequest asSaved = request.value_or(RunRequest());
    asSaved.format = options.format;
    const RunResult run = runInRuntime(model, asSaved, options.runtimes);
    Verification verification;
    if (run.stage == Stage::NoRuntime) {
        verification.verdict = Verification::Verdict::NoRuntime;
        verification.notVerified.push_back(fmt::format(
            "Nothing was loaded or run, since {} gave no {}: {}",
            model.ops().isIr() ? options.runtimes.openVino : options.runtimes.python,
            model.ops().isIr() ? "OpenVINO" : "TensorFlow", run.ending == Ending::TimedOut ? "it hung" : run.message));
        return verification;
    }
    if (run.stage >= Stage::Loaded)
        verification.seen.push_back(run.runtime + " loads the model.");
    if (run.ending != Ending::Finished) {
        verification.verdict = Verification::Verdict::Failed;
        verification.seen.push_back(run.runtime + " " + describeFailure(run, options.runtimes));
        verification.explanation = run.ending == Ending::Refused ? explainError(model, run.message) : Explanation();
        return verification;
    }
    if (!request) {
        verification.notVerified.push_back(fmt::format("The model was not run, since {}.", request.error().message));
        return verification;
    }
    std::vector<std::string> results;
    for (const auto& [name, value] : run.outputs) {
        verification.outputs.push_back({name});
        const bool hasNan = statisticsOf(value).value_or(Statistics()).others > 0;
        results.push_back(fmt::format("{} {}{}", name, toString(value.shape), hasNan ? " with NaN or infinity" : ""));
    }
    verification.seen.push_back(fmt::format("It runs on {} inputs, and gives {}.",
                                            given->empty() ? "seeded" : "the given", joinFirst(results, 8)));
    if (original != nullptr)
        compareWith(*original, *request, run, options, verification);
    else
        verification.notVerified.emplace_back("The outputs were compared with no original.");
    return verification;
}

} // namespace gm
