#pragma once

#include "base/temporary_folder.h"
#include "deploy/job/known_runs.h"
#include "gui/history.h"
#include "gui/work_queue.h"
#include "import/import.h"
#include "support/view_hub.h"

namespace gm {

/// Where a model came from.
struct Source {
    std::filesystem::path path;
    OpenOptions options;
    /// `path` and the checkpoint then name files among the samples.
    bool isSample = false;
    KerasChoices keras;
    /// Loads a Keras file, in place of the remembered TensorFlow.
    std::string python;
};

struct VerifyRequest {
    VerifyOptions options;
    bool comparesWithOriginal = false;
};

/// The open model: its target, its edits and what was verified of it.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    /// Null until a model is open.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return current().diagnosis; }
    const Revision& current() const { return m_history.current(); }
    /// Null while nothing is being previewed. A comparison with another model is a preview without steps.
    const Revision* preview() const { return m_preview ? &*m_preview : nullptr; }
    /// The preview while there is one, else the present state.
    const Revision& shown() const { return m_preview ? *m_preview : current(); }
    /// What the canvas draws. That of a preview has the removed nodes too.
    const std::shared_ptr<const Diagnosis>& drawnDiagnosis() const;
    const Source& source() const { return m_source; }
    /// The files of checkpoints that were opened later, also by steps that have been undone.
    const std::vector<std::filesystem::path>& laterSources() const { return m_laterSources; }
    QString name() const;
    const Target& target() const { return *m_analysisOptions.target; }
    const TargetPtr& chosenTarget() const { return m_analysisOptions.target; }
    const std::shared_ptr<const Library>& library() const { return m_library; }
    /// All steps from the model as it was opened to its present state.
    Recipe recipe() const { return m_history.recipe(target()); }
    /// Null unless that is the state that was verified last.
    const Verification* verificationOf(const Revision& revision) const;
    /// What runs of the present state have shown.
    KnownRuns knownRuns() const;
    const VerifyRequest& lastVerifyRequest() const { return m_verifyRequest; }
    History& history() { return m_history; }
    WorkQueue& queue() { return m_queue; }

    /// It is asked when an import needs something of the user, and returns whether to try again with the changed
    /// source.
    void setImportHelper(std::function<bool(const ImportRefusal&, Source&)> helper)
    {
        m_importHelper = std::move(helper);
    }
    /// Then replays the recipe. The model that is open stays so if the other cannot be read.
    void open(const Source& source, const Recipe& recipe = {});
    void useCheckpoint(const std::filesystem::path& path);
    void setTarget(const TargetPtr& target);
    /// Does nothing, and returns false, for a name that the library does not have.
    bool setTarget(const std::string& name);
    void addTarget(const std::string& name, const Runtimes& runtimes);
    /// Reads the user's passes and targets again.
    void reloadLibrary();
    void tryInputShape(const std::string& input, const Shape& shape);
    void setReadsWeights(bool readsWeights);

    /// One step of the history. Like `repair` on the command line, it first stores the shapes that are being tried.
    void perform(const Step& step, EditMode mode = EditMode::Apply);
    void edit(const QString& title, const std::function<Result<>(Pipeline&)>& edit, EditMode mode = EditMode::Apply);
    /// Keeps the steps before one that does not fit.
    void replay(const Recipe& recipe);
    /// Makes what `make` gives on the worker the next state, with its target.
    void adoptPreparation(const std::function<Revision()>& make);
    void compareWith(const std::filesystem::path& other);
    void applyPreview();
    void discardPreview();
    /// Runs what is shown.
    void verify(const VerifyRequest& request);
    /// For a run of that state, or of the file that was written of it.
    void noteRun(const Revision& state, const Verification& verification);

signals:
    void opened();
    /// Sentences on how a model was read. It follows `opened`.
    void importNoted(const std::vector<std::string>& notes);
    /// The diagnosis or the preview is another.
    void changed();
    void edited(const gm::Revision& revision);
    void verified();
    void runNoted();
    void libraryChanged();

private:
    /// A state has the same steps for every target, and may be tried at other shapes.
    struct RunsOfState {
        std::shared_ptr<const std::vector<PerformedStep>> steps;
        std::map<std::string, Shape> shapes;
        KnownRuns runs;

        bool areOf(const Revision& state) const
        {
            return steps == state.steps && shapes == state.diagnosis->analysis->options().inputShapes;
        }
    };

    /// `examine` runs on the worker. `finish` gets the source with what the user has added to it.
    void readModel(const Source& source, const QString& activity, const std::function<Revision(Snapshot)>& examine,
                   const std::function<void(const Source&, Revision)>& finish);
    void append(Revision revision);
    void followHistory();
    void diagnoseAgain();

    std::shared_ptr<const Library> m_library;
    Source m_source;
    std::function<bool(const ImportRefusal&, Source&)> m_importHelper;
    AnalysisOptions m_analysisOptions{defaultTarget()};
    CheckOptions m_checkOptions;
    std::optional<Revision> m_preview;
    std::optional<Verification> m_verification;
    std::shared_ptr<const Diagnosis> m_verified;
    VerifyRequest m_verifyRequest;
    std::vector<RunsOfState> m_runs;
    std::vector<std::filesystem::path> m_laterSources;
    History m_history;
    std::shared_ptr<const TemporaryFolder> m_samples;
    WorkQueue m_queue;
};

} // namespace gm
