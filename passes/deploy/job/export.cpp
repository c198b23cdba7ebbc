#include "deploy/job/export.h"

#include "analysis/endpoints.h"
#include "analysis/init_op.h"
#include "analysis/loading.h"
#include "checkpoint/checkpoint.h"
#include "formats/assets.h"
#include "formats/endings.h"
#include "formats/model_files.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

Format formatOf(const Snapshot& snapshot, const ExportRequest& request)
{
    return request.format.value_or(formatFor(snapshot, request.model));
}

bool losesValues(const Snapshot& snapshot, const ExportRequest& request)
{
    return !request.model.empty() && request.checkpoint.empty() && snapshot.dialect == Dialect::TensorFlow &&
           !holdsVariables(formatOf(snapshot, request), request.model);
}

bool becomesSavedModel(const Snapshot& snapshot, const ExportRequest& request)
{
    return !request.model.empty() && snapshot.origin->format.container != Container::SavedModel &&
           formatOf(snapshot, request).container == Container::SavedModel;
}

void spareInputs(WritePlan& plan, const Snapshot& source, const ExportRequest& request)
{
    if (!request.replacesSource)
        spareSources(plan, source);
    for (const fs::path& input : request.inputs)
        plan.spare(input);
}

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

/// For the variables that freezing has left, since the init op sets them.
void adviseToKeepLoader(Findings& findings)
{
    constexpr std::string_view kCheck = "variable-without-value";
    raiseToErrors(findings, kCheck,
                  "The init op sets a variable to what no constant can stand for, such as the path of an asset, and a "
                  "GraphDef has no loader to run it. Save the model as a SavedModel, by naming a folder");
    for (Finding& finding : findings) {
        if (finding.check == kCheck) {
            finding.repairs.clear();
            finding.wantedRepairs.clear();
        }
    }
}

/// What the host of a GraphDef has to do in place of a loader.
void addDutiesOfHost(const Analysis& written, const Snapshot& source, std::vector<std::string>& warnings)
{
    if (written.snapshot().origin->format.container != Container::GraphDef)
        return;
    const GraphIndex& index = written.main().index;
    std::vector<std::string> names;
    for (const NodeId id : tableInitializersOf(written))
        names.push_back(index[id].name);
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

} // namespace

std::optional<Step> stepToFillTables(const Analysis& model, const ExportRequest& request)
{
    if (!becomesSavedModel(model.snapshot(), request) || tablesThatNoLoaderFills(model).empty())
        return std::nullopt;
    return Step{Step::Kind::Pass, "make-servable", {{"tables_only", "true"}}};
}

std::optional<Step> stepToKeepValues(const Analysis& model, const ExportRequest& request)
{
    const Snapshot& snapshot = model.snapshot();
    const bool hasValues = snapshot.variables.checkpoint || !snapshot.origin->checkpointBeside.empty();
    // The user has asked for the variables that unfreezing makes, and their initializers hold the values.
    if (!hasValues || !snapshot.variables.added.entries.empty() || !losesValues(snapshot, request))
        return std::nullopt;
    const GraphIndex& index = model.main().index;
    const std::vector<Port> outputs = findEndpoints(model).outputs;
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(outputs));
    // TensorFlow 2 writes a saver even without variables.
    const bool failsOnSaver =
        model.target().has(Trait::ReadsUnneededNodes) && snapshot.metadata && !snapshot.variables.areFrozen;
    // Without outputs, any variable may be needed. The step then asks for their names.
    const auto matters = [&](NodeId id) { return isNeeded[id] || outputs.empty(); };
    if (!failsOnSaver && std::ranges::none_of(index.withOp(isVariable), matters))
        return std::nullopt;
    return Step{Step::Kind::Pass, "freeze", {{"all_signatures", "true"}}};
}

Result<> checkSparesInputs(const Snapshot& source, const ExportRequest& request)
{
    if (Result<> named = request.model.empty() ? Result<>() : checkEnding(source, request.model); !named)
        return named;
    WritePlan plan;
    spareInputs(plan, source, request);
    if (!request.model.empty() && formatOf(source, request).container == Container::SavedModel &&
        !namesSavedModelFile(placeOf(request.model))) {
        plan.makeFolder(request.model);
        plan.reserve(placeOf(request.model / kSavedModelGraphs.front()));
    } else if (!request.model.empty()) {
        plan.reserve(request.model);
    }
    for (const fs::path& file : {request.recipe, request.report}) {
        if (!file.empty())
            plan.reserve(file);
    }
    return plan.check();
}

std::string objectionToFile(const Handover& handover)
{
    using enum Verification::Verdict;
    const auto verdict = handover.verification ? handover.verification->verdict : Incomplete;
    if (handover.result.hasErrors())
        return "errors remain";
    if (verdict == Failed)
        return "it fails in " + handover.verification->runtime;
    return handover.result.isUncertain() && verdict != Passed
               ? "it is not known whether the result loads, and no run has verified it"
               : "";
}

Result<> Export::plan(const Snapshot& snapshot, const ServingSignature& signature)
{
    spareInputs(m_plan, snapshot, m_request);
    if (m_request.replacesSource)
        m_backup = planBackup(m_plan, snapshot);
    if (!m_request.checkpoint.empty()) {
        if (!snapshot.variables.checkpoint)
            return fail(
                "--checkpoint-out needs variables and their values: give --checkpoint, and do not freeze them.");
        if (Result<> planned = planCheckpoint(m_plan, *snapshot.variables.checkpoint, {m_request.checkpoint}); !planned)
            return planned;
    }
    if (!m_request.model.empty()) {
        auto warnings = planModel(m_plan, snapshot, m_request.model, {m_request.format, signature});
        if (!warnings)
            return failure(warnings);
        m_warnings = *std::move(warnings);
    }
    for (const fs::path& file : {m_request.recipe, m_request.report}) {
        if (!file.empty())
            m_plan.reserve(file);
    }
    return {};
}

fs::path Export::checkpointForReadBack(const Snapshot& saved, Format format) const
{
    const auto staged = [&](const fs::path& prefix) { return m_plan.stagedPath(prefix.string() + ".index"); };
    const fs::path place = m_request.model.empty() ? fs::path() : placeOf(m_request.model);
    if (format.container == Container::SavedModel && !place.empty())
        return namesSavedModelFile(place) ? findCheckpoint(place.parent_path() / "variables/variables").value_or("")
                                          : "";
    if (!m_request.checkpoint.empty())
        return staged(m_request.checkpoint);
    if (format.container != Container::MetaGraph || !saved.variables.checkpoint)
        return {};
    const fs::path beside = staged(fs::path(place).replace_extension());
    return beside.empty() ? saved.variables.checkpoint->prefix : beside;
}

Result<Snapshot> Export::readBack(const Snapshot& saved) const
{
    if (m_request.model.empty())
        return m_request.checkpoint.empty() ? saved : withCheckpoint(saved, checkpointForReadBack(saved, {}));
    const Format format = formatOf(saved, m_request);
    OpenOptions options{.checkpoint = checkpointForReadBack(saved, format), .isBrief = true};
    if (format.container == Container::SavedModel && saved.metadata)
        options.tags = saved.metadata->tags;
    return openModel(m_plan.stagedPath(m_request.model), options).map_error([&](const Error& error) {
        return Error{fmt::format("{} was not written, since it would not open again: {}", m_request.model.string(),
                                 error.message)};
    });
}

Result<Diagnosis> Export::stage(const Diagnosis& edited)
{
    Result<Snapshot> saved = edited.snapshot();
    const Origin& origin = *edited.snapshot().origin;
    const bool needsValuesBeside = !saved->variables.checkpoint && !saved->variables.areFrozen;
    m_valuesBesideSource = needsValuesBeside ? origin.checkpointBeside : "";
    if (!m_valuesBesideSource.empty() && !m_request.model.empty() &&
        formatOf(*saved, m_request).container == Container::SavedModel)
        saved = withCheckpoint(*saved, m_valuesBesideSource);
    if (!saved)
        return failure(saved);
    const Analysis& analysis = *edited.analysis;
    for (const Port& port : findEndpoints(analysis).outputs)
        m_outputs.push_back(tensorName(analysis.main().index, port));
    return plan(*saved, proposeSignature(analysis))
        .and_then([&] { return m_plan.stage(); })
        .and_then([&] { return readBack(*saved); })
        .map([&](Snapshot written) {
            m_written = diagnose(std::move(written), analysis.options(), edited.options, edited.library);
            // Elsewhere a checkpoint may be at hand. Here the values were in the model, and are gone.
            const bool hasLostValues = saved->variables.added.entries.empty() && losesValues(*saved, m_request);
            if (hasLostValues && saved->variables.areFrozen && !variablesSetByMainOp(analysis).empty())
                adviseToKeepLoader(m_written.findings);
            else if (hasLostValues && origin.ownCheckpoint)
                raiseToErrors(m_written.findings, "variable-without-value",
                              "The output cannot hold the values of the variables, and they were not frozen");
            // The host of a GraphDef can run an initializer by its name. That of a SavedModel relies on the loader.
            if (becomesSavedModel(*saved, m_request))
                raiseToErrors(m_written.findings, "table-initializer");
            if (!m_request.model.empty())
                addDutiesOfHost(*m_written.analysis, *saved, m_warnings);
            return m_written;
        });
}

Result<Verification> Export::verify(const Analysis* original, VerifyOptions options) const
{
    options.outputs = m_outputs;
    options.library = m_written.library;
    const Snapshot& written = m_written.snapshot();
    if (written.variables.checkpoint || m_valuesBesideSource.empty() ||
        written.origin->format.container != Container::MetaGraph)
        return verifyModel(*m_written.analysis, original, options);
    return withCheckpoint(written, m_valuesBesideSource).and_then([&](Snapshot withValues) {
        return verifyModel(Analysis(std::move(withValues), m_written.analysis->options()), original, options);
    });
}

void Export::addBeside(const fs::path& file, const Bytes& content)
{
    m_plan.writeBeside(m_request.model, file, WritePlan::writerOf(Rope(content)));
}

Handover Export::completed(Handover handover) const
{
    handover.result = m_written;
    handover.warnings = handover.warnings.empty() ? m_warnings : handover.warnings;
    if (!m_request.model.empty()) {
        handover.output = placeOf(m_request.model);
        handover.stagedOutput = m_plan.stagedPath(m_request.model);
    }
    return handover;
}

Result<> Export::commit(Handover handover)
{
    handover = completed(std::move(handover));
    if (!m_request.recipe.empty())
        m_plan.fill(m_request.recipe, encodeRecipe(recipeOf(handover.steps, m_written.analysis->target())));
    if (!m_request.report.empty())
        m_plan.fill(m_request.report, m_request.renderReport(handover));
    return m_plan.commit();
}

} // namespace gm
