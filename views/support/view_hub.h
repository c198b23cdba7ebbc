#pragma once

#include "network/node_ref.h"
#include "pipeline/comparison.h"
#include "pipeline/pipeline.h"

#include <QObject>

namespace gm {

enum class EditMode : std::uint8_t { Apply, Preview };

/// What a node has computed in a run, and what the original has.
struct ComparedTensors {
    NodeRef node;
    Tensor value;
    Tensor original;
};

/// What the views of one model show, and what they ask of its owner. They decide nothing.
class ViewHub : public QObject {
    Q_OBJECT

public:
    /// The present state; null until a model is open.
    std::shared_ptr<const Diagnosis> model;
    /// What the canvas draws, which may be a preview.
    std::shared_ptr<const Diagnosis> drawn;
    /// Of the last step or the preview; null for none.
    std::shared_ptr<const Comparison> comparison;
    std::shared_ptr<const std::vector<PassReport>> reports;
    ComparedTensors compared;

signals:
    void modelOpened();
    void modelChanged();
    void failed(const std::string& message);
    /// `step` counts among those of `editsRequested`.
    void editFailed(std::size_t step, const std::string& message);

    /// With kNoNode, the whole graph.
    void nodeChosen(gm::NodeRef node);
    void findingChosen(const gm::Finding& finding);
    void causeChosen(const std::string& cause, const std::string& target);
    void editRequested(const gm::Step& step);
    /// They are one step of the history, and all hold or none.
    void editsRequested(const std::vector<gm::Step>& steps);
    /// For all findings of its cause. Without a mode it is previewed, unless the user has to give its parameters.
    void repairRequested(const gm::Finding& finding, std::optional<gm::EditMode> mode);
    /// A shape of unknown rank takes the trial back.
    void shapeTried(const std::string& input, const gm::Shape& shape);
    /// With an empty path, the user has yet to choose one.
    void checkpointChosen(const QString& path);
    void newCheckpointRequested();
};

} // namespace gm
