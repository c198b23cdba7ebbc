#include "gui/workspace.h"

#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/canvas_stage.h"
#include "gui/document.h"
#include "gui/file_actions.h"
#include "inspector/inspector.h"
#include "panels/findings_panel.h"
#include "panels/panels.h"
#include "panels/targets_panel.h"
#include "panels/trail.h"
#include "panels/verify_panel.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDockWidget>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QUndoView>

namespace gm {
namespace {

QDockWidget* addDock(QMainWindow& workspace, const QString& title, QWidget* content, Qt::DockWidgetArea area)
{
    auto* dock = named(new QDockWidget(title), title + " dock");
    dock->setWidget(content);
    workspace.addDockWidget(area, dock);
    return dock;
}

Views makeViews(ViewHub& hub, Canvas& canvas)
{
    return {&canvas,
            new Trail(canvas),
            new Inspector(hub, canvas),
            new FindingsPanel(hub),
            new PassEditor,
            makeChangesPanel(hub),
            makeErrorPanel(hub),
            new VerifyPanel(hub),
            makeSearchBox(hub, canvas),
            new TargetsPanel(hub)};
}

} // namespace

/// Tabs that can shrink to their bar. A click on a tab brings them back.
class FoldingTabs : public QTabWidget {
public:
    FoldingTabs()
    {
        setObjectName("panels");
        setDocumentMode(true);
        connect(this, &QTabWidget::tabBarClicked, this,
                [this](int tab) { setFolded(!m_isFolded && tab == currentIndex()); });
    }

    QSize sizeHint() const override { return {QTabWidget::sizeHint().width(), m_unfoldedHeight}; }

    void setFolded(bool isFolded)
    {
        // A stored layout may be that of a folded panel.
        constexpr int kLeastUsefulHeight = 200;
        if (std::exchange(m_isFolded, isFolded) == isFolded && (isFolded || height() >= kLeastUsefulHeight))
            return;
        if (isFolded && isVisible())
            m_unfoldedHeight = std::max(height(), m_unfoldedHeight);
        findChild<QStackedWidget*>({}, Qt::FindDirectChildrenOnly)->setHidden(isFolded);
        const int bar = tabBar()->sizeHint().height();
        setMinimumHeight(isFolded ? bar : 0);
        setMaximumHeight(isFolded ? bar : QWIDGETSIZE_MAX);
        auto* dock = qobject_cast<QDockWidget*>(parentWidget());
        if (auto* window = dock != nullptr ? qobject_cast<QMainWindow*>(dock->parentWidget()) : nullptr)
            window->resizeDocks({dock}, {isFolded ? bar : m_unfoldedHeight}, Qt::Vertical);
    }

private:
    bool m_isFolded = false;
    int m_unfoldedHeight = 235;
};

Workspace::Workspace(Document& document, FileActions& files, int windowWidth)
    : m_document(document), m_files(files), m_stage(new CanvasStage(document)),
      m_views(makeViews(m_hub, m_stage->canvas())), m_tabs(new FoldingTabs)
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
    m_tabs->addTab(makeCheckpointPanel(m_hub), "Checkpoint");
    m_tabs->addTab(m_views.verification, "Verify");

    // A window inside the window, so that the banners span the docks too.
    setWindowFlags(Qt::Widget);
    setCentralWidget(widgetOf(makeColumn({m_views.trail, m_stage}, 0)));
    m_stage->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    QDockWidget* tabs = addDock(*this, "Tabs", m_tabs, Qt::BottomDockWidgetArea);
    tabs->setTitleBarWidget(new QWidget);
    addDock(*this, "Outline", makeOutline(m_hub, *m_views.canvas),
            windowWidth >= kWideWindow ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea);
    addDock(*this, "Inspector", m_views.inspector, Qt::RightDockWidgetArea);
    addDock(*this, "Targets", m_views.targets, Qt::RightDockWidgetArea);
}

QWidget* Workspace::makeHistory()
{
    auto* list = named(new QUndoView(&m_document.history()), "history", "History");
    list->setEmptyLabel("As opened");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setTextElideMode(Qt::ElideMiddle);
    QBoxLayout* buttons =
        makeColumn({makeButton("saveRecipe", "Save as a recipe…", [this] { m_files.saveRecipe(); }),
                    makeButton("replayRecipe", "Replay a recipe…", [this] { m_files.replayRecipe(); }), nullptr});
    QWidget* page = widgetOf(makeRow({list, buttons}));
    page->setFocusProxy(list);
    return page;
}

void Workspace::applyEdits(const std::vector<Step>& steps)
{
    m_editInHand = std::make_shared<std::atomic<std::size_t>>(0);
    m_document.edit(toQt(titleOf(steps.front())), [steps, inHand = m_editInHand](Pipeline& pipeline) {
        Result<> done;
        for (std::size_t nth = 0; done && nth < steps.size(); ++nth) {
            *inHand = nth;
            done = pipeline.perform(steps[nth]);
            if (done && !pipeline.reports().empty() && !pipeline.reports().back().declined.empty())
                done = fail("Declined: {}.", pipeline.reports().back().declined.front());
        }
        return done;
    });
}

void Workspace::connectPassEditor()
{
    connect(m_views.passEditor, &PassEditor::matchesChanged, this, [this](const std::vector<NodeRef>& nodes) {
        m_views.canvas->setGlows(nodes, m_views.canvas->theme().tint(0xffc800, 0.75));
    });
    connect(m_views.canvas, &Canvas::nodeSelected, m_views.passEditor, &PassEditor::setSelectedNode);
    connect(m_views.findings, &FindingsPanel::editRequested, m_views.passEditor, &PassEditor::openPass);
    connect(m_views.findings, &FindingsPanel::newPassRequested, m_views.passEditor, &PassEditor::openNew);
    connect(m_views.findings, &FindingsPanel::editRequested, this, [this] { showTab(m_views.passEditor); });
    connect(m_views.findings, &FindingsPanel::newPassRequested, this, [this] { showTab(m_views.passEditor); });
    connect(m_views.passEditor, &PassEditor::passSaved, &m_document, &Document::reloadLibrary);
    connect(m_views.passEditor, &PassEditor::runRequested, &m_document, &Document::perform);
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
    connect(&m_hub, &ViewHub::editRequested, this, [this](const Step& step) { m_document.perform(step); });
    connect(&m_hub, &ViewHub::editsRequested, this, &Workspace::applyEdits);
    connect(&m_hub, &ViewHub::shapeTried, &m_document, &Document::tryInputShape);
    connect(&m_hub, &ViewHub::checkpointChosen, &m_files, &FileActions::openCheckpoint);
    connect(&m_hub, &ViewHub::newCheckpointRequested, &m_files, &FileActions::saveCheckpoint);
    connect(m_views.targets, &TargetsPanel::targetChosen, &m_document,
            qOverload<const TargetPtr&>(&Document::setTarget));
    connect(&m_document, &Document::edited, this, [this] { m_editInHand.reset(); });
    connect(&m_document.queue(), &WorkQueue::failed, this, [this](const std::string& message) {
        if (const auto failed = std::exchange(m_editInHand, nullptr))
            emit m_hub.editFailed(*failed, message);
        emit m_hub.failed(message);
    });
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
    emit m_hub.modelOpened();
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
    m_hub.model = m_document.diagnosis();
    m_hub.drawn = m_document.drawnDiagnosis();
    m_hub.comparison = shown.comparison;
    m_hub.reports = shown.reports;
    m_views.findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
    m_views.targets->showPending(*m_document.diagnosis());
    m_views.passEditor->setModel(shown.diagnosis->analysis);
    m_views.verification->setTarget(m_document.target(), m_document.diagnosis()->snapshot().dialect);
    m_views.verification->showVerification(m_document.verificationOf(shown));
    emit m_hub.modelChanged();
    // This starts workers, which would take the cores from the rest.
    m_stage->showState();
    if (m_document.preview() == nullptr && m_tabs->currentWidget() == m_views.changes &&
        !m_document.current().hasChanges())
        showTab(m_views.findings);
    foldIfEmpty();
}

} // namespace gm
