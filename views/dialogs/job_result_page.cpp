#include "dialogs/job_result_page.h"

#include "panels/finding_text.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QTextBrowser>

namespace gm {

JobResultPage::JobResultPage(QWidget* parent) : QWidget(parent), m_text(new QTextBrowser), m_code(new QPlainTextEdit)
{
    m_text->setObjectName("jobResult");
    m_text->setAccessibleName("How it has ended");
    m_text->setOpenLinks(false);
    m_text->document()->setDefaultStyleSheet("p { margin: 0 0 6px 0 }");
    m_code->setObjectName("loadingCode");
    m_code->setAccessibleName("The code that loads it");
    m_code->setReadOnly(true);
    m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_code->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QPushButton* copy =
        makeButton("copyCode", "Copy", [this] { QGuiApplication::clipboard()->setText(m_code->toPlainText()); });
    m_codePart = widgetOf(makeColumn({widgetOf(makeRow({new QLabel("<b>To load it</b>"), nullptr, copy})), m_code}));
    QBoxLayout* column = makeColumn({m_text, m_codePart});
    column->setStretch(0, 3);
    column->setStretch(1, 2);
    setLayout(column);
}

void JobResultPage::showMessage(const QString& text)
{
    m_text->setPlainText(text);
    m_codePart->hide();
}

void JobResultPage::showResult(const JobResult& job)
{
    QString html;
    const Artifact& last = job.artifacts.back();
    if (!job.isWritten()) {
        const std::string cause = last.result.hasErrors() ? ": " + last.result.findings.front().cause : "";
        html += "<p><b>Nothing was written, since " + toHtml(job.blocker + cause) + ".</b></p>";
    }
    if (job.artifacts.front().verification->verdict == Verification::Verdict::Failed)
        html += "<p>Close this and press F6: Verify then offers to find where it differs, or to cut it down.</p>";
    for (const Artifact& artifact : job.artifacts) {
        if (job.artifacts.size() > 1)
            html += "<p><b>" + toHtml(artifact.title()) + "</b></p>";
        html += describeAsHtml(*artifact.verification);
    }
    for (const std::string& warning : job.warnings)
        html += "<p>" + toHtml(warning) + "</p>";
    std::vector<std::string> names;
    for (const std::filesystem::path& file : job.files)
        names.push_back(file.filename());
    if (job.isWritten())
        html += "<p><b>Written</b> to " + toHtml(job.files.front().parent_path().string()) + ": " +
                toHtml(join(names)) + "</p>";
    m_text->setHtml(html);
    m_code->setPlainText(QString::fromStdString(job.codeToLoad()));
    m_codePart->setVisible(!names.empty() && !m_code->toPlainText().isEmpty());
}

} // namespace gm
