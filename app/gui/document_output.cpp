#include "gui/document_output.h"

#include "base/text.h"
#include "deploy/job/steps.h"
#include "deploy/package/package.h"
#include "formats/origin.h"
#include "gui/document.h"
#include "gui/users_model.h"
#include "keys/key_matching.h"
#include "report/report.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

using Work = WorkQueue::Kind;

Saved savedBy(const JobResult& job, const OutputFiles& files)
{
    Saved saved{files.model.empty() ? files.checkpoint : files.model, job.warnings};
    const Artifact& last = job.artifacts.back();
    if (files.replacesSource)
        saved.what += ". The original is kept as " + job.backup.filename().string();
    else if (!files.package.empty())
        saved = {"the package " + files.package.string()};
    if (!files.model.empty())
        saved.model = std::make_shared<const Diagnosis>(last.result);
    saved.verification = last.verification;
    return saved;
}

std::vector<std::string> commandToRepeat(const Source& source, const JobRequest& request)
{
    std::vector<std::string> words{"graphmedic", "deploy", source.path, "--no-auto", "--recipe"};
    append(words, {std::string(kRecipeOfPackage), "-o", placeOf(request.files.package).filename()});
    if (!source.options.checkpoint.empty())
        words.insert(words.end(), {"--checkpoint", source.options.checkpoint});
    if (!source.keras.customObjects.empty())
        append(words, {"--custom-objects", source.keras.customObjects});
    if (!source.options.tags.empty())
        words.insert(words.end(), {"--tags", join(source.options.tags, ",")});
    const ConversionOptions& conversion = request.verifying.conversion;
    if (conversion.precision)
        append(words, {"--precision", toString(*conversion.precision)});
    if (!conversion.calibration.empty())
        append(words, {"--calibration", conversion.calibration});
    if (conversion.allowsSelectOps)
        words.emplace_back("--select-tf-ops");
    if (!request.verifying.inputs.empty())
        append(words, {"--inputs", request.verifying.inputs});
    if (request.split)
        words.emplace_back("--split");
    for (const std::string& tensor : request.split ? request.split->cuts : std::vector<std::string>())
        append(words, {"--cut", tensor});
    return words;
}

/// The package has the model in a format that the target reads, so that of the source is no fault any more.
void forgetFormat(History& history)
{
    Diagnosis model = *history.current().diagnosis;
    if (std::erase_if(model.findings, [](const Finding& one) { return one.is(CheckProperty::AboutFormat); }) > 0)
        history.replaceCurrent(withDiagnosis(history.current(), std::move(model)));
}

} // namespace

void DocumentOutput::saveModel(const OutputFiles& files)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveModel(files); });
    const Analysis& model = *m_document.diagnosis()->analysis;
    // Work in progress is saved too, and the banner then says what is wrong with it.
    JobRequest request{.files = files, .verifying = m_document.lastVerifyRequest().options, .isForced = true};
    const Result<RuntimePaths> remembered = checkOutputName(model, files).and_then([&] {
        return request.runs(model) ? rememberedRuntimes() : RuntimePaths();
    });
    if (!remembered)
        return emit m_document.queue().failed(remembered.error().message);
    request.verifying.runtimes.remembered = *remembered;
    if (!stepToKeepValues(model, files) && !stepToFillTables(model, files))
        return startJob(request, "Saving");
    const auto fitToFormat = [files](Pipeline& pipeline) {
        return planSteps(pipeline, {.repairs = StepChoices::Repairs::ForOutput}, files)
            .and_then([&](const PlannedSteps& planned) {
                return planned.declined.empty() ? Result<>()
                                                : fail("{} cannot hold the model as it is, and {}.",
                                                       files.model.filename().string(), planned.declined);
            });
    };
    m_document.edit("Preparing the model for that format", fitToFormat);
    m_document.queue().enqueueFirst(Work::Saving, [=, this] { startJob(request, "Saving"); });
}

void DocumentOutput::startJob(JobRequest request, const QString& activity)
{
    request.files.inputs = m_document.laterSources();
    append(request.files.inputs, {request.verifying.inputs, request.verifying.conversion.calibration});
    request.model = {.result = *m_document.diagnosis(), .steps = m_document.history().steps()};
    request.verifying.isForTarget = true;
    const auto work = [request, model = UsersModel(m_document)](const BackgroundJob::Stop& stop) mutable {
        request.verifying.runtimes.stop = &stop;
        return model.original().and_then([&](const Diagnosis& original) {
            // The report says what was wrong for the target, and the model may have been opened for another.
            const TargetPtr& target = request.model.result.analysis->options().target;
            request.model.original = request.files.package.empty() ? original
                                                                   : diagnose(original.analysis->forTarget(target),
                                                                              original.options, original.library);
            return runJob(std::move(request));
        });
    };
    const auto finish = [this, files = request.files, state = m_document.current()](const JobResult& job) {
        if (const Artifact& model = job.artifacts.front(); model.verification && !job.split)
            m_document.noteRun(state, *model.verification);
        // A converted file alone does not keep the edits.
        const bool isPackage = !files.package.empty();
        const bool keepsEdits = !job.artifacts.front().isTemporary || isPackage;
        if (job.isWritten() && keepsEdits && state.steps == m_document.current().steps) {
            m_document.history().setClean();
            if (isPackage)
                forgetFormat(m_document.history());
        }
        if (files.replacesSource) {
            // The history leads back to a file that is no longer there.
            m_document.open(m_document.source());
            m_document.queue().enqueueFirst(Work::Reading,
                                            [this, written = savedBy(job, files)] { emit saved(written); });
        } else if (job.isWritten()) {
            emit saved(savedBy(job, files));
        }
        if (isPackage)
            emit deployed(job);
    };
    m_document.queue().run(Work::Saving, activity, work, finish);
}

void DocumentOutput::saveOverSource()
{
    const Origin& origin = *m_document.diagnosis()->snapshot().origin;
    saveModel({.model = origin.modelPath(), .format = origin.format, .replacesSource = true});
}

void DocumentOutput::deploy(JobRequest request)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { deploy(request); });
    request.renderReport = reportAsHtml;
    request.run = JobRequest::Run::Always;
    request.command = commandToRepeat(m_document.source(), request);
    startJob(std::move(request), "Writing the package, and running it in the runtime");
}

void DocumentOutput::saveCheckpoint(const fs::path& prefix)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveCheckpoint(prefix); });
    const auto write = [files = OutputFiles{.checkpoint = prefix, .inputs = m_document.laterSources()},
                        present = m_document.diagnosis()](const BackgroundJob::Stop& stop) -> Result<Saved> {
        if (const KeyMatching matching = matchKeys(*present->analysis); !matching.candidates.empty())
            return fail("{} has no key in the checkpoint yet. Pair it first.", matching.candidates.begin()->first);
        Pipeline pipeline(present);
        return pipeline.renameCheckpointKeys()
            .and_then([&] {
                return runJob({.files = files,
                               .model = {.result = pipeline.diagnosis()},
                               .verifying = {{.stop = &stop}},
                               .isForced = true});
            })
            .map([&](const JobResult& job) { return savedBy(job, files); });
    };
    m_document.queue().run(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void DocumentOutput::saveText(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveText(path, make); });
    const auto write = [path, make, present = m_document.diagnosis(),
                        later = m_document.laterSources()](const BackgroundJob::Stop& stop) {
        return make().and_then([&](std::string content) -> Result<Saved> {
            WritePlan plan;
            protectInputs(plan, present->snapshot(), {.inputs = later});
            plan.write(path, WritePlan::writerOf(Rope(Bytes(std::move(content)))));
            return stop ? fail("The save was stopped, and nothing was written.")
                        : plan.commit().map([&] { return Saved{path}; });
        });
    };
    m_document.queue().run(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void DocumentOutput::saveRecipe(const fs::path& path)
{
    m_document.queue().enqueue(
        Work::Saving, [=, this] { saveText(path, [steps = m_document.recipe()] { return encodeRecipe(steps); }); });
}

} // namespace gm
