#pragma once

#include "base/temporary_folder.h"
#include "formats/open.h"
#include "pipeline/comparison.h"
#include "report/export.h"
#include "support/background_job.h"

#include <QUndoStack>

#include <deque>

namespace gm {

/// Where a model came from.
struct Source {
    std::filesystem::path path;
    OpenOptions options;
    /// `path` and the checkpoint then name files among the samples.
    bool isSample = false;
};

/// A state of the model. It is cheap to copy.
struct Revision {
    std::shared_ptr<const Diagnosis> diagnosis;
    /// The findings by cause.
    std::shared_ptr<const std::vector<FindingGroup>> groups;
    /// Against the state before; null for the model as it was opened.
    std::shared_ptr<const Comparison> comparison;
    /// What led here from the state before.
    std::shared_ptr<const std::vector<PerformedStep>> steps;
    std::shared_ptr<const std::vector<PassReport>> reports;
    /// "3 nodes changed"
    std::string summary;
    /// The state before.
    std::shared_ptr<const Revision> parent;

    bool hasChanges() const { return steps && !steps->empty(); }
};

/// What a save has written.
struct Saved {
    std::string what;
    std::vector<std::string> warnings;
    /// Of the model that was written, read back; null for a file that is no model.
    std::shared_ptr<const Diagnosis> model;
    std::optional<Verification> verification;
};

/// The open model with its history. All slow work runs on a worker, one piece at a time: what is asked for during other
/// work waits for its turn.
class Document : public QObject {
    Q_OBJECT

public:
    enum class Mode : std::uint8_t { Apply, Preview };

    Document();
    ~Document() override;

    /// Null until a model is open.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return m_current.diagnosis; }
    const Revision& current() const { return m_current; }
    /// Null while nothing is being previewed. A comparison with another model is a preview without steps.
    const Revision* preview() const { return m_preview ? &*m_preview : nullptr; }
    const Source& source() const { return m_source; }
    QString name() const;
    const Target& target() const { return *m_analysisOptions.target; }
    /// All steps from the model as it was opened to its present state.
    Recipe recipe() const;
    /// The preview while there is one, else the present state.
    const Revision& shown() const { return m_preview ? *m_preview : m_current; }
    /// Null unless what is shown has been verified.
    const Verification* verification() const
    {
        return m_verification && m_verified == shown().diagnosis ? &*m_verification : nullptr;
    }
    QUndoStack& history() { return m_history; }
    /// What the worker is doing; empty while it is idle.
    const QString& activity() const { return m_activity; }
    /// Whether an edit or a save is under way or waiting, whose outcome the user has yet to be told.
    bool isEditing() const { return isBusyWith(Work::Editing); }
    bool isSaving() const { return isBusyWith(Work::Saving); }

    /// Then replays the recipe. The model that is open stays so if the other cannot be read.
    void open(const Source& source, const Recipe& recipe = {});
    void useCheckpoint(const std::filesystem::path& path);
    void setTarget(const Target& target);
    void addTarget(const std::string& name, const Runtimes& runtimes);
    void tryInputShape(const std::string& input, const Shape& shape);
    void setReadsWeights(bool readsWeights);

    /// One step of the history. Like `repair` on the command line, it first stores the shapes that are being tried.
    void perform(const Step& step, Mode mode = Mode::Apply);
    /// Keeps the steps before one that does not fit.
    void replay(const Recipe& recipe);
    void compareWith(const std::filesystem::path& other);
    void applyPreview();
    void discardPreview();
    /// Runs what is shown.
    void verify(const VerifyOptions& options, bool comparesWithOriginal);
    /// A save that is already bringing its files into place still ends, and says so.
    void stop();

    // These are in document_output.cpp. A model whose output cannot hold its variables is first frozen, as a step.
    void saveAs(const std::filesystem::path& path, std::optional<Format> format);
    /// Keeps a backup, and opens the result.
    void saveOverSource();
    /// Writes the model, and beside it its recipe and a report. If the state was verified, so is the file.
    void exportForDeployment(const std::filesystem::path& path, std::optional<Format> format);
    void saveRecipe(const std::filesystem::path& path);
    /// With the keys that the graph asks for.
    void saveCheckpoint(const std::filesystem::path& prefix);
    /// `make` runs on the worker.
    void savePicture(const std::filesystem::path& path, const std::function<Result<std::string>()>& make);

signals:
    void opened();
    /// The diagnosis or the preview is another.
    void changed();
    void edited(const gm::Revision& revision);
    void verified();
    void saved(const gm::Saved& saved);
    /// Work has ended early because of something that the user did.
    void stopped(const std::string& message);
    void failed(const std::string& message);
    void activityChanged();

private:
    class Command;

    /// Checking is done anew whenever it is needed, so only that may be dropped without a word.
    enum class Work : std::uint8_t { Checking, Reading, Editing, Saving };

    struct Request {
        Work kind = Work::Checking;
        std::function<void()> start;
    };

    template <typename Task, typename Finish>
    void work(Work kind, const QString& activity, const Task& task, const Finish& finish);
    /// `start` looks at the state only when its turn has come.
    void request(Work kind, std::function<void()> start);
    bool isBusyWith(Work kind) const;
    void setActivity(const QString& activity);
    /// Returns a sentence about the requests, if any mattered.
    std::string dropWaiting();
    void abandon(std::string_view reason);
    void saveModel(const ExportRequest& files);
    void writeModel(const ExportRequest& files, bool verifies);
    void saveText(const std::filesystem::path& path, const std::function<Result<std::string>()>& make);
    void edit(const QString& title, const std::function<Result<>(Pipeline&)>& edit, Mode mode);
    void push(Revision revision);
    void moveTo(Revision revision);
    void diagnoseAgain();
    const Revision& original() const;
    std::vector<PerformedStep> allSteps() const;

    Source m_source;
    AnalysisOptions m_analysisOptions;
    CheckOptions m_checkOptions;
    Revision m_current;
    std::optional<Revision> m_preview;
    std::optional<Verification> m_verification;
    std::shared_ptr<const Diagnosis> m_verified;
    VerifyOptions m_verifyOptions;
    bool m_comparesWithOriginal = false;
    /// The files of checkpoints that were opened later, also by steps that have been undone.
    std::vector<std::filesystem::path> m_laterSources;
    QString m_activity;
    Work m_work = Work::Checking;
    std::deque<Request> m_waiting;
    QUndoStack m_history;
    std::shared_ptr<const TemporaryFolder> m_samples;
    BackgroundJob m_job;
};

template <typename Task, typename Finish>
void Document::work(Work kind, const QString& activity, const Task& task, const Finish& finish)
{
    m_work = kind;
    m_job.start(
        [task](const BackgroundJob::Stop& stop) -> decltype(task(stop)) {
            try {
                return task(stop);
            } catch (const std::bad_alloc&) {
                return fail("There is not enough memory for that.");
            } catch (const std::filesystem::filesystem_error& error) {
                return fail("{}: {}.", error.path1().string(), error.code().message());
            }
        },
        [this, finish](auto result) {
            m_activity.clear();
            if (result)
                finish(*std::move(result));
            else
                emit failed(result.error().message + dropWaiting());
            setActivity(m_activity);
        });
    setActivity(activity);
}

} // namespace gm
