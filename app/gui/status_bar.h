#pragma once

#include "pipeline/pipeline.h"
#include "support/background_job.h"

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QPushButton;

namespace gm {

/// Says where the model loads and where it fails, and what the window is working on.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(QWidget* parent = nullptr);

    void setDiagnosis(const std::shared_ptr<const Diagnosis>& diagnosis);
    /// Empty for none.
    void setActivity(const QString& activity, bool canCancel);
    bool isChecking() const { return m_job.isRunning(); }

signals:
    void cancelRequested();
    void verdictsFound(const std::shared_ptr<const gm::Diagnosis>& diagnosis, const std::vector<gm::Verdict>& verdicts);

private:
    void checkOtherTargets();
    QLabel* m_verdict;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    /// A large model is checked for the other targets once the user pauses.
    QTimer m_pause;
    std::shared_ptr<const Diagnosis> m_diagnosis;
    BackgroundJob m_job;
};

} // namespace gm
