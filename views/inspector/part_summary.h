#pragma once

#include "picture/picture_request.h"
#include "support/background_job.h"

#include <QLabel>

namespace gm {

class Canvas;

/// Sums up what is selected on the canvas, or else the model: parameters, bytes and multiply-adds. For a layer it also
/// links to its ops and weights.
class PartSummary : public QLabel {
    Q_OBJECT

public:
    explicit PartSummary(QWidget* parent = nullptr);

    /// `whole` is asked while nothing is selected.
    void showSelection(const Canvas& canvas, const std::shared_ptr<const SharedNetwork>& whole);
    bool isLoading() const { return m_job.isRunning(); }

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);

private:
    BackgroundJob m_job;
};

} // namespace gm
