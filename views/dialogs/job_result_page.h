#pragma once

#include "deploy/job/job_result.h"

#include <QWidget>

class QPlainTextEdit;
class QTextBrowser;

namespace gm {

/// How a deployment has ended: the verdict, what was verified, the files, and the code that consumes them.
class JobResultPage : public QWidget {
public:
    explicit JobResultPage(QWidget* parent = nullptr);

    void showResult(const JobResult& job);
    /// While it is under way, or when it has come to nothing.
    void showMessage(const QString& text);

private:
    QTextBrowser* m_text;
    QPlainTextEdit* m_code;
    QWidget* m_codePart;
};

} // namespace gm
