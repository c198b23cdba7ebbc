#include "gui/main_window.h"

#include "analysis/calls.h"
#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/file_actions.h"
#include "gui/graph_actions.h"
#include "gui/recovery.h"
#include "gui/status_bar.h"
#include "inspector/inspector.h"
#include "panels/banner.h"
#include "panels/changes_panel.h"
#include "panels/checkpoint_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/outline.h"
#include "panels/pass_dialog.h"
#include "panels/search_box.h"
#include "panels/trail.h"
#include "panels/verify_panel.h"
#include "support/icons.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QCloseEvent>
#include <QComboBox>
#include <QInputDialog>
#include <QMimeData>
#include <QStackedWidget>
#include <QTabWidget>

namespace gm {

MainWindow::MainWindow(bool remembers)
    : m_settings(remembers), m_notice(new Banner("notice")), m_banner(new Banner("banner")),
      m_files(new FileActions(m_document, m_settings, *m_notice, this)), m_canvas(new Canvas),
      m_trail(new Trail(*m_canvas)), m_outline(new Outline), m_inspector(new Inspector),
      m_graphActions(new GraphActions(m_document, *m_canvas, *m_inspector)), m_findings(new FindingsPanel),
      m_passEditor(new PassEditor), m_changes(new ChangesPanel), m_errors(new ErrorPanel),
      m_checkpoint(new CheckpointPanel), m_verification(new VerifyPanel), m_search(new SearchBox),
      m_status(new StatusBar), m_pages(new QStackedWidget), m_workspace(new QMainWindow), m_tabs(new QTabWidget),
      m_targets(new QComboBox)
{
    setWindowTitle("GraphMedic");
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    arrangeWorkspace();
    makeFileMenu();
    makeEditMenu();
    makeViewMenu();
    makeRepairMenu();
    makeHelpMenu();
    makeToolBar();
    connectDocument();
    connectViews();
    restoreSettings();
    showActivity();
    if (remembers)
        m_recovery = std::make_unique<Recovery>(m_document, *m_notice, [this] { return m_files->mayDropEdits(); });
}

MainWindow::~MainWindow()
{
    // The document goes before the views, and its history would still report to them.
    m_document.history().disconnect(this);
}

void MainWindow::connectDocument()
{
    connect(&m_document, &Document::opened, this, &MainWindow::showOpened);
    connect(&m_document, &Document::changed, this, &MainWindow::showState);
    connect(&m_document, &Document::edited, this, &MainWindow::showEdit);
    connect(&m_document, &Document::failed, this, &MainWindow::showFailure);
    connect(&m_document, &Document::activityChanged, this, &MainWindow::showActivity);
    connect(&m_document, &Document::verified, this,
            [this] { m_verification->showVerification(m_document.verification()); });
    connect(&m_document, &Document::saved, this, &MainWindow::showSaved);
    connect(&m_document, &Document::stopped, this, &MainWindow::showStopped);
    connect(&m_document.history(), &QUndoStack::cleanChanged, this,
            [this](bool isClean) { setWindowModified(!isClean); });
    connect(m_status, &StatusBar::cancelRequested, &m_document, &Document::stop);
    connect(m_targets, &QComboBox::activated, this, [this](int row) { m_document.setTarget(targets()[row]); });
}

void MainWindow::connectViews()
{
    connect(m_canvas, &Canvas::nodeSelected, m_inspector, &Inspector::showNode);
    connect(m_canvas, &Canvas::nodeActivated, this, &MainWindow::enterCall);
    connect(m_canvas, &Canvas::drawingChanged, this, &MainWindow::showActivity);
    connect(m_trail, &Trail::placeChosen, this, [this](GraphId graph, NodeId node) { jumpTo(graph, node); });
    connect(m_outline, &NodeList::nodeChosen, this, &MainWindow::goTo);
    connect(m_changes, &ChangesPanel::nodeChosen, this, &MainWindow::goTo);
    connect(m_search, &SearchBox::nodeChosen, this, [this](GraphId graph, NodeId node) {
        goTo(graph, node);
        m_canvas->setFocus();
    });
    connect(m_inspector, &Inspector::nodeChosen, this, &MainWindow::goTo);
    connect(m_inspector, &Inspector::shapeTried, &m_document, &Document::tryInputShape);
    connect(m_inspector, &Inspector::editRequested, this, [this](const Step& step) { m_document.perform(step); });
    connect(m_inspector, &Inspector::failed, this, &MainWindow::showFailure);

    connect(m_findings, &FindingsPanel::nodeChosen, this, &MainWindow::goTo);
    connect(m_findings, &FindingsPanel::findingChosen, this, &MainWindow::goToFinding);
    connect(m_findings, &FindingsPanel::previewRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Preview); });
    connect(m_findings, &FindingsPanel::applyRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Apply); });
    connect(m_findings, &FindingsPanel::editRequested, m_passEditor, &PassEditor::openPass);
    connect(m_findings, &FindingsPanel::newPassRequested, m_passEditor, &PassEditor::openNew);
    connect(m_findings, &FindingsPanel::editRequested, this, [this] { showTab(m_passEditor); });
    connect(m_findings, &FindingsPanel::newPassRequested, this, [this] { showTab(m_passEditor); });
    connect(m_passEditor, &PassEditor::passSaved, this, &MainWindow::listPasses);
    connect(m_passEditor, &PassEditor::runRequested, this, [this](const Step& step) {
        m_isRunningScript = true;
        m_document.perform(step);
    });
    connect(m_errors, &ErrorPanel::explainRequested, this, &MainWindow::explain);
    connect(m_errors, &ErrorPanel::causeChosen, this, &MainWindow::goToCause);
    connect(m_checkpoint, &CheckpointPanel::openRequested, m_files, &FileActions::openCheckpoint);
    connect(m_checkpoint, &CheckpointPanel::writeRequested, m_files, &FileActions::saveCheckpoint);
    connect(m_checkpoint, &CheckpointPanel::renameInGraphRequested, this,
            [this] { m_document.perform({Step::Kind::Pass, "rename-restored-keys"}); });
    connect(m_checkpoint, &CheckpointPanel::keysChosen, this,
            [this](const PassArguments& pairs) { m_document.perform({Step::Kind::PairKeys, "", pairs}); });
    connect(m_verification, &VerifyPanel::verifyRequested, m_verify, &QAction::trigger);
    connect(m_verification, &VerifyPanel::addTargetRequested, this, &MainWindow::addTarget);
    connect(m_verification, &VerifyPanel::causeChosen, this, &MainWindow::goToCause);
}

bool MainWindow::isSettled() const
{
    return m_document.activity().isEmpty() && !m_canvas->isDrawing() && !m_outline->isLoading() &&
           !m_status->isChecking() && !m_explaining.isRunning() && !m_inspector->isLoading() &&
           !m_search->isSearching() && !m_checkpoint->isMatching() && !(m_recovery && m_recovery->isWriting());
}

const std::shared_ptr<const Diagnosis>& MainWindow::shownDiagnosis() const
{
    return m_document.preview() != nullptr ? m_document.preview()->comparison->shown : m_document.diagnosis();
}

void MainWindow::showOpened()
{
    setWindowTitle(m_document.name().replace("[*]", "[*][*]") + "[*] – GraphMedic");
    m_pages->setCurrentWidget(m_workspace);
    m_explaining.cancel();
    m_canvas->reset();
    m_inspector->showNode(kMainGraph, kNoNode);
    m_files->fillTagMenu(*m_tagMenu);
    m_files->fillRecentMenu(*m_recentMenu);
    m_trail->reset(m_document.name());
    listPasses();
    showState();
    showTab(m_findings);
    if (const Findings& findings = m_document.diagnosis()->findings; m_document.diagnosis()->hasErrors())
        m_findings->goToCause(findings.front().cause);
    m_trail->reset(m_document.name());
}

void MainWindow::showState()
{
    const Revision& shown = m_document.shown();
    m_findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
    m_inspector->setDiagnosis(shownDiagnosis());
    m_search->setDiagnosis(shownDiagnosis());
    m_changes->showChanges(shown.comparison, shown.reports);
    m_checkpoint->setAnalysis(m_document.diagnosis()->analysis);
    m_verification->showVerification(m_document.verification());
    listTargets();
    announceState();
    // These start workers, which would take the cores from the rest.
    m_canvas->setModel(shownDiagnosis(), shown.comparison ? shown.comparison->marks : std::vector<Change>());
    m_outline->setDiagnosis(shown.diagnosis);
    m_status->setDiagnosis(m_document.diagnosis());
    if (m_document.preview() == nullptr && m_tabs->currentWidget() == m_changes && !m_document.current().hasChanges())
        showTab(m_findings);
    if (!m_awaitedCause.empty() && m_findings->goToCause(std::exchange(m_awaitedCause, "")))
        showTab(m_findings);
}

void MainWindow::showActivity()
{
    const bool isWorking = !m_document.activity().isEmpty();
    const bool canEdit = m_document.diagnosis() && !isWorking;
    m_status->setActivity(!isWorking && m_canvas->isDrawing() ? "Drawing" : m_document.activity(), isWorking);
    for (QAction* action : m_modelActions + m_passActions)
        action->setEnabled(canEdit);
    m_findings->setRepairsEnabled(canEdit);
    m_targets->setCurrentText(toQt(m_document.target().title));
}

void MainWindow::showTab(QWidget* tab)
{
    m_tabs->parentWidget()->show();
    m_tabs->setCurrentWidget(tab);
    tab->setFocus();
}

void MainWindow::jumpTo(GraphId graph, NodeId node, const std::vector<NodeId>& chain)
{
    if (!m_document.diagnosis() || graph >= std::ssize(m_document.diagnosis()->snapshot().graphs))
        return;
    m_canvas->reveal(graph, node, chain);
    m_inspector->showNode(graph, node);
}

void MainWindow::goTo(GraphId graph, NodeId node)
{
    m_trail->rememberPlace();
    jumpTo(graph, node);
}

void MainWindow::goToFinding(const Finding& finding)
{
    m_trail->rememberPlace();
    jumpTo(finding.graph, finding.node, finding.chain);
}

void MainWindow::enterCall(GraphId graph, NodeId node)
{
    const Node* call = ShownNode{shownDiagnosis(), graph, node}.node();
    if (call == nullptr)
        return;
    // A loop's body, or the branch for true, is what people come for.
    const OpLookup& ops = shownDiagnosis()->analysis->ops();
    const std::optional<Call> known = callOf(*call, ops);
    const std::vector<GraphId> functions = known ? known->functions : functionsUsedBy(*call, ops);
    if (!functions.empty() && functions.front() != kNoGraph)
        goTo(functions.front(), kNoNode);
}

void MainWindow::previewPass(const Pass& pass)
{
    if (const std::optional<PassArguments> arguments = askForArguments(this, pass))
        m_document.perform(stepFor(pass, *arguments), Document::Mode::Preview);
}

void MainWindow::repair(const Finding& finding, Document::Mode mode)
{
    const Result<const Pass*> pass = findPass(finding.repairs.front());
    if (pass && std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired))
        return previewPass(**pass);
    m_document.perform(stepToRepair(m_document.diagnosis()->snapshot(), finding), mode);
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

void MainWindow::verify()
{
    showTab(m_verification);
    m_verification->showVerification(nullptr);
    m_document.verify(m_verification->options(), m_verification->comparesWithOriginal());
}

void MainWindow::addTarget()
{
    const QString name =
        QInputDialog::getText(this, "Add a target", "A name for this TensorFlow:", QLineEdit::Normal, "my-tensorflow")
            .trimmed();
    if (!name.isEmpty())
        m_document.addTarget(name.toStdString(), m_verification->options().runtimes);
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(
        m_files->mayDropEdits() &&
        (!m_passEditor->hasUnsavedScripts() ||
         confirms(this, "Unsaved pass", "A pass in the editor has not been saved.", QMessageBox::Discard)));
    if (event->isAccepted())
        storeSettings();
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
