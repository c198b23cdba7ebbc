// All that a Document writes.

#include "gui/document.h"

#include "analysis/key_matching.h"
#include "base/text.h"
#include "formats/origin.h"
#include "formats/save.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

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

void Document::saveModel(const ExportRequest& files)
{
    if (!m_activity.isEmpty())
        return request(Work::Saving, [=, this] { saveModel(files); });
    const std::optional<Step> freeze = stepToKeepValues(*diagnosis()->analysis, files);
    const bool verifies = m_verification && m_verified == diagnosis() && !files.report.empty();
    if (!freeze)
        return writeModel(files, verifies);
    edit("Freezing", [=](Pipeline& pipeline) { return freezeFor(pipeline, *freeze, files.model); }, Mode::Apply);
    m_waiting.push_front({Work::Saving, [=, this] { writeModel(files, verifies); }});
}

void Document::writeModel(const ExportRequest& files, bool verifies)
{
    SaveJob job{files, {.original = *original().diagnosis, .result = *diagnosis(), .steps = allSteps()}};
    job.files.inputs = m_laterSources;
    job.files.inputs.push_back(m_verifyOptions.inputs);
    job.handover.command = commandToRepeat(m_source, files.recipe, files.model, files.format);
    if (verifies)
        job.verifying = m_verifyOptions;
    job.comparesWithOriginal = m_comparesWithOriginal;
    work(
        Work::Saving, "Saving", [job](const BackgroundJob::Stop& stop) { return carryOut(job, stop); },
        [this, files, state = m_current.steps](const Saved& written) {
            if (state == m_current.steps)
                m_history.setClean();
            if (!files.replacesSource)
                return emit saved(written);
            // The history leads back to a file that is no longer there.
            open(m_source);
            m_waiting.push_front({Work::Reading, [this, written] { emit saved(written); }});
        });
}

void Document::saveAs(const fs::path& path, std::optional<Format> format)
{
    saveModel({.model = path, .format = format});
}

void Document::saveOverSource()
{
    const Origin& origin = *diagnosis()->snapshot().origin;
    saveModel({.model = origin.modelPath(), .format = origin.format, .replacesSource = true});
}

void Document::exportForDeployment(const fs::path& path, std::optional<Format> format)
{
    const std::string name = placeOf(path);
    saveModel({.model = path, .format = format, .recipe = name + ".recipe.json", .report = name + ".html"});
}

void Document::saveCheckpoint(const fs::path& prefix)
{
    if (!m_activity.isEmpty())
        return request(Work::Saving, [=, this] { saveCheckpoint(prefix); });
    const auto write = [files = ExportRequest{.checkpoint = prefix, .inputs = m_laterSources},
                        present = diagnosis()](const BackgroundJob::Stop& stop) -> Result<Saved> {
        if (const KeyMatching matching = matchKeys(*present->analysis); !matching.candidates.empty())
            return fail("{} has no key in the checkpoint yet. Pair it first.", matching.candidates.begin()->first);
        Pipeline pipeline(*present);
        return pipeline.renameCheckpointKeys().and_then(
            [&] { return carryOut({files, {.result = pipeline.diagnosis()}}, stop); });
    };
    work(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void Document::saveText(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    const auto write = [path, make, present = diagnosis(), later = m_laterSources](const BackgroundJob::Stop& stop) {
        return make().and_then([&](std::string content) -> Result<Saved> {
            WritePlan plan;
            spareSources(plan, present->snapshot());
            for (const fs::path& source : later)
                plan.spare(source);
            plan.write(path, WritePlan::writerOf(Rope(Bytes(std::move(content)))));
            return stop ? saveWasStopped() : plan.commit().map([&] { return Saved{path}; });
        });
    };
    work(Work::Saving, "Saving", write, [this](const Saved& written) { emit saved(written); });
}

void Document::saveRecipe(const fs::path& path)
{
    request(Work::Saving, [=, this] { saveText(path, [steps = recipe()] { return encodeRecipe(steps); }); });
}

void Document::savePicture(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    request(Work::Saving, [=, this] { saveText(path, make); });
}

} // namespace gm
