#include "gui/document_output.h"

#include "base/text.h"
#include "deploy/job/steps.h"
#include "formats/origin.h"
#include "gui/document.h"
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
    else if (!files.report.empty())
        saved = {(last.output.empty() ? files.model : last.output).string() + ", with its report"};
    if (!files.model.empty())
        saved.model = std::make_shared<const Diagnosis>(last.result);
    saved.verification = last.verification;
    return saved;
}

std::vector<std::string> commandToRepeat(const Source& source, const OutputFiles& files)
{
    std::vector<std::string> words{
        "graphmedic",           "repair",  source.path, "--no-auto", "--recipe", files.recipe.filename(), "-o",
        files.model.filename(), "--verify"};
    if (!source.options.checkpoint.empty())
        words.insert(words.end(), {"--checkpoint", source.options.checkpoint});
    if (!source.options.tags.empty())
        words.insert(words.end(), {"--tags", join(source.options.tags, ",")});
    for (const char* name : {"pb", "pbtxt", "meta", "saved-model"}) {
        if (files.format == parseFormat(name))
            words.insert(words.end(), {"--format", name});
    }
    return words;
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
    request.files.inputs.push_back(request.verifying.inputs);
    request.model = {*m_document.history().original().diagnosis, *m_document.diagnosis(), m_document.history().steps()};
    request.verifying.isForTarget = true;
    const auto work = [request](const BackgroundJob::Stop& stop) mutable {
        request.verifying.runtimes.stop = &stop;
        return runJob(std::move(request));
    };
    const auto finish = [this, files = request.files, state = m_document.current()](const JobResult& job) {
        if (const Artifact& model = job.artifacts.front(); model.verification && !job.split)
            m_document.noteRun(state, *model.verification);
        // A converted file alone does not keep the edits.
        const bool keepsEdits = !job.artifacts.front().isTemporary || !files.recipe.empty();
        if (job.isWritten() && keepsEdits && state.steps == m_document.current().steps)
            m_document.history().setClean();
        if (files.replacesSource) {
            // The history leads back to a file that is no longer there.
            m_document.open(m_document.source());
            m_document.queue().enqueueFirst(Work::Reading,
                                            [this, written = savedBy(job, files)] { emit saved(written); });
        } else if (job.isWritten()) {
            emit saved(savedBy(job, files));
        }
        if (!files.report.empty())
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
    const std::string name = placeOf(request.files.model);
    request.files.recipe = name + ".recipe.json";
    request.files.report = name + ".html";
    request.renderReport = reportAsHtml;
    request.run = JobRequest::Run::IfPossible;
    request.command = commandToRepeat(m_document.source(), request.files);
    if (request.split)
        request.command.emplace_back("--split");
    for (const std::string& tensor : request.split ? request.split->cuts : std::vector<std::string>())
        append(request.command, {"--cut", tensor});
    startJob(std::move(request), "Writing the file, and running it in the runtime");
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
