#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"

#include "base/system.h"
#include "checkpoint/checkpoint.h"

namespace gm {
namespace {

struct Step {
    Pass pass;
    PassArguments arguments;
};

Result<Step> loadStep(const Options::Step& given, const ScriptLimits& limits)
{
    std::error_code ignored;
    const bool isWholeName = given.isScript && std::filesystem::exists(given.text, ignored);
    const auto call = isWholeName ? std::pair(given.text, PassArguments()) : parsePassCall(given.text);
    if (!call)
        return failure(call);
    const auto toStep = [&](const Pass& pass) { return Step{pass, call->second}; };
    if (!given.isScript)
        return findPass(call->first).map([&](const Pass* pass) { return toStep(*pass); });
    const std::filesystem::path path = call->first;
    return readFile(path)
        .map_error([&](const Error& error) {
            return Error{fmt::format("{} cannot be read: {}.", call->first, error.message)};
        })
        .and_then(
            [&](const FileContent& file) { return loadPass(file.bytes.view(), path.filename().string(), limits); })
        .map(toStep);
}

Result<> pairKeys(Pipeline& pipeline, const Options& options)
{
    for (const std::string& text : options.keyMaps) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            return fail("--map takes OLD=NEW, not \"{}\".", text);
        if (Result<> paired = pipeline.mapKeys(text.substr(0, equals), text.substr(equals + 1)); !paired)
            return paired;
    }
    return options.checkpointOutput.empty() ? Result<>() : pipeline.renameCheckpointKeys();
}

Result<> writeOutputs(const Options& options, const Analysis& analysis, const Console& console)
{
    if (!options.checkpointOutput.empty()) {
        const std::shared_ptr<const Checkpoint>& checkpoint = analysis.snapshot().variables.checkpoint;
        if (!checkpoint)
            return fail(
                "--checkpoint-out needs variables and their values: give --checkpoint, and do not freeze them.");
        if (Result<> written = writeCheckpoint(*checkpoint, options.checkpointOutput, true); !written)
            return written;
        console.tell("Saved " + options.checkpointOutput);
    }
    return options.output.empty() ? Result<>() : saveOutput(options, analysis, console);
}

/// Returns whether a step that was asked for declined to do anything.
Result<bool> applyAll(Pipeline& pipeline, const Options& options, const std::vector<Step>& steps)
{
    const auto repairAll = [&] { return options.skipsAutomatic ? Result<>() : pipeline.repairAll(); };
    Result<> done =
        pipeline.storeInputShapes().and_then([&] { return pairKeys(pipeline, options); }).and_then(repairAll);
    bool isRefused = false;
    for (const Step& step : steps) {
        const std::size_t before = pipeline.reports().size();
        done = done.and_then([&] { return pipeline.run(step.pass, step.arguments); });
        if (pipeline.reports().size() > before)
            isRefused =
                isRefused || (pipeline.reports().back().changes.empty() && !pipeline.reports().back().declined.empty());
    }
    // A pass can uncover faults, as inlining does with the ops of a function.
    if (!steps.empty())
        done = done.and_then(repairAll);
    return done.map([&] { return isRefused; });
}

} // namespace

Result<int> runRepair(const Options& options, const Console& console)
{
    if (options.output.empty() && options.checkpointOutput.empty() && !options.isDryRun)
        return fail("repair needs -o OUT or --checkpoint-out PREFIX, or --dry-run to write nothing.");
    const ScriptLimits limits{.time = std::chrono::milliseconds(static_cast<std::int64_t>(options.timeLimit * 1000)),
                              .memory = static_cast<std::size_t>(options.memoryLimit) << 20};
    std::vector<Step> steps;
    for (const Options::Step& given : options.steps) {
        Result<Step> step = loadStep(given, limits);
        if (!step)
            return failure(step);
        steps.push_back(*std::move(step));
    }
    Result<Diagnosis> start = openAndDiagnose(options);
    if (!start)
        return failure(start);
    if (const Result<> usable = checkOutput(options, start->snapshot()); !usable)
        return failure(usable);

    Pipeline pipeline(*std::move(start), limits);
    const Result<bool> isRefused = applyAll(pipeline, options, steps);
    if (!isRefused)
        return failure(isRefused);
    const Diagnosis& result = pipeline.diagnosis();
    const bool hasFailed = result.hasErrors() || *isRefused;
    const bool writes = !options.isDryRun && (!hasFailed || options.isForced);
    if (!options.isJson) {
        printReports(console, pipeline.reports());
        printFindings(console, result.snapshot(), result.findings);
        printVerdict(console, result);
    }
    if (const Result<> saved = writes ? writeOutputs(options, *result.analysis, console) : Result<>(); !saved)
        return failure(saved);
    if (!writes && !options.isDryRun)
        console.tell(fmt::format("Nothing was written, since {}. --force writes anyway.",
                                 result.hasErrors() ? "errors remain" : "a pass declined"));
    if (options.isJson)
        printRepairJson(console, pipeline, writes ? options.output : "");
    return hasFailed ? kErrorsFound : kNoErrors;
}

} // namespace gm
