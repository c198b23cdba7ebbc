#include "gui/main_window.h"

#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/file_actions.h"
#include "gui/status_bar.h"
#include "gui/welcome_page.h"
#include "inspector/inspector.h"
#include "panels/banner.h"
#include "panels/changes_panel.h"
#include "panels/checkpoint_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/outline.h"
#include "panels/search_box.h"
#include "panels/trail.h"
#include "panels/verify_panel.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QComboBox>
#include <QDockWidget>
#include <QGuiApplication>
#include <QScreen>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>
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

} // namespace

void MainWindow::arrangeWorkspace()
{
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_findings, "Findings");
    m_tabs->addTab(m_passEditor, "Pass editor");
    m_tabs->addTab(m_changes, "Changes");
    m_tabs->addTab(m_errors, "Paste an error");
    m_tabs->addTab(makeHistory(), "History");
    m_tabs->addTab(m_checkpoint, "Checkpoint");
    m_tabs->addTab(m_verification, "Verify");

    // A window inside the window, so that the banners span the docks too.
    m_workspace->setWindowFlags(Qt::Widget);
    m_workspace->setCentralWidget(widgetOf(makeColumn({m_trail, m_canvas})));
    m_workspace->centralWidget()->layout()->setSpacing(0);
    m_workspace->setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    QDockWidget* tabs = addDock(*m_workspace, "Tabs", m_tabs, Qt::BottomDockWidgetArea);
    tabs->setTitleBarWidget(new QWidget);
    m_workspace->resizeDocks({addDock(*m_workspace, "Outline", m_outline, Qt::LeftDockWidgetArea),
                              addDock(*m_workspace, "Inspector", m_inspector, Qt::RightDockWidgetArea)},
                             {220, 310}, Qt::Horizontal);
    m_workspace->resizeDocks({tabs}, {235}, Qt::Vertical);

    m_pages->addWidget(new WelcomePage(*m_files, m_settings.recentFiles()));
    m_pages->addWidget(m_workspace);
    QBoxLayout* column = makeColumn({m_notice, m_banner, m_pages});
    column->setSpacing(0);
    column->setStretchFactor(m_pages, 1);
    setCentralWidget(widgetOf(column));
    setStatusBar(m_status);
}

QWidget* MainWindow::makeHistory()
{
    auto* list = new QUndoView(&m_document.history());
    list->setObjectName("history");
    list->setEmptyLabel("As opened");
    list->setAccessibleName("History");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setTextElideMode(Qt::ElideMiddle);
    QBoxLayout* row = makeRow(
        {list,
         widgetOf(makeColumn(
             {makeButton("saveRecipe", "Save as a recipe…", [this] { m_files->saveRecipe(); }),
              makeButton("replayRecipe", "Replay a recipe…", [this] { m_files->replayRecipe(); }),
              makeButton("export", "Export for deployment…", [this] { m_files->exportForDeployment(); }), nullptr}))});
    QWidget* page = widgetOf(row);
    page->setFocusProxy(list);
    return page;
}

void MainWindow::makeToolBar()
{
    constexpr int kSearchWidth = 420;
    QToolBar* bar = addToolBar("Tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->setStyleSheet("QToolBar { border: none; padding: 3px 6px 5px 6px; spacing: 8px }");
    m_targets->setObjectName("target");
    m_targets->setAccessibleName("Target");
    m_targets->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    listTargets();
    m_search->setMaximumWidth(kSearchWidth);
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(new QLabel("Target"));
    bar->addWidget(m_targets);
    bar->addWidget(m_search);
    bar->addAction("Fit", m_canvas, &Canvas::fit);
    bar->addWidget(gap);
    for (const auto& [action, name] :
         {std::pair(m_repairAll, "repairAll"), {m_verify, "verifyModel"}, {m_saveAs, "saveAs"}}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setObjectName(name);
        bar->addWidget(button);
        button->setAutoRaise(false);
    }
}

void MainWindow::listTargets()
{
    for (const Target& target : targets().subspan(m_targets->count()))
        m_targets->addItem(toQt(target.title));
    for (int row = 0; row < m_targets->count() && m_document.diagnosis(); ++row)
        qobject_cast<QStandardItemModel*>(m_targets->model())
            ->item(row)
            ->setEnabled(targets()[row].dialect == m_document.diagnosis()->snapshot().dialect);
    m_targets->setCurrentText(toQt(m_document.target().title));
}

void MainWindow::restoreSettings()
{
    constexpr QSize kUsualSize(1380, 860);
    if (!restoreGeometry(m_settings.value("window/geometry").toByteArray())) {
        resize(kUsualSize.boundedTo(screen()->availableSize().expandedTo({1366, 768})));
        // With its title bar, it would reach below the screen.
        if (size() != kUsualSize && QGuiApplication::platformName() != "offscreen")
            setWindowState(Qt::WindowMaximized);
    }
    m_workspace->restoreState(m_settings.value("window/docks").toByteArray());
    const Runtimes usual;
    m_verification->setRuntimes({toPath(m_settings.value("runtimes/python", toQtPath(usual.python)).toString()),
                                 toPath(m_settings.value("runtimes/openvino", toQtPath(usual.openVino)).toString())});
    if (const QString theme = m_settings.value("theme").toString(); !theme.isEmpty())
        applyTheme(theme);
}

void MainWindow::storeSettings()
{
    m_settings.setValue("window/geometry", saveGeometry());
    // Docks that were never shown have no sizes yet.
    if (m_document.diagnosis())
        m_settings.setValue("window/docks", m_workspace->saveState());
    const Runtimes runtimes = m_verification->options().runtimes;
    m_settings.setValue("runtimes/python", toQtPath(runtimes.python));
    m_settings.setValue("runtimes/openvino", toQtPath(runtimes.openVino));
}

void MainWindow::chooseTheme(const QString& name)
{
    m_settings.setValue("theme", name);
    applyTheme(name);
    if (m_document.diagnosis())
        showState();
}

} // namespace gm
