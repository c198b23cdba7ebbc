#include "gui/document.h"

#include "analysis/endpoints.h"
#include "base/embedded.h"
#include "support/qt_text.h"

namespace gm {

EmbeddedFiles embeddedSamples();

/// Undo and redo are the same swap.
class Document::Step : public QUndoCommand {
public:
    Step(Document& document, const QString& title, Revision other)
        : QUndoCommand(title), m_document(document), m_other(std::move(other))
    {
    }

    void undo() override { swap(); }
    void redo() override { swap(); }

private:
    void swap() { m_document.moveTo(std::exchange(m_other, m_document.m_current)); }

    Document& m_document;
    Revision m_other;
};

bool Revision::hasChanges() const
{
    return std::ranges::any_of(reports, [](const PassReport& report) { return !report.changes.empty(); });
}

Document::Document() = default;
Document::~Document() = default;

template <typename Work, typename Finish>
void Document::work(const QString& activity, const Work& work, const Finish& finish)
{
    m_activity = activity;
    m_job.start(
        [work](const BackgroundJob::Stop& stop) -> decltype(work(stop)) {
            try {
                return work(stop);
            } catch (const std::bad_alloc&) {
                return fail("There is not enough memory for that.");
            }
        },
        [this, finish](auto result) {
            m_activity.clear();
            if (result)
                finish(*std::move(result));
            else
                emit failed(result.error().message);
            emit activityChanged();
        });
    emit activityChanged();
}

void Document::cancel()
{
    m_job.cancel();
    m_activity.clear();
    emit activityChanged();
}

void Document::open(const std::filesystem::path& path, const OpenOptions& options)
{
    const std::filesystem::path named = path.has_filename() ? path : path.parent_path();
    load(toQt(named.filename().string()), [path, options] { return openModel(path, options); });
}

void Document::openSample()
{
    const EmbeddedFile& sample = embeddedSamples().front();
    load(toQt(sample.name), [sample] { return openBytes(Bytes(nullptr, sample.content), sample.name); });
}

void Document::load(const QString& name, const std::function<Result<Snapshot>()>& read)
{
    work(
        "Opening " + name,
        [read, target = m_analysisOptions.target, checks = m_checkOptions](const BackgroundJob::Stop&) {
            return read().map(
                [&](Snapshot snapshot) { return diagnose(std::move(snapshot), {.target = target}, checks); });
        },
        [this, name](Diagnosis diagnosis) {
            m_name = name;
            m_analysisOptions.inputShapes.clear();
            if (m_analysisOptions.target->dialect != diagnosis.snapshot().dialect)
                m_analysisOptions.target = &diagnosis.analysis->target();
            m_history.clear();
            m_preview.reset();
            m_current = {.diagnosis = std::make_shared<const Diagnosis>(std::move(diagnosis))};
            m_current.before = m_current.diagnosis->snapshot();
            emit opened();
            diagnoseAgain();
        });
}

void Document::setTarget(const Target& target)
{
    if (!diagnosis() || target.dialect == diagnosis()->snapshot().dialect)
        m_analysisOptions.target = &target;
    diagnoseAgain();
}

void Document::tryInputShape(const std::string& input, const Shape& shape)
{
    if (shape.hasRank())
        m_analysisOptions.inputShapes[input] = shape;
    else
        m_analysisOptions.inputShapes.erase(input);
    diagnoseAgain();
}

void Document::setReadsWeights(bool readsWeights)
{
    m_checkOptions.readsWeights = readsWeights;
    diagnoseAgain();
}

void Document::diagnoseAgain()
{
    if (!diagnosis())
        return;
    const AnalysisOptions& used = diagnosis()->analysis->options();
    if (used.target == m_analysisOptions.target && used.inputShapes == m_analysisOptions.inputShapes &&
        diagnosis()->options.readsWeights == m_checkOptions.readsWeights)
        return;
    work(
        "Checking",
        [snapshot = diagnosis()->snapshot(), options = m_analysisOptions, checks = m_checkOptions](
            const BackgroundJob::Stop&) { return Result<Diagnosis>(diagnose(snapshot, options, checks)); },
        [this](Diagnosis fresh) {
            Revision revision = m_current;
            revision.diagnosis = std::make_shared<const Diagnosis>(std::move(fresh));
            moveTo(std::move(revision));
        });
}

void Document::moveTo(Revision revision)
{
    // Work that started from the state before would bring it back.
    cancel();
    m_current = std::move(revision);
    m_preview.reset();
    emit changed();
    diagnoseAgain();
}

void Document::push(const QString& title, Revision revision)
{
    m_analysisOptions.inputShapes = revision.diagnosis->analysis->options().inputShapes;
    m_history.push(new Step(*this, title, std::move(revision)));
}

void Document::edit(const QString& title, const Edit& edit, Mode mode)
{
    if (!diagnosis())
        return;
    work(
        title,
        [edit, start = diagnosis()](const BackgroundJob::Stop& stop) {
            Pipeline pipeline(*start, {.stop = &stop});
            return pipeline.storeInputShapes().and_then([&] { return edit(pipeline); }).map([&] {
                return Revision{std::make_shared<const Diagnosis>(pipeline.diagnosis()), start->snapshot(),
                                pipeline.reports()};
            });
        },
        [this, title, mode](const Revision& revision) {
            if (revision.hasChanges() && mode == Mode::Apply) {
                push(title, revision);
            } else {
                m_preview = revision.hasChanges() ? std::optional(revision) : std::nullopt;
                m_previewTitle = title;
                emit changed();
            }
            emit edited(revision);
        });
}

void Document::applyPreview()
{
    if (!m_preview)
        return;
    const Revision revision = *m_preview;
    push(m_previewTitle, revision);
    emit edited(revision);
}

void Document::discardPreview()
{
    m_preview.reset();
    emit changed();
}

void Document::saveAs(const std::filesystem::path& path, std::optional<Format> format)
{
    work(
        "Saving",
        [path, format, analysis = diagnosis()->analysis](const BackgroundJob::Stop&) {
            return saveModel(analysis->snapshot(), path, {format, proposeSignature(*analysis)});
        },
        [this, path](const std::vector<std::string>& warnings) {
            m_history.setClean();
            emit saved(toQt(path.string()), warnings);
        });
}

} // namespace gm
