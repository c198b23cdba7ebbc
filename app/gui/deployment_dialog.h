#pragma once

#include "deploy/job/job_result.h"
#include "deploy/verify/runtime_search.h"
#include "support/background_job.h"

#include <QDialog>

class QPushButton;
class QStackedWidget;

namespace gm {

class JobResultPage;
class DeploymentForm;
class Document;
class DocumentOutput;

/// The guided way from a model to files that are proved in a target. Its steps go into the document's history.
class DeploymentDialog : public QDialog {
    Q_OBJECT

public:
    /// `verifying` has what the user has set under Verify. `stem` is the path to propose, without an extension.
    DeploymentDialog(Document& document, DocumentOutput& output, VerifyOptions verifying, const QString& stem,
                     QWidget* parent);

    void reject() override;

signals:
    void checkpointRequested();
    void openRequested(const std::filesystem::path& file, const std::string& target);

private:
    void plan();
    void findRuntimes();
    void prepare();
    void startJob(bool isForced);
    void showResult(const JobResult& job);
    void showEnd(const std::string& message);
    void showButtons();

    Document& m_document;
    DocumentOutput& m_output;
    VerifyOptions m_verifying;
    /// Those that were found, and are remembered once they are used.
    RuntimePaths m_found;
    DeploymentForm* m_form;
    JobResultPage* m_outcome;
    QStackedWidget* m_pages;
    std::map<QString, QPushButton*> m_buttons;
    std::optional<JobResult> m_job;
    bool m_awaitsRuntimes = false;
    bool m_isRunning = false;
    BackgroundJob m_planning;
    BackgroundJob m_searching;
};

} // namespace gm
