#include "gui/workspace.h"

#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/canvas_stage.h"
#include "gui/document.h"
#include "gui/file_actions.h"
#include "inspector/inspector.h"
#include "inspector/part_summary.h"
#include "panels/changes_panel.h"
#include "panels/checkpoint_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/outline.h"
#include "panels/search_box.h"
#include "panels/targets_panel.h"
#include "panels/trail.h"
#include "panels/verify_panel.h"
#include "support/folding_tabs.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDockWidget>
#include <QUndoView>

namespace gm {
namespace {

QDockWidget* addDock(QMainWindow& workspace, const QString& title, QWidget* content, Qt::DockWidgetArea area)
{
    auto* dock = new QDockWidget(title);
    dock->setObjectName(title + " dock");
    dock->setWidget(content);
    workspace.addDockWidget(area, dock);
    return dock;
}

Views makeViews(Canvas* canvas)
{
    return {canvas,         new Trail(*canvas), new Outline(*canvas), new Inspector,       new FindingsPanel,
            new PassEditor, new ChangesPanel,   new ErrorPanel,       new CheckpointPanel, new VerifyPanel,
            new SearchBox,  new TargetsPanel};
}

} // namespace

Workspace::Workspace(Document& document, FileActions& files, int windowWidth)
    : m_document(document), m_files(files), m_stage(new CanvasStage(document)), m_views(makeViews(&m_stage->canvas())),
      m_tabs(new FoldingTabs)
{
    arrange(windowWidth);
    connectEdits();
    connectPassEditor();
    m_views.passEditor->setLibrary(m_document.library());
    connect(&m_document, &Document::libraryChanged, this,
            [this] { m_views.passEditor->setLibrary(m_document.library()); });
    connect(&m_document, &Document::verified, this,
            [this] { m_views.verification->showVerification(m_document.verificationOf(m_document.shown())); });
}

const QTabWidget& Workspace::tabs() const
{
    return *m_tabs;
}

void Workspace::arrange(int windowWidth)
{
    constexpr int kWideWindow = 1700;
    m_tabs->addTab(m_views.findings, "Findings");
    m_tabs->addTab(m_views.passEditor, "Pass editor");
    m_tabs->addTab(m_views.changes, "Changes");
    m_tabs->addTab(m_views.errors, "Paste an error");
    m_tabs->addTab(makeHistory(), "History");
    m_tabs->addTab(m_views.checkpoint, "Checkpoint");
    m_tabs->addTab(m_views.verification, "Verify");

    // A window inside the window, so that the banners span the docks too.
    setWindowFlags(Qt::Widget);
    setCentralWidget(widgetOf(makeColumn({m_views.trail, m_stage})));
    m_stage->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    centralWidget()->layout()->setSpacing(0);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    QDockWidget* tabs = addDock(*this, "Tabs", m_tabs, Qt::BottomDockWidgetArea);
    tabs->setTitleBarWidget(new QWidget);
    addDock(*this, "Outline", m_views.outline,
            windowWidth >= kWideWindow ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea);
    addDock(*this, "Inspector", m_views.inspector, Qt::RightDockWidgetArea);
    addDock(*this, "Targets", m_views.targets, Qt::RightDockWidgetArea);
}

QWidget* Workspace::makeHistory()
{
    auto* list = new QUndoView(&m_document.history());
    list->setObjectName("history");
    list->setEmptyLabel("As opened");
    list->setAccessibleName("History");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setTextElideMode(Qt::ElideMiddle);
    QBoxLayout* row = makeRow(
        {list, widgetOf(makeColumn({makeButton("saveRecipe", "Save as a recipe…", [this] { m_files.saveRecipe(); }),
                                    makeButton("replayRecipe", "Replay a recipe…", [this] { m_files.replayRecipe(); }),

                                    nullptr}))});
    QWidget* page = widgetOf(row);
    page->setFocusProxy(list);
    return page;
}

void Workspace::applyEdits(const std::vector<Step>& steps)
{
    m_editInHand = std::make_shared<std::atomic<std::size_t>>(0);
    m_document.edit(
        toQt(titleOf(steps.front())),
        [steps, inHand = m_editInHand](Pipeline& pipeline) {
            Result<> done;
            for (std::size_t nth = 0; done && nth < steps.size(); ++nth) {
                *inHand = nth;
                done = pipeline.perform(steps[nth]);
                if (done && !pipeline.reports().empty() && !pipeline.reports().back().declined.empty())
                    done = fail("Declined: {}.", pipeline.reports().back().declined.front());
            }
            return done;
        },
        Document::Mode::Apply);
}

void Workspace::connectPassEditor()
{
    connect(m_views.passEditor, &PassEditor::matchesChanged, this, [this](const std::vector<NodeRef>& nodes) {
        std::vector<std::pair<NodeRef, QColor>> glows;
        for (const NodeRef& node : nodes)
            glows.emplace_back(node, m_views.canvas->theme().tint(0xffc800, 0.75));
        m_views.canvas->setGlows(std::move(glows));
    });
    connect(m_views.canvas, &Canvas::nodeSelected, m_views.passEditor, &PassEditor::setSelectedNode);
    connect(m_views.passEditor, &PassEditor::heightToggled, this, [this, height = 0](bool takesAll) mutable {
        auto* dock = qobject_cast<QDockWidget*>(m_tabs->parentWidget());
        height = takesAll ? dock->height() : height;
        m_stage->setVisible(!takesAll);
        centralWidget()->layout()->activate();
        resizeDocks({dock}, {takesAll ? this->height() : height}, Qt::Vertical);
    });
}

void Workspace::connectEdits()
{
    connect(m_views.inspector, &Inspector::editsRequested, this, &Workspace::applyEdits);
    connect(&m_document, &Document::edited, this, [this] { m_editInHand.reset(); });
    connect(&m_document.queue(), &WorkQueue::failed, this, [this](const std::string& message) {
        if (const auto failed = std::exchange(m_editInHand, nullptr))
            m_views.inspector->showFailure(*failed, message);
    });
    connect(m_views.targets, &TargetsPanel::targetChosen, &m_document, &Document::setTarget);
    connect(m_views.canvas, &Canvas::nodeSelected, m_views.inspector, &Inspector::showNode);
    connect(m_views.canvas, &Canvas::nodeSelected, this, &Workspace::showSelection);
    connect(m_views.canvas, &Canvas::pictureChanged, this, &Workspace::showSelection);
    connect(m_views.inspector, &Inspector::shapeTried, &m_document, &Document::tryInputShape);
    connect(m_views.inspector, &Inspector::editRequested, this, [this](const Step& step) { m_document.perform(step); });
    connect(m_views.findings, &FindingsPanel::editRequested, m_views.passEditor, &PassEditor::openPass);
    connect(m_views.findings, &FindingsPanel::newPassRequested, m_views.passEditor, &PassEditor::openNew);
    connect(m_views.findings, &FindingsPanel::editRequested, this, [this] { showTab(m_views.passEditor); });
    connect(m_views.findings, &FindingsPanel::newPassRequested, this, [this] { showTab(m_views.passEditor); });
    connect(m_views.passEditor, &PassEditor::passSaved, &m_document, &Document::reloadLibrary);
    connect(m_views.checkpoint, &CheckpointPanel::openRequested, &m_files, &FileActions::openCheckpoint);
    connect(m_views.checkpoint, &CheckpointPanel::writeRequested, &m_files, &FileActions::saveCheckpoint);
    connect(m_views.checkpoint, &CheckpointPanel::renameInGraphRequested, this,
            [this] { m_document.perform({Step::Kind::Pass, "rename-restored-keys"}); });
    connect(m_views.checkpoint, &CheckpointPanel::keysChosen, this,
            [this](const PassArguments& pairs) { m_document.perform({Step::Kind::PairKeys, "", pairs}); });
}

bool Workspace::isSettled() const
{
    return !m_stage->isDrawing() && !m_views.outline->isLoading() && !m_views.inspector->isLoading() &&
           !m_views.search->isSearching() && !m_views.checkpoint->isMatching() && !m_views.passEditor->isMatching();
}

void Workspace::showSelection() const
{
    m_views.inspector->summary().showSelection(*m_views.canvas, m_stage->network());
}

void Workspace::foldIfEmpty()
{
    const Findings& findings = m_document.diagnosis()->findings;
    const bool hasFaults = !findings.empty() && findings.front().severity != Severity::Note;
    if (std::exchange(m_hadFaults, hasFaults) != hasFaults && m_tabs->currentWidget() == m_views.findings)
        m_tabs->setFolded(!hasFaults);
}

void Workspace::showTab(QWidget* tab)
{
    m_tabs->setFolded(false);
    m_tabs->parentWidget()->show();
    m_tabs->setCurrentWidget(tab);
    tab->setFocus();
}

void Workspace::showOpened()
{
    m_stage->reset();
    m_views.inspector->showNode(kMainGraph, kNoNode);
    m_views.trail->reset(m_document.name());
    const Diagnosis& opened = *m_document.diagnosis();
    // Before the first picture starts, which might else be of the wrong view.
    if (opened.hasErrors())
        m_views.canvas->chooseViewFor(opened.findings.front());
    showState();
    showTab(m_views.findings);
    m_tabs->setFolded(!m_hadFaults);
    if (opened.hasErrors())
        m_views.findings->goToCause(opened.findings.front().cause);
    else
        m_views.canvas->setFocus();
    m_views.trail->reset(m_document.name());
}

void Workspace::showState()
{
    const Revision& shown = m_document.shown();
    m_views.findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
    m_views.inspector->setDiagnosis(m_document.drawnDiagnosis());
    m_views.search->setDiagnosis(m_document.drawnDiagnosis());
    m_views.changes->showChanges(shown.comparison, shown.reports);
    m_views.targets->showPending(*m_document.diagnosis());
    m_views.passEditor->setModel(shown.diagnosis->analysis);
    m_views.checkpoint->setAnalysis(m_document.diagnosis()->analysis);
    m_views.verification->setTarget(m_document.target(), m_document.diagnosis()->snapshot().dialect);
    m_views.verification->showVerification(m_document.verificationOf(shown));
    // This starts workers, which would take the cores from the rest.
    m_stage->showState();
    if (m_document.preview() == nullptr && m_tabs->currentWidget() == m_views.changes &&
        !m_document.current().hasChanges())
        showTab(m_views.findings);
    foldIfEmpty();
}

} // namespace gm
