#pragma once

#include "formats/open.h"
#include "formats/save.h"
#include "pipeline/pipeline.h"
#include "support/background_job.h"

#include <QUndoStack>

namespace gm {

/// A state that some passes led to.
struct Revision {
    std::shared_ptr<const Diagnosis> diagnosis;
    Snapshot before;
    std::vector<PassReport> reports;

    bool hasChanges() const;
};

/// The open model with its history. All slow work runs on a worker, one piece at a time.
class Document : public QObject {
    Q_OBJECT

public:
    using Edit = std::function<Result<>(Pipeline&)>;
    enum class Mode : std::uint8_t { Apply, Preview };

    Document();
    ~Document() override;

    /// Null until a model is open.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return m_current.diagnosis; }
    const Revision& current() const { return m_current; }
    /// Null while nothing is being previewed.
    const Revision* preview() const { return m_preview ? &*m_preview : nullptr; }
    const QString& name() const { return m_name; }
    const Target& target() const { return *m_analysisOptions.target; }
    QUndoStack& history() { return m_history; }
    /// What the worker is doing; empty while it is idle.
    const QString& activity() const { return m_activity; }

    /// The model that is open stays so if this fails.
    void open(const std::filesystem::path& path, const OpenOptions& options = {});
    void openSample();
    void setTarget(const Target& target);
    void tryInputShape(const std::string& input, const Shape& shape);
    void setReadsWeights(bool readsWeights);

    /// One step of the history. Like `repair` on the command line, it first stores the shapes that are being tried.
    void edit(const QString& title, const Edit& edit, Mode mode = Mode::Apply);
    void applyPreview();
    void discardPreview();
    void saveAs(const std::filesystem::path& path, std::optional<Format> format);
    void cancel();

signals:
    void opened();
    /// The diagnosis or the preview is another.
    void changed();
    void edited(const gm::Revision& revision);
    void saved(const QString& path, const std::vector<std::string>& warnings);
    void failed(const std::string& message);
    void activityChanged();

private:
    class Step;

    template <typename Work, typename Finish>
    void work(const QString& activity, const Work& work, const Finish& finish);
    void load(const QString& name, const std::function<Result<Snapshot>()>& read);
    void push(const QString& title, Revision revision);
    void moveTo(Revision revision);
    void diagnoseAgain();

    QString m_name;
    AnalysisOptions m_analysisOptions;
    CheckOptions m_checkOptions;
    Revision m_current;
    std::optional<Revision> m_preview;
    QString m_previewTitle;
    QString m_activity;
    QUndoStack m_history;
    BackgroundJob m_job;
};

} // namespace gm
