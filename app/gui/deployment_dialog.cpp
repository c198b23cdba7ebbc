#include "gui/deployment_dialog.h"

#include "dialogs/deployment_form.h"
#include "dialogs/job_result_page.h"
#include "dialogs/runtimes_dialog.h"
#include "gui/document.h"
#include "gui/document_output.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDesktopServices>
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

} // namespace

DeploymentDialog::DeploymentDialog(Document& document, DocumentOutput& output, VerifyOptions verifying,
                                   const QString& stem, QWidget* parent)
    : QDialog(parent), m_document(document), m_output(output), m_verifying(std::move(verifying)),
      m_form(new DeploymentForm(*document.diagnosis(), stem)), m_outcome(new JobResultPage), m_pages(new QStackedWidget)
{
    setWindowTitle("Prepare for deployment");
    setObjectName("deployment");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(760, 580);
    m_pages->addWidget(m_form);
    m_pages->addWidget(m_outcome);
    QBoxLayout* row = makeRow({nullptr});
    const auto add = [&](const QString& name, const QString& text, const std::function<void()>& action) {
        row->addWidget(m_buttons[name] = makeButton(name, text, action));
    };
    add("goBack", "&Back", [this] { showEnd({}); });
    add("writeAnyway", "&Write it anyway", [this] { startJob(true); });
    add("openIr", "Open the &IR", [this] {
        emit openRequested(m_job->artifacts.back().output, m_form->choices().target->name);
        accept();
    });
    add("openReport", "Open the &report",
        [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(toQtPath(m_form->output()) + ".html")); });
    add("prepare", "&Prepare", [this] { prepare(); });
    add("close", "Close", [this] { reject(); });
    m_buttons["prepare"]->setDefault(true);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_pages);
    column->addLayout(row);

    connect(m_form, &DeploymentForm::targetChanged, this, &DeploymentDialog::findRuntimes);
    connect(m_form, &DeploymentForm::choicesChanged, this, &DeploymentDialog::plan);
    connect(m_form, &DeploymentForm::readinessChanged, this, &DeploymentDialog::showButtons);
    connect(m_form, &DeploymentForm::checkpointRequested, this, &DeploymentDialog::checkpointRequested);
    connect(m_form, &DeploymentForm::runtimesRequested, this, [this] {
        RuntimesDialog(m_document.library()->targets(), this).exec();
        m_verifying.runtimes.remembered.clear();
        findRuntimes();
    });
    connect(&document, &Document::changed, this, &DeploymentDialog::plan);
    connect(&document.queue(), &WorkQueue::failed, this, &DeploymentDialog::showEnd);
    connect(&document.queue(), &WorkQueue::stopped, this, &DeploymentDialog::showEnd);
    connect(&document.queue(), &WorkQueue::activityChanged, this, [this] {
        if (m_isRunning && !m_document.queue().isIdle())
            m_outcome->showMessage(m_document.queue().activity() + "…");
    });
    connect(&output, &DocumentOutput::deployed, this, &DeploymentDialog::showResult);
    findRuntimes();
    plan();
}

void DeploymentDialog::reject()
{
    if (m_isRunning && !m_document.queue().isIdle())
        m_document.queue().stop();
    else
        QDialog::reject();
}

void DeploymentDialog::showButtons()
{
    const bool isAsking = m_pages->currentWidget() == m_form;
    const bool isWritten = !isAsking && m_job && m_job->isWritten();
    m_buttons["prepare"]->setVisible(isAsking);
    m_buttons["prepare"]->setEnabled(m_form->isReady() && !m_planning.isRunning());
    m_buttons["goBack"]->setVisible(!isAsking && !m_isRunning && !isWritten);
    m_buttons["writeAnyway"]->setVisible(!isAsking && m_job && !isWritten);
    m_buttons["openReport"]->setVisible(isWritten);
    m_buttons["openIr"]->setVisible(isWritten && m_job->artifacts.size() > 1);
    m_buttons["close"]->setText(m_isRunning ? "Stop" : "Close");
}

void DeploymentDialog::plan()
{
    if (m_pages->currentWidget() != m_form)
        return;
    m_form->showPlanning();
    m_planning.start([model = m_document.diagnosis(), choices = m_form->choices()](
                         const BackgroundJob::Stop& stop) { return planDeployment(*model, choices, {.stop = &stop}); },
                     [this](const Result<DeploymentPlan>& plan) { m_form->showPlan(plan); });
    showButtons();
}

void DeploymentDialog::findRuntimes()
{
    const TargetPtr target = m_form->choices().target;
    const Dialect dialect = m_document.diagnosis()->snapshot().dialect;
    m_verifying.runtimes.remembered.merge(rememberedRuntimes().value_or(RuntimePaths()));
    m_form->showRuntime("Looking for the runtime…");
    m_searching.start(
        [needed = runtimesToRun(firstTargetFor(dialect, target), dialect),
         known = m_verifying.runtimes](const BackgroundJob::Stop& stop) {
            Runtimes runtimes = known;
            runtimes.stop = &stop;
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

void DeploymentDialog::prepare()
{
    if (!m_form->mayReplaceFiles())
        return;
    m_pages->setCurrentWidget(m_outcome);
    m_outcome->showMessage("Looking for the runtime…");
    m_isRunning = true;
    m_document.discardPreview();
    const DeploymentPlan& plan = *m_form->plan();
    m_document.setTarget(plan.result.analysis->options().target);
    for (const PerformedStep& performed : plan.steps)
        m_document.perform(performed.step);
    m_awaitsRuntimes = m_searching.isRunning();
    if (!m_awaitsRuntimes)
        startJob(false);
    showButtons();
}

void DeploymentDialog::startJob(bool isForced)
{
    // Failing to keep them costs only the next search.
    for (const auto& [name, path] : std::exchange(m_found, {}))
        static_cast<void>(rememberRuntime(name, path));
    m_job.reset();
    m_isRunning = true;
    m_output.deploy({.files = {.model = m_form->output(), .format = m_form->plan()->format, .replacesConverted = true},
                     .target = m_form->choices().target,
                     .verifying = m_verifying,
                     .isForced = isForced});
    showButtons();
}

void DeploymentDialog::showResult(const JobResult& job)
{
    m_isRunning = false;
    m_job = job;
    m_outcome->showResult(job);
    showButtons();
}

/// Without a message, it goes back to the questions.
void DeploymentDialog::showEnd(const std::string& message)
{
    m_isRunning = false;
    m_job.reset();
    m_outcome->showMessage(toQt(message));
    m_pages->setCurrentWidget(message.empty() ? static_cast<QWidget*>(m_form) : m_outcome);
    plan();
    showButtons();
}

} // namespace gm
