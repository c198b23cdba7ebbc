#include "gui/document_output.h"

#include "base/text.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "gui/document.h"
#include "keys/key_matching.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

using Work = WorkQueue::Kind;

/// All that the worker needs, as it was when the save began.
struct SaveJob {
    ExportRequest files;
    Handover handover;
    std::optional<VerifyOptions> verifying;
    bool comparesWithOriginal = false;
};

tl::unexpected<Error> saveWasStopped()
{
    return fail("The save was stopped, and nothing was written.");
}

std::string describe(const ExportRequest& files, const Export& written)
{
    if (files.replacesSource)
        return fmt::format("{}. The original is kept as {}", files.model.string(),
                           written.backup().filename().string());
    if (files.report.empty())
        return files.model.empty() ? files.checkpoint : files.model;
    return fmt::format("{}, with {} and {}", files.model.string(), files.report.filename().string(),
                       files.recipe.filename().string());
}

Result<Saved> carryOut(SaveJob job, const BackgroundJob::Stop& stop)
{
    Export files(job.files);
    Result<Diagnosis> written = files.stage(job.handover.result);
    if (!written)
        return failure(written);
    if (job.verifying) {
        job.verifying->runtimes.stop = &stop;
        Result<Verification> verification =
            files.verify(job.comparesWithOriginal ? job.handover.original.analysis.get() : nullptr, *job.verifying);
        if (!verification)
            return failure(verification);
        job.handover.verification = *std::move(verification);
    }
    if (stop)
        return saveWasStopped();
    return files.commit(job.handover).map([&] {
        return Saved{describe(job.files, files), files.warnings(),
                     job.files.model.empty() ? nullptr : std::make_shared<const Diagnosis>(*std::move(written)),
                     job.handover.verification};
    });
}

Result<> freezeFor(Pipeline& pipeline, const Step& freeze, const fs::path& output)
{
    Result<> done = pipeline.perform(freeze);
    if (done && !pipeline.diagnosis().snapshot().variables.areFrozen)
        return fail("{} cannot hold the values of the variables, and freezing declined: {}.",
                    output.filename().string(),
                    pipeline.reports().empty() ? "" : join(pipeline.reports().back().declined, "; "));
    return done.and_then([&] { return pipeline.perform({Step::Kind::RepairAll}); });
}

std::vector<std::string> commandToRepeat(const Source& source, const fs::path& recipe, const fs::path& output,
                                         std::optional<Format> format)
{
    std::vector<std::string> words{"graphmedic", "repair",          source.path, "--no-auto",
                                   "--recipe",   recipe.filename(), "-o",        output.filename()};
    if (!source.options.checkpoint.empty())
        words.insert(words.end(), {"--checkpoint", source.options.checkpoint});
    if (!source.options.tags.empty())
        words.insert(words.end(), {"--tags", join(source.options.tags, ",")});
    for (const char* name : {"pb", "pbtxt", "meta", "saved-model"}) {
        if (format == parseFormat(name))
            words.insert(words.end(), {"--format", name});
    }
    return words;
}

} // namespace

void DocumentOutput::saveModel(const ExportRequest& files)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveModel(files); });
    const std::optional<Step> freeze = stepToKeepValues(*m_document.diagnosis()->analysis, files);
    const bool verifies = m_document.verificationOf(m_document.current()) != nullptr && !files.report.empty();
    const std::optional<Step> fill = stepToFillTables(*m_document.diagnosis()->analysis, files);
    if (!freeze && !fill)
        return writeModel(files, verifies);
    m_document.edit(
        freeze ? "Freezing" : "Registering table initializers",
        [=](Pipeline& pipeline) {
            return freeze ? freezeFor(pipeline, *freeze, files.model) : pipeline.perform(*fill);
        },
        Document::Mode::Apply);
    m_document.queue().enqueueFirst(Work::Saving, [=, this] { writeModel(files, verifies); });
}

void DocumentOutput::writeModel(const ExportRequest& files, bool verifies)
{
    SaveJob job{files,
                {.original = *m_document.history().original().diagnosis,
                 .result = *m_document.diagnosis(),
                 .steps = m_document.history().steps()}};
    const VerifyRequest& verified = m_document.lastVerifyRequest();
    job.files.inputs = m_document.laterSources();
    job.files.inputs.push_back(verified.options.inputs);
    job.handover.command = commandToRepeat(m_document.source(), files.recipe, files.model, files.format);
    if (verifies)
        job.verifying = verified.options;
    job.comparesWithOriginal = verified.comparesWithOriginal;
    m_document.queue().run(
        Work::Saving, "Saving", [job](const BackgroundJob::Stop& stop) { return carryOut(job, stop); },
        [this, files, state = m_document.current().steps](const Saved& written) {
            if (state == m_document.current().steps)
                m_document.history().setClean();
            if (!files.replacesSource)
                return emit saved(written);
            // The history leads back to a file that is no longer there.
            m_document.open(m_document.source());
            m_document.queue().enqueueFirst(Work::Reading, [this, written] { emit saved(written); });
        });
}

void DocumentOutput::saveAs(const fs::path& path, std::optional<Format> format)
{
    saveModel({.model = path, .format = format});
}

void DocumentOutput::saveOverSource()
{
    const Origin& origin = *m_document.diagnosis()->snapshot().origin;
    saveModel({.model = origin.modelPath(), .format = origin.format, .replacesSource = true});
}

void DocumentOutput::exportForDeployment(const fs::path& path, std::optional<Format> format)
{
    const std::string name = placeOf(path);
    saveModel({.model = path, .format = format, .recipe = name + ".recipe.json", .report = name + ".html"});
}

void DocumentOutput::saveCheckpoint(const fs::path& prefix)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveCheckpoint(prefix); });
    const auto write = [files = ExportRequest{.checkpoint = prefix, .inputs = m_document.laterSources()},
                        present = m_document.diagnosis()](const BackgroundJob::Stop& stop) -> Result<Saved> {
        if (const KeyMatching matching = matchKeys(*present->analysis); !matching.candidates.empty())
            return fail("{} has no key in the checkpoint yet. Pair it first.", matching.candidates.begin()->first);
        Pipeline pipeline(*present);
        return pipeline.renameCheckpointKeys().and_then(
            [&] { return carryOut({files, {.result = pipeline.diagnosis()}}, stop); });
    };
    m_document.queue().run(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void DocumentOutput::writeText(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    const auto write = [path, make, present = m_document.diagnosis(),
                        later = m_document.laterSources()](const BackgroundJob::Stop& stop) {
        return make().and_then([&](std::string content) -> Result<Saved> {
            WritePlan plan;
            spareSources(plan, present->snapshot());
            for (const fs::path& source : later)
                plan.spare(source);
            plan.write(path, WritePlan::writerOf(Rope(Bytes(std::move(content)))));
            return stop ? saveWasStopped() : plan.commit().map([&] { return Saved{path}; });
        });
    };
    m_document.queue().run(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void DocumentOutput::saveRecipe(const fs::path& path)
{
    m_document.queue().enqueue(
        Work::Saving, [=, this] { writeText(path, [steps = m_document.recipe()] { return encodeRecipe(steps); }); });
}

void DocumentOutput::savePicture(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    m_document.queue().enqueue(Work::Saving, [=, this] { writeText(path, make); });
}

} // namespace gm
