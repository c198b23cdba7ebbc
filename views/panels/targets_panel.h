#pragma once

#include "deploy/job/target_status.h"
#include "support/background_job.h"
#include "support/node_list.h"

namespace gm {

/// A row for each target that reads the model, with how far the model is from loading there.
class TargetsPanel : public NodeList {
    Q_OBJECT

public:
    explicit TargetsPanel(ViewHub& hub);

    /// Lists the targets without verdicts, which take seconds on a large model.
    void showPending(const Diagnosis& diagnosis);
    /// Shows them at once, and then tries the repairs for one target after another.
    void showStatuses(std::shared_ptr<const Diagnosis> diagnosis, std::vector<TargetStatus> statuses);
    bool isWorking() const { return m_job.isRunning(); }
    QSize sizeHint() const override { return {260, (7 * (fontMetrics().height() + 1)) + 4}; }

signals:
    void targetChosen(const gm::TargetPtr& target);

private:
    void listTargets(const Target& chosen);
    void showRow(int row, const TargetStatus& status);
    void tryRepairsFrom(int row);

    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::vector<TargetStatus> m_statuses;
    BackgroundJob m_job{nullptr, BackgroundJob::Order::OneAtATime};
};

} // namespace gm
