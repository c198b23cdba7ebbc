#include "gui/page_parts.h"

#include "deploy/package/host.h"
#include "deploy/package/package.h"
#include "deploy/verify/runtime_search.h"
#include "dialogs/deployment_form.h"
#include "dialogs/dialogs.h"
#include "formats/origin.h"
#include "gui/users_model.h"
#include "panels/finding_text.h"
#include "panels/verify_panel.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QClipboard>
#include <QDesktopServices>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QStackedWidget>
#include <QUrl>

namespace gm {
namespace {

using Found = std::vector<std::pair<NeededRuntime, FoundRuntime>>;

QString describe(const Found& found)
{
    const auto& [last, runtime] = found.back();
    for (const auto& [other, missing] : found) {
        if (missing.version.empty())
            return toQt(fmt::format("No {} was found, so {}.", other.title(),
                                    other.target == last.target ? "nothing proves the result"
                                                                : "the result is only partly verified"));
    }
    return toQt(fmt::format("{}, in {}", runtime.version, runtime.path));
}

/// How a deployment has ended: the verdict, what was verified, the files, and the code that consumes them.
class JobResultPage : public QWidget {
public:
    JobResultPage()
    {
        m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
        m_code->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        QPushButton* copy =
            makeButton("copyCode", "Copy", [this] { QGuiApplication::clipboard()->setText(m_code->toPlainText()); });
        m_codePart =
            widgetOf(makeColumn({makeRow({new QLabel("<b>To load it</b>, as run.py does"), nullptr, copy}), m_code}));
        setLayout(makeColumn({{m_text, 3}, {m_codePart, 2}}));
    }

    /// While it is under way, or when it has come to nothing.
    void showMessage(const QString& text)
    {
        m_text->setPlainText(text);
        m_codePart->hide();
    }

    void showResult(const JobResult& job)
    {
        QString html;
        const Artifact& last = job.artifacts.back();
        if (!job.isWritten()) {
            const std::string cause = last.result.hasErrors() ? ": " + last.result.findings.front().cause : "";
            html += "<p><b>Nothing was written, since " + toHtml(job.blocker + cause) + ".</b></p>";
        }
        const auto names =
            mapped(job.files, [](const std::filesystem::path& file) { return file.filename().string(); });
        if (job.isWritten())
            html += "<p><b>Written</b> to " + toHtml(job.package.string()) + ": " + toHtml(join(names)) + "</p>";
        if (job.artifacts.front().verification->verdict == Verification::Verdict::Failed)
            html += "<p>Close this and press F6: Verify then offers to find where it differs, or to cut it down.</p>";
        for (const Artifact& artifact : job.artifacts) {
            if (job.artifacts.size() > 1)
                html += "<p><b>" + toHtml(artifact.title()) + "</b></p>";
            html += describeAsHtml(*artifact.verification);
        }
        html += toParagraphs(describeParts(job));
        html += toParagraphs(job.warnings);
        m_text->setHtml(html);
        m_code->setPlainText(QString::fromStdString(job.isWritten() ? loadingCodeOf(job).python : ""));
        m_codePart->setVisible(!m_code->toPlainText().isEmpty());
    }

private:
    QTextBrowser* m_text = makeBrowser("jobResult", "How it has ended");
    QPlainTextEdit* m_code = makeReadOnlyText("loadingCode", "The code that loads it");
    QWidget* m_codePart;
};

/// The guided way from a model to files that are proved in a target. Its steps go into the history as one,
/// which the next preparation leaves out.
class DeploymentDialog : public QDialog {
public:
    /// `verifying` has what the user has set under Verify.
    DeploymentDialog(ModelPage& page, VerifyOptions verifying)
        : QDialog(&page), m_document(page.document()), m_output(page.output()), m_verifying(std::move(verifying)),
          m_form(new DeploymentForm(*m_document.diagnosis(), page.files().suggestedPath(""), page.cuts))
    {
        setWindowTitle("Prepare for deployment");
        setObjectName("deployment");
        setAttribute(Qt::WA_DeleteOnClose);
        resize(800, 620);
        m_pages->addWidget(m_form);
        m_pages->addWidget(m_outcome);
        QBoxLayout* row = makeRow({nullptr});
        const auto add = [&](const QString& name, const QString& text, const std::function<void()>& action) {
            row->addWidget(m_buttons[name] = makeButton(name, text, action));
        };
        add("goBack", "&Back", [this] { showEnd({}); });
        add("writeAnyway", "&Write it anyway", [this] { startJob(true); });
        add("openIr", "Open the &IR", [this, &page] {
            emit page.openRequested({m_job->artifacts.back().output}, {m_form->choices().target->name});
            accept();
        });
        const auto browse = [](const std::filesystem::path& path) {
            QDesktopServices::openUrl(QUrl::fromLocalFile(toQtPath(path)));
        };
        add("openPackage", "Open the &folder", [=, this] { browse(m_job->package); });
        add("openReport", "Open the &report", [=, this] { browse(m_job->package / kReportOfPackage); });
        add("prepare", "&Prepare", [this] { prepare(); });
        add("close", "Close", [this] { reject(); });
        m_buttons["prepare"]->setDefault(true);
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_pages);
        column->addLayout(row);

        connect(m_form, &DeploymentForm::targetChanged, this, &DeploymentDialog::findRuntimes);
        connect(m_form, &DeploymentForm::choicesChanged, this, &DeploymentDialog::plan);
        connect(m_form, &DeploymentForm::readinessChanged, this, &DeploymentDialog::showButtons);
        connect(m_form, &DeploymentForm::checkpointRequested, this, [&page] { page.files().openCheckpoint({}); });
        connect(m_form, &DeploymentForm::cutRequested, this, [this, &page] {
            const DeploymentChoices choices = m_form->choices();
            m_document.setTarget(firstTargetFor(Dialect::TensorFlow, choices.target));
            for (const auto& [name, shape] : choices.shapes)
                m_document.tryInputShape(name, shape);
            accept();
            emit page.cutRequested();
        });
        connect(m_form, &DeploymentForm::runtimesRequested, this, [this] {
            askForRuntimes(this, m_document.library()->targets());
            m_verifying.runtimes.remembered.clear();
            findRuntimes();
        });
        connect(&m_document, &Document::changed, this, &DeploymentDialog::plan);
        connect(&m_document.queue(), &WorkQueue::failed, this, &DeploymentDialog::showEnd);
        connect(&m_document.queue(), &WorkQueue::stopped, this, &DeploymentDialog::showEnd);
        connect(&m_document.queue(), &WorkQueue::activityChanged, this, [this] {
            if (m_isRunning && !m_document.queue().isIdle())
                m_outcome->showMessage(m_document.queue().activity() + "…");
        });
        connect(&m_output, &DocumentOutput::deployed, this, &DeploymentDialog::showResult);
        findRuntimes();
        plan();
    }

    void reject() override
    {
        if (m_isRunning && !m_document.queue().isIdle())
            m_document.queue().stop();
        else
            QDialog::reject();
    }

private:
    void showButtons()
    {
        const bool isAsking = m_pages->currentWidget() == m_form;
        const bool isWritten = !isAsking && m_job && m_job->isWritten();
        m_buttons["prepare"]->setVisible(isAsking);
        m_buttons["prepare"]->setEnabled(m_form->isReady() && !m_planning.isRunning());
        m_buttons["goBack"]->setVisible(!isAsking && !m_isRunning && !isWritten);
        m_buttons["writeAnyway"]->setVisible(!isAsking && m_job && !isWritten);
        m_buttons["openPackage"]->setVisible(isWritten);
        m_buttons["openReport"]->setVisible(isWritten);
        m_buttons["openIr"]->setVisible(isWritten && m_job->artifacts.size() > 1);
        m_buttons["close"]->setText(m_isRunning ? "Stop" : "Close");
    }

    void plan()
    {
        if (m_pages->currentWidget() != m_form)
            return;
        m_form->showPlanning();
        m_planning.start(
            [model = UsersModel(m_document), choices = m_form->choices(),
             dialect = m_document.diagnosis()->snapshot().dialect](const BackgroundJob::Stop& stop) {
                UsersModel::Basis basis = model.basisFor(firstTargetFor(dialect, choices.target), {.stop = &stop});
                Result<DeploymentPlan> plan = planDeployment(basis.model, choices, {.stop = &stop});
                return std::pair(std::move(basis), std::move(plan));
            },
            [this](const auto& planned) {
                m_basis = planned.first;
                m_form->showPlan(planned.second, m_basis.keepsEarlierRepairs);
            });
        showButtons();
    }

    void findRuntimes()
    {
        const TargetPtr target = m_form->choices().target;
        const Dialect dialect = m_document.diagnosis()->snapshot().dialect;
        m_verifying.runtimes.remembered.merge(rememberedRuntimes().value_or(RuntimePaths()));
        m_form->showRuntime("Looking for the runtime…");
        m_searching.start(
            [needed = runtimesToRun(firstTargetFor(dialect, target), dialect),
             model = m_document.diagnosis()->snapshot().origin->userPath(),
             runtimes = m_verifying.runtimes](const BackgroundJob::Stop& stop) mutable {
                runtimes.stop = &stop;
                runtimes.search = std::make_shared<RuntimeSearch>(model);
                Found found;
                for (const NeededRuntime& one : needed) {
                    const FoundRuntime& runtime = found.emplace_back(one, findRuntime(one, runtimes)).second;
                    if (!runtime.version.empty())
                        runtimes.remembered.emplace(one.name(), runtime.path);
                }
                return found;
            },
            [this](const Found& found) {
                for (const auto& [one, runtime] : found) {
                    if (!runtime.version.empty() &&
                        m_verifying.runtimes.remembered.emplace(one.name(), runtime.path).second &&
                        one.isMetBy(runtime.version))
                        m_found[one.name()] = runtime.path;
                }
                m_form->showRuntime(describe(found));
                if (std::exchange(m_awaitsRuntimes, false) && m_isRunning)
                    startJob(false);
            });
    }

    void prepare()
    {
        if (!m_form->mayReplaceFiles())
            return;
        m_pages->setCurrentWidget(m_outcome);
        m_outcome->showMessage("Looking for the runtime…");
        m_isRunning = true;
        m_document.discardPreview();
        m_document.adoptPreparation([basis = m_basis, plan = *m_form->plan()] {
            return preparedRevision(basis.model, basis.steps, plan.result, plan.steps);
        });
        m_awaitsRuntimes = m_searching.isRunning();
        if (!m_awaitsRuntimes)
            startJob(false);
        showButtons();
    }

    void startJob(bool isForced)
    {
        // Failing to keep them costs only the next search.
        for (const auto& [name, path] : std::exchange(m_found, {}))
            static_cast<void>(rememberRuntime(name, path));
        m_job.reset();
        m_isRunning = true;
        const DeploymentChoices choices = m_form->choices();
        m_verifying.conversion = choices.conversion;
        m_output.deploy({.files = asPackage(*m_basis.model.analysis, m_form->output()),
                         .target = choices.target,
                         .split = m_form->plan()->split,
                         .verifying = m_verifying,
                         .isForced = isForced});
        showButtons();
    }

    void showResult(const JobResult& job)
    {
        m_isRunning = false;
        m_job = job;
        m_outcome->showResult(job);
        showButtons();
    }

    /// Without a message, it goes back to the questions.
    void showEnd(const std::string& message)
    {
        m_isRunning = false;
        m_job.reset();
        m_outcome->showMessage(toQt(message));
        m_pages->setCurrentWidget(message.empty() ? static_cast<QWidget*>(m_form) : m_outcome);
        plan();
        showButtons();
    }

    Document& m_document;
    DocumentOutput& m_output;
    VerifyOptions m_verifying;
    /// Those that were found, and are remembered once they are used.
    RuntimePaths m_found;
    UsersModel::Basis m_basis;
    DeploymentForm* m_form;
    JobResultPage* m_outcome = new JobResultPage;
    QStackedWidget* m_pages = new QStackedWidget;
    std::map<QString, QPushButton*> m_buttons;
    std::optional<JobResult> m_job;
    bool m_awaitsRuntimes = false;
    bool m_isRunning = false;
    BackgroundJob m_planning;
    BackgroundJob m_searching;
};

} // namespace

void prepareForDeployment(ModelPage& page)
{
    // What stands under Verify counts as the runtime of the target that it is for.
    VerifyOptions verifying = page.workspace().views().verification->options();
    Runtimes& runtimes = verifying.runtimes;
    for (const auto& [target, path] : {std::pair(&page.document().target(), &runtimes.ofTarget),
                                       {defaultTarget().get(), &runtimes.python},
                                       {defaultTarget(Dialect::OpenVino).get(), &runtimes.openVino}}) {
        if (!path->empty())
            runtimes.remembered.emplace(target->name, std::exchange(*path, ""));
    }
    (new DeploymentDialog(page, std::move(verifying)))->open();
}

} // namespace gm
