#include "deploy/job/job.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/job/known_runs.h"
#include "deploy/job/only_loss.h"
#include "deploy/job/part_writer.h"
#include "deploy/job/staging.h"
#include "deploy/job/steps.h"
#include "deploy/package/package.h"
#include "deploy/verify/runtime_search.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "formats/save.h"

#include <algorithm>
#include <list>

namespace gm {
namespace fs = std::filesystem;
namespace {

using ConvertedFiles = std::map<std::string, Bytes>;

/// The one policy on what may be handed over.
std::string blockerOf(const Artifact& artifact, JobRequest::Run run)
{
    using enum Verification::Verdict;
    const auto verdict = artifact.verification ? artifact.verification->verdict : Incomplete;
    if (artifact.result.hasErrors())
        return "errors remain";
    if (verdict == Failed)
        return "it fails in " + artifact.verification->runtime;
    if (verdict == NoRuntime && run == JobRequest::Run::Always)
        return "the result was not verified";
    if (verdict != Passed && artifact.result.isUncertain())
        return "it is not known whether the result loads, and no run has verified it";
    return {};
}

/// IR has one tensor to a name, so an output with the key of an input becomes KEY_1. Outputs have a colon.
void numberSharedKeys(TensorKeys& keys)
{
    std::multiset<std::string> taken;
    for (const auto& [tensor, own] : keys)
        taken.insert(own.begin(), own.end());
    for (auto& [tensor, own] : keys) {
        for (std::string& key : own) {
            if (!contains(tensor, ":") || taken.count(key) < 2)
                continue;
            int number = 1;
            while (taken.contains(fmt::format("{}_{}", key, number)))
                ++number;
            key = *taken.insert(fmt::format("{}_{}", key, number));
        }
    }
}

/// By itself, the converter cannot read the op, or has it clip its cell state. Only the target's stage mends that.
Result<> checkFusedLstm(const Analysis& model, const OutputFiles& files)
{
    constexpr std::string_view kOp = "UnidirectionalSequenceLstm";
    if (files.model.empty() || namesConvertedFile(model, files) || !model.target().lists(kOp, "own") ||
        model.main().index.withOp([&](std::string_view op) { return op == kOp; }).empty())
        return {};
    return fail("Cannot write {}: a fused LSTM comes out right only where GraphMedic converts it. Name the output {}, "
                "or leave out fuse-rnns.",
                files.model.string(), fs::path(files.model).replace_extension(".tflite").string());
}

const std::shared_ptr<const Analysis>& editedBy(const JobRequest& request)
{
    return (request.split ? request.split->parts[request.split->main].model : request.model.result).analysis;
}

class Job {
public:
    explicit Job(JobRequest request)
        : m_request(std::move(request)), m_files(m_request.files), m_source(m_request.model.result.analysis),
          m_edited(editedBy(m_request)), m_isNamedForConverter(namesConvertedFile(*m_edited, m_files)),
          m_goesThroughOther(m_request.target && !m_request.target->reads(m_edited->snapshot().dialect))
    {
        m_result.recipe = recipeOf(m_request.model.steps, m_goesThroughOther ? *m_request.target : m_edited->target());
        m_result.command = m_request.command;
        if (std::shared_ptr<RuntimeSearch>& search = m_request.verifying.runtimes.search; !search)
            search = std::make_shared<RuntimeSearch>(m_source->snapshot().origin->userPath());
        ConversionOptions& conversion = m_request.verifying.conversion;
        const auto converters = convertersOf(m_edited->target(), m_edited->snapshot().dialect);
        const bool isPackage = !m_files.package.empty();
        // Where nothing converts, that only has the verification speak of the keys, as the package's code does.
        conversion.isWanted = m_isNamedForConverter || m_goesThroughOther || (isPackage && converters.empty());
        if (m_goesThroughOther && !conversion.precision &&
            usualPrecisionOf(*m_request.target, m_edited->snapshot().dialect) == Precision::Fp16)
            conversion.precision = Precision::Fp16;
        // A chain has keys only through the code of a package.
        if (!m_request.split || isPackage)
            conversion.keys = keysOfEnds(*m_source);
        if (!m_request.split && contains(converters, "ir", &TargetStage::writes))
            numberSharedKeys(conversion.keys);
        m_result.split = m_request.split;
        m_result.package = m_files.package;
        m_request.verifying.isForPackage = isPackage;
        m_result.artifacts.push_back(m_result.split ? asMainPart(std::move(m_request.model), *m_result.split)
                                                    : std::move(m_request.model));
    }

    Result<JobResult> run()
    {
        Diagnosis& model = m_result.artifacts.front().result;
        const std::shared_ptr<const Analysis>& original = m_result.artifacts.front().original.analysis;
        if (std::optional<Finding> loss = m_isNamedForConverter && original && !m_request.isForced
                                              ? findOnlyLoss(*original, *m_source)
                                              : std::nullopt) {
            model.findings.insert(model.findings.begin(), *std::move(loss));
            m_result.blocker = "it ends in its loss";
            return std::move(m_result);
        }
        const bool mayBeDisproved = m_request.run == JobRequest::Run::Always && hasOnlyRefusals(model);
        if (std::ranges::any_of(model.findings, outlastsSaving) && !mayBeDisproved)
            m_result.blocker = "errors remain";
        else if (m_request.hasDeclined)
            m_result.blocker = "a pass declined";
        if (isBlocked() && m_request.run == JobRequest::Run::IfConverting)
            return std::move(m_result);
        protectInputs(m_plan, m_source->snapshot(), m_files);
        if (!m_files.package.empty())
            m_plan.makeFolder(m_files.package);
        return makeModel()
            .and_then([&] { return goOnFromConverter(); })
            .map([&] { m_result.blocker = m_result.blocker.empty() ? lackOfSample(m_result) : m_result.blocker; })
            .and_then([&] { return mayWrite() ? commit() : Result<>(); })
            .map([&] { return std::move(m_result); });
    }

private:
    bool isBlocked() const { return !m_result.blocker.empty() && !m_request.isForced; }
    bool mayWrite() const { return !m_request.isDryRun && !isBlocked(); }

    /// A folder of its own for each file that is not kept.
    fs::path temporary(const fs::path& name) { return m_scratch.emplace_back().path() / name; }

    /// A fault that only some values meet keeps a file from being written, whatever the run has shown.
    static void weighRun(Artifact& artifact, const VerifyOptions& options)
    {
        if (artifact.verification->verdict != Verification::Verdict::Passed || !hasOnlyRefusals(artifact.result))
            return;
        if (!artifact.isTemporary)
            rememberRun(artifact.result, *artifact.verification, options);
        artifact.result =
            withRun(artifact.result, knownRunOf(*artifact.verification, artifact.result.analysis->target()));
    }

    Result<> stageAndVerify(Artifact& artifact, const OutputFiles& files, std::optional<VerifyOptions> options)
    {
        m_request.showActivity("Saving");
        const Result<StagedModel> staged =
            stageModel(artifact.isTemporary ? m_temporaryPlan : m_plan, artifact.result, files);
        if (!staged)
            return failure(staged);
        artifact.result = staged->written;
        artifact.isReadBack = true;
        if (!artifact.isTemporary && !files.model.empty()) {
            artifact.output = placeOf(files.model);
            artifact.stagedOutput = m_plan.stagedPath(files.model);
            m_result.backup = staged->backup;
            m_staged.push_back(files.model);
        }
        // What a GraphDef leaves to its host is of no concern to that of the converted file.
        if (!m_isNamedForConverter || &artifact != &m_result.artifacts.front())
            append(m_result.warnings, staged->warnings);
        if (options) {
            m_request.showActivity("Running the model");
            options->steps = artifact.steps;
            Result<Verification> verification = staged->verify(artifact.original.analysis.get(), *options);
            if (!verification)
                return failure(verification);
            artifact.verification = *std::move(verification);
            weighRun(artifact, *options);
        }
        if (m_result.blocker.empty())
            m_result.blocker = blockerOf(artifact, m_request.run);
        return {};
    }

    Result<> makeModel()
    {
        Artifact& model = m_result.artifacts.front();
        model.isTemporary = m_isNamedForConverter || !mayWrite();
        OutputFiles files = model.isTemporary ? OutputFiles() : m_files;
        if (model.isTemporary && !m_files.model.empty()) {
            files.format = formatOf(*m_edited, m_files);
            files.model = temporary(m_isNamedForConverter ? fs::path("model" + usualEndingOf(*files.format))
                                                          : placeOf(m_files.model).filename());
            files.checkpoint = m_files.checkpoint.empty() ? "" : temporary("values");
        }
        if (m_result.split)
            return makeParts(model, files);
        return stageAndVerify(model, files,
                              m_request.runs(*m_edited) ? std::optional(m_request.verifying) : std::nullopt);
    }

    Result<> makeParts(Artifact& main, const OutputFiles& files)
    {
        if (m_goesThroughOther && std::ranges::count(m_result.split->parts, true, &ModelPart::runsInTarget) > 1)
            return fail("Only one part can go through {}, and the model has several for the target. Split it with "
                        "that as the target, and repair each IR.",
                        m_edited->target().title);
        PartWriter parts(*m_result.split, m_files.model, m_isNamedForConverter, temporary(""));
        Result<> done =
            parts.stage(mayWrite() && !m_files.model.empty() ? &m_plan : nullptr, m_temporaryPlan).and_then([&] {
                return stageAndVerify(main, files, std::nullopt);
            });
        if (!done)
            return done;
        parts.setMain(main);
        if (m_request.runs(*m_edited)) {
            m_request.showActivity("Running the parts");
            VerifyOptions options = m_request.verifying;
            options.steps = main.steps;
            done = verifyChain(*m_result.split, parts.files, main.original.analysis.get(), std::move(options))
                       .map([&](Verification verification) { main.verification = std::move(verification); });
        }
        if (m_result.blocker.empty())
            m_result.blocker = parts.haveErrors() ? "errors remain" : blockerOf(main, m_request.run);
        if (mayWrite() && !m_files.model.empty())
            append(m_staged, parts.keep(m_plan));
        m_result.parts = std::move(parts.files);
        return done;
    }

    /// The file that the user has named, or else one beside the model.
    fs::path placeOfConverted(const std::string& ending) const
    {
        if (lowered(m_files.model.extension().string()) == ending)
            return m_files.model;
        const fs::path place = placeOf(m_files.model);
        return fs::path(place.filename() == m_files.model.filename() ? m_files.model : place).replace_extension(ending);
    }

    /// Warns where it may not.
    bool mayKeep(const ConvertedFiles& converted)
    {
        if (!mayWrite() || m_files.model.empty())
            return false;
        const auto taken = std::ranges::find_if(converted, [&](const auto& file) {
            std::error_code ignored;
            return fs::exists(fs::symlink_status(placeOfConverted(file.first), ignored));
        });
        if (m_isNamedForConverter || m_files.replacesConverted || taken == converted.end())
            return true;
        m_result.warnings.push_back(
            fmt::format("The converted model is not kept, since {} is there already. To replace "
                        "it, name {} as the output.",
                        placeOfConverted(taken->first).string(), placeOfConverted(lastEnding(converted)).string()));
        m_result.awaitsConverter = m_goesThroughOther;
        return false;
    }

    /// Of the file that the last converter has made.
    std::string lastEnding(const ConvertedFiles& converted) const
    {
        std::string ending = converted.rbegin()->first;
        for (const TargetStage* stage : m_edited->target().stagesFor(m_edited->snapshot().dialect)) {
            if (converted.contains(stage->ending()))
                ending = stage->ending();
        }
        return ending;
    }

    Result<> goOnFromConverter()
    {
        const Artifact& model = m_result.artifacts.front();
        if (!model.verification)
            return {};
        ConvertedFiles converted = model.verification->converted;
        if (m_isNamedForConverter && !converted.contains(lowered(m_files.model.extension().string())))
            return explainLackOfFile(model);
        if (m_goesThroughOther && !converted.contains(".xml")) {
            m_result.awaitsConverter = true;
            m_result.warnings.push_back(fmt::format("There is no IR for {} yet, since {} has not converted the model.",
                                                    m_request.target->title, m_edited->target().title));
        }
        if (converted.empty() || isBlocked())
            return {};
        warnOfDefaults(*model.result.analysis);
        if (!m_goesThroughOther && converted.contains(".xml")) {
            if (Result<> checked = checkIr(converted); !checked)
                return checked;
        }
        const bool isKept = mayKeep(converted);
        if (m_goesThroughOther && converted.contains(".xml"))
            return makeIr(converted, isKept);
        if (!isKept)
            return {};
        const ConvertedFiles::node_type loaded = converted.extract(lastEnding(converted));
        for (const auto& [ending, content] : converted)
            keepConverted(ending, content);
        keepConverted(loaded.key(), loaded.mapped());
        return {};
    }

    /// The converter of a GraphDef is told only of the inputs that have to be fed.
    void warnOfDefaults(const Analysis& model)
    {
        const GraphIndex& index = model.main().index;
        for (const NodeId id : interfaceOf(model).inputs) {
            if (index.op(id) == "PlaceholderWithDefault" &&
                model.snapshot().origin->format.container == Container::GraphDef)
                m_result.warnings.push_back(
                    fmt::format("The converted model has no input {}, and always takes its default.", index[id].name));
        }
    }

    /// Nothing can be written in its place, even by force.
    Result<> explainLackOfFile(const Artifact& model) const
    {
        const Verification& verification = *model.verification;
        const bool hasFailed = model.result.hasErrors() || verification.verdict == Verification::Verdict::Failed;
        if (hasFailed && isBlocked())
            return {};
        const TargetStage& first = *m_edited->target().stagesFor(m_edited->snapshot().dialect).front();
        // A runtime that is there, but cannot convert, has said why.
        const std::string* lack = findIf(verification.notVerified, [](const std::string& line) {
            return line.starts_with("The model was not run: ");
        });
        std::string reason = lack != nullptr ? *lack : fmt::format("It needs {}.", first.needs);
        reason = verification.failure.empty() ? reason : verification.failure;
        return fail("Cannot write {}: {} has not converted the model. {}", m_files.model.string(),
                    m_edited->target().title, reason);
    }

    void keepConverted(const std::string& ending, const Bytes& content)
    {
        const fs::path file = m_staged.emplace_back(placeOfConverted(ending));
        m_result.converted.emplace_back(file, content);
        if (m_isNamedForConverter && file != m_files.model)
            m_plan.writeBeside(m_files.model, file, WritePlan::writerOf(Rope(content)));
        else
            m_plan.write(file, WritePlan::writerOf(Rope(content)));
    }

    Result<Diagnosis> readIr(const ConvertedFiles& converted, const TargetPtr& target)
    {
        const fs::path xml = temporary("converted.xml");
        for (const auto& [ending, content] : converted) {
            if (const Result<> written = writeNewFile(fs::path(xml).replace_extension(ending), Rope(content)); !written)
                return failure(written);
        }
        return openModel(xml).map([&](Snapshot ir) {
            return diagnose(std::move(ir), {target}, {}, m_result.artifacts.front().result.library);
        });
    }

    /// The run was of this very IR, and where it has passed it outranks the checks.
    Result<> checkIr(const ConvertedFiles& converted)
    {
        const TargetPtr& target = m_edited->options().target;
        if (!target || !target->reads(Dialect::OpenVino))
            return {};
        return readIr(converted, target).map([&](const Diagnosis& ir) {
            Verification& verification = *m_result.artifacts.front().verification;
            const Finding* error = findIf(ir.findings, outlastsSaving);
            verification.seen.push_back(fmt::format("GraphMedic's checks of the IR, read back, find {}.",
                                                    error != nullptr ? "an error: " + error->cause : "no errors"));
            if (error != nullptr && verification.verdict != Verification::Verdict::Passed && m_result.blocker.empty())
                m_result.blocker = "the IR has errors";
        });
    }

    /// What a converter has written is no model of the user's, and always gets the automatic repairs for the target.
    Result<> makeIr(const ConvertedFiles& converted, bool isKept)
    {
        const Result<Diagnosis> read = readIr(converted, m_request.target);
        if (!read)
            return failure(read);
        const Diagnosis& original = *read;
        Pipeline pipeline(original, {.stop = m_request.verifying.runtimes.stop});
        if (Result<> repaired = pipeline.perform({Step::Kind::RepairAll}); !repaired)
            return repaired;
        m_result.artifacts.push_back({.original = original,
                                      .result = pipeline.diagnosis(),
                                      .steps = pipeline.steps(),
                                      .reports = pipeline.reports(),
                                      .isTemporary = !isKept});
        VerifyOptions options = m_request.verifying;
        // Both are for the converter, and for the layout of TensorFlow.
        options.runtimes.ofTarget.clear();
        options.inputs.clear();
        options.conversion = {};
        const fs::path output = isKept ? placeOfConverted(".xml") : temporary("repaired.xml");
        return stageAndVerify(m_result.artifacts.back(), {.model = output}, options).map([&] {
            if (isKept)
                m_staged.push_back(fs::path(output).replace_extension(".bin"));
        });
    }

    Result<> commit()
    {
        if (const std::atomic<bool>* stop = m_request.verifying.runtimes.stop; stop != nullptr && *stop)
            return fail("The save was stopped, and nothing was written.");
        m_result.files = {m_files.checkpoint};
        append(m_result.files, m_staged);
        append(m_result.files, {m_files.recipe, m_files.report});
        std::erase(m_result.files, "");
        if (Result<> packed = completePackage(m_plan, m_result, m_request.renderReport); !packed)
            return packed;
        if (!m_files.recipe.empty())
            m_plan.write(m_files.recipe, WritePlan::writerOf(Rope(Bytes(encodeRecipe(m_result.recipe)))));
        if (!m_files.report.empty())
            m_plan.write(m_files.report, WritePlan::writerOf(Rope(Bytes(m_request.renderReport(m_result)))));
        return m_plan.commit();
    }

    JobRequest m_request;
    const OutputFiles& m_files;
    /// They differ for a model that was split.
    std::shared_ptr<const Analysis> m_source;
    std::shared_ptr<const Analysis> m_edited;
    bool m_isNamedForConverter;
    /// The target does not read the model, which has been repaired for its converter.
    bool m_goesThroughOther;
    std::list<TemporaryFolder> m_scratch;
    WritePlan m_plan;
    /// It is never committed.
    WritePlan m_temporaryPlan;
    std::vector<fs::path> m_staged;
    JobResult m_result;
};

} // namespace

bool JobRequest::runs(const Analysis& edited) const
{
    return run != Run::IfConverting || namesConvertedFile(edited, files) || verifying.conversion.isLossy() ||
           (target && !target->reads(edited.snapshot().dialect));
}

Result<JobResult> runJob(JobRequest request)
{
    const Analysis& model = *editedBy(request);
    const Result<> usable =
        checkOutputs(model, request.files).and_then([&] { return checkFusedLstm(model, request.files); }).and_then([&] {
            return checkConversion(request.verifying.conversion, model.target(), model.snapshot().dialect,
                                   request.files.model);
        });
    return usable ? Job(std::move(request)).run() : failure(usable);
}

Result<std::vector<std::string>> writeModel(const Analysis& model, const fs::path& output, std::optional<Format> format)
{
    return saveModel(model.snapshot(), output, {format, proposeSignature(model)});
}

} // namespace gm
