#include "deploy/job/staging.h"

#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "formats/save.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// For what is a warning in the source, and certain in this output. An empty `cause` leaves the findings their own.
void raiseToErrors(Findings& findings, std::string_view check, std::string_view cause = {})
{
    for (Finding& finding : findings) {
        if (finding.check != check)
            continue;
        finding.severity = Severity::Error;
        if (!cause.empty())
            finding.cause = cause;
    }
    std::ranges::stable_sort(findings, {}, &Finding::severity);
}

/// What the host of a GraphDef has to do in place of a loader.
void addDutiesOfHost(const Analysis& written, const Snapshot& source, std::vector<std::string>& warnings)
{
    if (written.snapshot().origin->format.container != Container::GraphDef)
        return;
    const GraphIndex& index = written.main().index;
    const auto names = mapped(tableInitializersOf(written), [&](NodeId id) { return index[id].name; });
    if (!names.empty())
        warnings.push_back(fmt::format("The lookup tables are empty until the host runs the {} {}, once after loading.",
                                       names.size() == 1 ? "node" : "nodes", joinFirst(names, 8)));
    for (const Asset& asset : assetsOf(source)) {
        if (const std::string node = source.presentName(asset.node); index.find(node) != kNoNode)
            warnings.push_back(
                fmt::format("A GraphDef cannot hold the asset {}. Keep that file, and feed its path to {}:0.",
                            asset.fileName, node));
    }
}

Result<std::vector<std::string>> planModelFiles(WritePlan& plan, const Snapshot& snapshot, const OutputFiles& files,
                                                const SaveOptions& options)
{
    if (!files.checkpoint.empty()) {
        if (!snapshot.variables.checkpoint)
            return fail(
                "--checkpoint-out needs variables and their values: give --checkpoint, and do not freeze them.");
        if (const Result<> planned = planCheckpoint(plan, *snapshot.variables.checkpoint, {files.checkpoint}); !planned)
            return failure(planned);
    }
    return files.model.empty() ? std::vector<std::string>() : planModel(plan, snapshot, files.model, options);
}

fs::path checkpointForReadBack(const WritePlan& plan, const Snapshot& saved, const OutputFiles& files, Format format)
{
    const auto staged = [&](const fs::path& prefix) { return plan.stagedPath(prefix.string() + ".index"); };
    const fs::path place = files.model.empty() ? fs::path() : placeOf(files.model);
    if (format.container == Container::SavedModel && !place.empty())
        return namesSavedModelFile(place) ? findCheckpoint(place.parent_path() / "variables/variables").value_or("")
                                          : "";
    if (!files.checkpoint.empty())
        return staged(files.checkpoint);
    if (format.container != Container::MetaGraph || !saved.variables.checkpoint)
        return {};
    const fs::path beside = staged(fs::path(place).replace_extension());
    return beside.empty() ? saved.variables.checkpoint->prefix : beside;
}

Result<Snapshot> readBack(const WritePlan& plan, const Snapshot& saved, const OutputFiles& files, Format format)
{
    if (files.model.empty())
        return files.checkpoint.empty() ? saved : withCheckpoint(saved, checkpointForReadBack(plan, saved, files, {}));
    OpenOptions options{.checkpoint = checkpointForReadBack(plan, saved, files, format), .isBrief = true};
    if (format.container == Container::SavedModel && saved.metadata)
        options.tags = saved.metadata->tags;
    return openModel(plan.stagedPath(files.model), options).map_error([&](const Error& error) {
        return Error{
            fmt::format("{} was not written, since it would not open again: {}", files.model.string(), error.message)};
    });
}

/// Some warnings about a model are errors of these very files.
void judgeAsFiles(Findings& findings, const Analysis& edited, const OutputFiles& files)
{
    const Snapshot& snapshot = edited.snapshot();
    // Elsewhere a checkpoint may be at hand. Here the values were in the model, and are gone.
    const bool hasLostValues = snapshot.variables.added.entries.empty() && losesValues(edited, files);
    constexpr std::string_view kCheck = "variable-without-value";
    if (hasLostValues && snapshot.variables.areFrozen && !variablesSetByMainOp(edited).empty()) {
        raiseToErrors(
            findings, kCheck,
            "The init op sets a variable to what no constant can stand for, such as the path of an asset, and a "
            "GraphDef has no loader to run it. Save the model as a SavedModel, by naming a folder");
        // Freezing has been tried, and has left these.
        for (Finding& finding : findings) {
            if (finding.check == kCheck)
                finding.repairs = finding.wantedRepairs = {};
        }
    } else if (hasLostValues && snapshot.origin->ownCheckpoint) {
        raiseToErrors(findings, kCheck, "The output cannot hold the values of the variables, and they were not frozen");
    }
    // The host of a GraphDef can run an initializer by its name. That of a SavedModel relies on the loader.
    if (becomesSavedModel(edited, files))
        raiseToErrors(findings, "table-initializer");
}

} // namespace

Result<StagedModel> stageModel(WritePlan& plan, const Diagnosis& edited, const OutputFiles& files)
{
    const Analysis& analysis = *edited.analysis;
    const Format format = files.model.empty() ? Format() : formatOf(analysis, files);
    StagedModel staged;
    Result<Snapshot> saved = edited.snapshot();
    if (!saved->variables.checkpoint && !saved->variables.areFrozen)
        staged.valuesBesideSource = saved->origin->checkpointBeside;
    if (!staged.valuesBesideSource.empty() && format.container == Container::SavedModel)
        saved = withCheckpoint(*saved, staged.valuesBesideSource);
    if (!saved)
        return failure(saved);
    for (const Port& port : interfaceOf(analysis).outputs)
        staged.outputs.push_back(tensorName(analysis.main().index, port));
    if (files.replacesSource)
        staged.backup = planBackup(plan, *saved);
    return planModelFiles(plan, *saved, files, {format, proposeSignature(analysis)})
        .and_then([&](std::vector<std::string> warnings) {
            staged.warnings = std::move(warnings);
            return plan.stage();
        })
        .and_then([&] { return readBack(plan, *saved, files, format); })
        .map([&](Snapshot written) {
            staged.written = diagnose(std::move(written), analysis.options(), edited.options, edited.library);
            judgeAsFiles(staged.written.findings, analysis, files);
            if (!files.model.empty())
                addDutiesOfHost(*staged.written.analysis, *saved, staged.warnings);
            return std::move(staged);
        });
}

Result<Verification> StagedModel::verify(const Analysis* original, VerifyOptions options) const
{
    options.outputs = outputs;
    options.library = written.library;
    const Snapshot& file = written.snapshot();
    if (file.variables.checkpoint || valuesBesideSource.empty() ||
        file.origin->format.container != Container::MetaGraph)
        return verifyModel(*written.analysis, original, options);
    return withCheckpoint(file, valuesBesideSource).and_then([&](Snapshot withValues) {
        return verifyModel(Analysis(std::move(withValues), written.analysis->options()), original, options);
    });
}

} // namespace gm
