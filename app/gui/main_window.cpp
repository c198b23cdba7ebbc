#include "gui/main_window.h"

#include "analysis/calls.h"
#include "canvas/canvas.h"
#include "gui/file_actions.h"
#include "gui/status_bar.h"
#include "panels/banner.h"
#include "panels/changes_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/inspector.h"
#include "panels/outline.h"
#include "panels/pass_dialog.h"
#include "panels/pass_editor.h"
#include "panels/search_box.h"
#include "support/qt_text.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QComboBox>
#include <QLabel>
#include <QMimeData>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QTabWidget>

namespace gm {
namespace {

bool offersAutomaticRepair(const Findings& findings)
{
    return std::ranges::any_of(findings, [](const Finding& finding) {
        const Result<const Pass*> pass = finding.repairs.empty() ? fail("") : findPass(finding.repairs.front());
        return finding.severity != Severity::Note && pass && (*pass)->isAutomatic;
    });
}

std::vector<std::string> declinedIn(const std::vector<PassReport>& reports)
{
    std::vector<std::string> reasons;
    for (const PassReport& report : reports)
        reasons.insert(reasons.end(), report.declined.begin(), report.declined.end());
    return reasons;
}

} // namespace

MainWindow::MainWindow()
    : m_files(new FileActions(m_document, this)), m_canvas(new Canvas), m_banner(new Banner), m_outline(new Outline),
      m_inspector(new Inspector), m_findings(new FindingsPanel), m_passEditor(new PassEditor),
      m_changes(new ChangesPanel), m_errors(new ErrorPanel), m_search(new SearchBox), m_status(new StatusBar),
      m_pages(new QStackedWidget), m_tabs(new QTabWidget), m_trail(new QLabel), m_targets(new QComboBox)
{
    setWindowTitle("GraphMedic");
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    resize(1380, 860);
    m_pages->addWidget(makeWelcome());
    m_pages->addWidget(makeWorkspace());
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(m_banner);
    column->addWidget(m_pages, 1);
    setStatusBar(m_status);
    makeFileAndEditMenus();
    makeViewMenu();
    makeRepairMenu();
    makeHelpMenu();
    makeToolBar();
    connectViews();
    showActivity();
}

MainWindow::~MainWindow()
{
    // The document goes before the views, and its history would still report to them.
    m_document.history().disconnect(this);
}

void MainWindow::connectViews()
{
    connect(&m_document, &Document::opened, this, &MainWindow::showOpened);
    connect(&m_document, &Document::changed, this, &MainWindow::showState);
    connect(&m_document, &Document::edited, this, &MainWindow::showEdit);
    connect(&m_document, &Document::failed, this, &MainWindow::showFailure);
    connect(&m_document, &Document::activityChanged, this, &MainWindow::showActivity);
    connect(&m_document, &Document::saved, this, [this](const QString& path, const std::vector<std::string>& warnings) {
        m_banner->announce(warnings.empty() ? Banner::Tone::Good : Banner::Tone::Neutral,
                           "Saved " + path + ". " + toQt(join(warnings, " ")));
    });
    connect(&m_document.history(), &QUndoStack::cleanChanged, this,
            [this](bool isClean) { setWindowModified(!isClean); });
    connect(m_status, &StatusBar::cancelRequested, &m_document, &Document::cancel);
    connect(m_targets, &QComboBox::activated, this, [this](int row) { m_document.setTarget(targets()[row]); });

    connect(m_canvas, &Canvas::nodeSelected, m_inspector, &Inspector::showNode);
    connect(m_canvas, &Canvas::nodeActivated, this, &MainWindow::enterCall);
    connect(m_canvas, &Canvas::drawingChanged, this, &MainWindow::showActivity);
    connect(m_trail, &QLabel::linkActivated, this, [this] { goTo(kMainGraph, kNoNode); });
    connect(m_outline, &NodeList::nodeChosen, this, &MainWindow::goTo);
    connect(m_changes, &NodeList::nodeChosen, this, &MainWindow::goTo);
    connect(m_search, &SearchBox::nodeChosen, this, &MainWindow::goTo);
    connect(m_inspector, &Inspector::nodeChosen, this, &MainWindow::goTo);
    connect(m_inspector, &Inspector::shapeTried, &m_document, &Document::tryInputShape);

    connect(m_findings, &FindingsPanel::nodeChosen, this, &MainWindow::goTo);
    connect(m_findings, &FindingsPanel::findingChosen, this, &MainWindow::goToFinding);
    connect(m_findings, &FindingsPanel::previewRequested, this,
            [this](const std::string& cause) { repairCause(cause, Document::Mode::Preview); });
    connect(m_findings, &FindingsPanel::applyRequested, this,
            [this](const std::string& cause) { repairCause(cause, Document::Mode::Apply); });
    connect(m_findings, &FindingsPanel::editRequested, this, [this](const std::string& pass) {
        m_passEditor->openPass(pass);
        showTab(m_passEditor);
    });
    connect(m_passEditor, &PassEditor::runRequested, this, &MainWindow::runScript);
    connect(m_errors, &ErrorPanel::explainRequested, this, &MainWindow::explain);
    connect(m_errors, &ErrorPanel::causeChosen, this, &MainWindow::goToCause);
}

bool MainWindow::isSettled() const
{
    return m_document.activity().isEmpty() && !m_canvas->isDrawing() && !m_outline->isLoading() &&
           !m_status->isChecking() && !m_explaining.isRunning();
}

void MainWindow::showOpened()
{
    setWindowTitle(QString(m_document.name()).replace("[*]", "[*][*]") + "[*] – GraphMedic");
    m_pages->setCurrentIndex(1);
    m_explaining.cancel();
    m_canvas->reset();
    m_inspector->showNode(kMainGraph, kNoNode);
    m_files->fillTagMenu(*m_tagMenu);
    const Dialect dialect = m_document.diagnosis()->snapshot().dialect;
    for (const auto& [action, pass] : m_passActions)
        action->setVisible(pass->dialect.value_or(dialect) == dialect);
    for (int row = 0; row < m_targets->count(); ++row)
        qobject_cast<QStandardItemModel*>(m_targets->model())->item(row)->setEnabled(targets()[row].dialect == dialect);
    showState();
    showTab(m_findings);
    if (m_document.diagnosis()->hasErrors())
        m_findings->goToCause(m_document.diagnosis()->findings.front().cause);
}

void MainWindow::showState()
{
    const Revision& shown = m_document.preview() != nullptr ? *m_document.preview() : m_document.current();
    m_canvas->setModel(shown.diagnosis, changesBetween(shown.before, shown.diagnosis->snapshot()));
    m_inspector->setDiagnosis(shown.diagnosis);
    m_outline->setDiagnosis(shown.diagnosis);
    m_search->setDiagnosis(shown.diagnosis);
    m_changes->showChanges(shown.before, shown.diagnosis->snapshot(), shown.reports);
    m_findings->setDiagnosis(m_document.diagnosis());
    m_status->setDiagnosis(m_document.diagnosis());
    announceState();
    if (m_document.preview() == nullptr && m_tabs->currentWidget() == m_changes && !m_document.current().hasChanges())
        showTab(m_findings);
    if (!m_awaitedCause.empty() && m_findings->goToCause(std::exchange(m_awaitedCause, "")))
        showTab(m_findings);
}

void MainWindow::announceState()
{
    const Diagnosis& diagnosis = *m_document.diagnosis();
    const std::string_view target = diagnosis.analysis->target().title;
    if (const Revision* preview = m_document.preview()) {
        const std::string text = fmt::format("Preview: {}. Before: {}. After: {}.",
                                             summarize(changesBetween(preview->before, preview->diagnosis->snapshot())),
                                             summarize(diagnosis.findings), summarize(preview->diagnosis->findings));
        const auto thenShowFindings = [this](void (Document::*action)()) {
            return [this, action] {
                (m_document.*action)();
                showTab(m_findings);
            };
        };
        m_banner->announce(Banner::Tone::Neutral, toQt(text),
                           {{"&Keep", thenShowFindings(&Document::applyPreview)},
                            {"Dis&card", thenShowFindings(&Document::discardPreview)}});
    } else if (diagnosis.hasErrors()) {
        const std::string text = fmt::format("This model fails in {}: {}. {}.", target,
                                             counted(countOf(diagnosis.findings, Severity::Error), "error"),
                                             diagnosis.findings.front().cause);
        std::vector<Banner::Choice> choices;
        if (offersAutomaticRepair(diagnosis.findings))
            choices.push_back({"Repair all", [this] { m_repairAll->trigger(); }});
        m_banner->announce(Banner::Tone::Bad, toQt(text), choices);
    } else if (diagnosis.snapshot().isEdited()) {
        const std::string text =
            fmt::format("No errors are left for {}. The last step is marked in green: {}.", target,
                        summarize(changesBetween(m_document.current().before, diagnosis.snapshot())));
        m_banner->announce(Banner::Tone::Good, toQt(text), {{"Save as…", [this] { m_saveAs->trigger(); }}});
    } else {
        m_banner->hide();
    }
}

void MainWindow::showEdit(const Revision& revision)
{
    const std::vector<std::string> declined = declinedIn(revision.reports);
    if (std::exchange(m_isRunningScript, false)) {
        std::string text;
        for (const PassReport& report : revision.reports)
            text += report.output;
        for (const std::string& reason : declined)
            text += "Declined: " + printable(reason) + "\n";
        m_passEditor->showOutcome(text + summarize(changesBetween(revision.before, revision.diagnosis->snapshot())),
                                  false);
    }
    if (m_document.preview() != nullptr)
        showTab(m_changes);
    else if (!declined.empty())
        m_banner->announce(Banner::Tone::Bad, toQt("Declined: " + joinFirst(declined, 1) + "."));
    else if (!revision.hasChanges())
        m_banner->announce(Banner::Tone::Neutral, "There was nothing to change.");
}

void MainWindow::showFailure(const std::string& message)
{
    if (std::exchange(m_isRunningScript, false))
        m_passEditor->showOutcome(message, true);
    m_banner->announce(Banner::Tone::Bad, toQt(message));
}

void MainWindow::showActivity()
{
    const bool isWorking = !m_document.activity().isEmpty();
    const bool canEdit = m_document.diagnosis() && !isWorking;
    m_status->setActivity(!isWorking && m_canvas->isDrawing() ? "Drawing" : m_document.activity(), isWorking);
    for (QAction* action : m_modelActions)
        action->setEnabled(canEdit);
    m_findings->setRepairsEnabled(canEdit);
    m_targets->setEnabled(!isWorking);
    m_targets->setCurrentText(toQt(m_document.target().title));
    if (!m_document.diagnosis())
        return;
    const auto& graphs = m_document.diagnosis()->snapshot().graphs;
    QString trail = m_document.name().toHtmlEscaped();
    if (const GraphId graph = m_canvas->graph(); graph != kMainGraph && graph < std::ssize(graphs) && graphs[graph])
        trail = "<a href=\"#main\">" + trail + "</a> › " + toHtml(graphs[graph]->name);
    m_trail->setText(trail + (m_canvas->drawing().isFallback
                                  ? " · <i>simple layout, since Graphviz failed or took too long</i>"
                                  : ""));
}

void MainWindow::showTab(QWidget* tab)
{
    m_tabs->setCurrentWidget(tab);
    tab->setFocus();
}

void MainWindow::goTo(GraphId graph, NodeId node)
{
    if (!m_document.diagnosis() || graph >= std::ssize(m_document.diagnosis()->snapshot().graphs))
        return;
    m_canvas->reveal(graph, node);
    m_inspector->showNode(graph, node);
}

void MainWindow::goToFinding(const Finding& finding)
{
    m_canvas->reveal(finding.graph, finding.node, finding.chain);
    m_inspector->showNode(finding.graph, finding.node);
}

void MainWindow::enterCall(GraphId graph, NodeId node)
{
    const Analysis& analysis =
        *(m_document.preview() != nullptr ? m_document.preview()->diagnosis : m_document.diagnosis())->analysis;
    const Node* call =
        analysis.snapshot().graphs[graph] ? analysis.snapshot().graphs[graph]->nodes.find(node) : nullptr;
    if (call == nullptr)
        return;
    // A loop's body, or the branch for true, is what people come for.
    const std::optional<Call> known = callOf(*call, analysis.ops());
    const std::vector<GraphId> functions = known ? known->functions : functionsUsedBy(*call, analysis.ops());
    if (!functions.empty() && functions.front() != kNoGraph)
        goTo(functions.front(), kNoNode);
}

void MainWindow::repairAll()
{
    m_document.edit("Repair all", [](Pipeline& pipeline) { return pipeline.repairAll(); });
}

void MainWindow::previewPass(const Pass& pass)
{
    if (const std::optional<PassArguments> arguments = askForArguments(this, pass))
        m_document.edit(
            toQt(pass.name), [&pass, arguments](Pipeline& pipeline) { return pipeline.run(pass, *arguments); },
            Document::Mode::Preview);
}

void MainWindow::repairCause(const std::string& cause, Document::Mode mode)
{
    const Findings& findings = m_document.diagnosis()->findings;
    const auto finding = std::ranges::find(findings, cause, &Finding::cause);
    const Result<const Pass*> pass =
        finding == findings.end() || finding->repairs.empty() ? fail("") : findPass(finding->repairs.front());
    if (pass && std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired))
        return previewPass(**pass);
    constexpr qsizetype kLongestTitle = 70;
    const QString title =
        toQt(cause).left(kLongestTitle).replace("&", "&&") + (std::ssize(cause) > kLongestTitle ? "…" : "");
    m_document.edit("Repair: " + title, [cause](Pipeline& pipeline) { return pipeline.repairCause(cause); }, mode);
}

void MainWindow::runScript(const std::string& source, const std::string& name, const std::string& arguments)
{
    m_isRunningScript = true;
    m_document.edit("Run " + toQt(name), [=](Pipeline& pipeline) {
        return parsePassCall("script:" + arguments).and_then([&](const auto& call) {
            return loadPass(source, name, pipeline.limits()).and_then([&](const Pass& pass) {
                return pipeline.run(pass, call.second);
            });
        });
    });
}

void MainWindow::explain(const std::string& errorText)
{
    const std::shared_ptr<const Analysis> analysis = m_document.diagnosis()->analysis;
    m_explaining.start([analysis, errorText](const BackgroundJob::Stop&) { return explainError(*analysis, errorText); },
                       [this, analysis](const Explanation& explanation) {
                           m_errors->showExplanation(*analysis, explanation);
                           if (!explanation.causes.empty())
                               goToFinding(explanation.causes.front());
                           else if (explanation.node != kNoNode)
                               goTo(explanation.graph, explanation.node);
                       });
}

void MainWindow::goToCause(const std::string& cause, std::string_view target)
{
    if (const Result<const Target*> other = findTarget(target); other && *other != &m_document.target()) {
        m_awaitedCause = cause;
        m_document.setTarget(**other);
    } else if (m_findings->goToCause(cause)) {
        showTab(m_findings);
    }
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(m_files->mayDropEdits());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    const QList<QUrl> urls = event->mimeData()->urls();
    if (urls.size() == 1 && urls.front().isLocalFile())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    m_files->openPath(event->mimeData()->urls().value(0).toLocalFile());
}

} // namespace gm
