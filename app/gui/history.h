#pragma once

#include "pipeline/comparison.h"
#include "pipeline/pipeline.h"

#include <QUndoStack>

namespace gm {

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
    /// Another model that the comparison is against, and the name of its file.
    std::shared_ptr<const Diagnosis> comparedWith;
    std::string comparedName;
    /// The name of the target that its steps were made for.
    std::string target;
    /// Only for what Prepare for deployment has made: the steps that it starts from, in place of all earlier ones.
    std::shared_ptr<const std::vector<PerformedStep>> basis;

    bool hasChanges() const { return steps && !steps->empty(); }
};

Revision withDiagnosis(Revision revision, Diagnosis diagnosis);
Revision revisionAfter(const Revision& before, const Pipeline& pipeline, Removed removed);
/// For `steps` that have led from `start` to `result`, and `basis` from the model as it was opened to `start`.
Revision preparedRevision(const Diagnosis& start, std::vector<PerformedStep> basis, Diagnosis result,
                          std::vector<PerformedStep> steps);

/// The states of the open model, one of which is current. Those far from it keep only their snapshot.
class History : public QUndoStack {
    Q_OBJECT

public:
    History();
    ~History() override;

    const Revision& current() const { return m_current; }
    const Revision& original() const { return m_states.front().revision; }
    /// After the model as it was opened, up to the current one. Their diagnoses may be null.
    std::vector<const Revision*> revisions() const;
    /// From the model as it was opened to the current state.
    std::vector<PerformedStep> steps() const;
    /// The same without their reports, which may be large.
    Recipe recipe(const Target& target) const;

    /// Forgets all other states, and does not emit `moved`.
    void startAt(Revision opened);
    void append(Revision revision);
    /// For the same state, checked in another way.
    void replaceCurrent(Revision revision);

signals:
    void moved();

private:
    struct State {
        /// Without its diagnosis and groups while `snapshot` is set.
        Revision revision;
        std::optional<Snapshot> snapshot;
        AnalysisOptions options;
    };

    /// The lists of steps that lead to the current state.
    std::vector<const std::vector<PerformedStep>*> stepLists() const;
    void moveTo(int index);
    void forgetDistantDiagnoses();

    /// By the index of the stack.
    std::vector<State> m_states{1};
    Revision m_current;
};

} // namespace gm
