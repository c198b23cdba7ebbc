#include "gui/document_output.h"

#include "base/text.h"
#include "formats/endings.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "gui/document.h"
#include "keys/key_matching.h"
#include "report/report.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

using Work = WorkQueue::Kind;

tl::unexpected<Error> saveWasStopped()
{
    return fail("The save was stopped, and nothing was written.");
}

std::string describe(const ExportRequest& files, const Export& written)
{
    if (files.replacesSource)
        return fmt::format("{}. The original is kept as {}", files.model.string(),
                           written.backup().filename().string());
    return files.model.empty() ? files.checkpoint : files.model;
}

Result<Saved> carryOut(const ExportRequest& request, const Handover& handover, const BackgroundJob::Stop& stop)
{
    Export files(request);
    Result<Diagnosis> written = files.stage(handover.result);
    if (!written)
        return failure(written);
    if (stop)
        return saveWasStopped();
    return files.commit(handover).map([&] {
        return Saved{describe(request, files), files.warnings(),
                     request.model.empty() ? nullptr : std::make_shared<const Diagnosis>(*std::move(written))};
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
    if (const Result<> named = checkEnding(m_document.diagnosis()->snapshot(), files.model); !named)
        return emit m_document.queue().failed(named.error().message);
    const std::optional<Step> freeze = stepToKeepValues(*m_document.diagnosis()->analysis, files);
    const std::optional<Step> fill = stepToFillTables(*m_document.diagnosis()->analysis, files);
    if (!freeze && !fill)
        return writeModel(files);
    m_document.edit(
        freeze ? "Freezing" : "Registering table initializers",
        [=](Pipeline& pipeline) {
            return freeze ? freezeFor(pipeline, *freeze, files.model) : pipeline.perform(*fill);
        },
        Document::Mode::Apply);
    m_document.queue().enqueueFirst(Work::Saving, [=, this] { writeModel(files); });
}

Handover DocumentOutput::presentHandover() const
{
    return {.original = *m_document.history().original().diagnosis,
            .result = *m_document.diagnosis(),
            .steps = m_document.history().steps()};
}

void DocumentOutput::writeModel(const ExportRequest& files)
{
    ExportRequest request = files;
    request.inputs = m_document.laterSources();
    request.inputs.push_back(m_document.lastVerifyRequest().options.inputs);
    m_document.queue().run(
        Work::Saving, "Saving",
        [request, handover = presentHandover()](const BackgroundJob::Stop& stop) {
            return carryOut(request, handover, stop);
        },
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

void DocumentOutput::deliver(DeliveryRequest request)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { deliver(request); });
    ExportRequest& files = request.files;
    const std::string name = placeOf(files.model);
    files.recipe = name + ".recipe.json";
    files.report = name + ".html";
    files.renderReport = reportAsHtml;
    files.inputs = m_document.laterSources();
    files.inputs.push_back(request.verifying.inputs);
    request.handover = presentHandover();
    request.handover.command = commandToRepeat(m_document.source(), files.recipe, files.model, files.format);
    request.verifying.isForTarget = true;
    const auto carry = [request](const BackgroundJob::Stop& stop) {
        DeliveryRequest stoppable = request;
        stoppable.verifying.runtimes.stop = &stop;
        return gm::deliver(std::move(stoppable));
    };
    m_document.queue().run(Work::Saving, "Writing the file, and running it in the runtime", carry,
                           [this, state = m_document.current().steps](const Delivery& delivery) {
                               const Handover& last =
                                   delivery.handover.next ? *delivery.handover.next : delivery.handover;
                               if (delivery.objection.empty() && state == m_document.current().steps)
                                   m_document.history().setClean();
                               if (delivery.objection.empty())
                                   emit saved({last.output.string() + ", with its report",
                                               {},
                                               std::make_shared<const Diagnosis>(last.result),
                                               last.verification});
                               emit delivered(delivery);
                           });
}

void DocumentOutput::saveCheckpoint(const fs::path& prefix)
{
    if (!m_document.queue().isIdle())
        return m_document.queue().enqueue(Work::Saving, [=, this] { saveCheckpoint(prefix); });
    const auto write = [files = ExportRequest{.checkpoint = prefix, .inputs = m_document.laterSources()},
                        present = m_document.diagnosis()](const BackgroundJob::Stop& stop) -> Result<Saved> {
        if (const KeyMatching matching = matchKeys(*present->analysis); !matching.candidates.empty())
            return fail("{} has no key in the checkpoint yet. Pair it first.", matching.candidates.begin()->first);
        Pipeline pipeline(present);
        return pipeline.renameCheckpointKeys().and_then(
            [&] { return carryOut(files, {.result = pipeline.diagnosis()}, stop); });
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
