#include "gui/main_window.h"

#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/announcer.h"
#include "gui/commands.h"
#include "gui/file_actions.h"
#include "gui/navigator.h"
#include "gui/recovery.h"
#include "gui/status_bar.h"
#include "gui/welcome_page.h"
#include "gui/workspace.h"
#include "panels/banner.h"
#include "panels/verify_panel.h"
#include "support/icons.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QAction>
#include <QCloseEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>

namespace gm {

MainWindow::MainWindow(bool remembers)
    : m_settings(remembers), m_notice(new Banner("notice")), m_banner(new Banner("banner")),
      m_files(new FileActions(m_document, m_output, m_settings, *m_notice, this)),
      m_workspace(new Workspace(m_document, *m_files)), m_status(new StatusBar), m_pages(new QStackedWidget),
      m_navigator(std::make_unique<Navigator>(m_document, *m_workspace)),
      m_announcer(std::make_unique<Announcer>(m_document, m_output, *m_workspace, *m_banner))
{
    setWindowTitle("GraphMedic");
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    arrange();
    m_commands = std::make_unique<Commands>(*this, m_document, *m_workspace, *m_files, *m_navigator, m_settings);
    connectParts();
    restoreSettings();
    if (remembers)
        m_recovery = std::make_unique<Recovery>(m_document, *m_notice, [this] { return m_files->mayDropEdits(); });
}

MainWindow::~MainWindow()
{
    // The document goes before the views, and its history would still report to them.
    m_document.history().disconnect(this);
}

void MainWindow::arrange()
{
    m_pages->addWidget(new WelcomePage(*m_files, m_settings.recentFiles()));
    m_pages->addWidget(m_workspace);
    QBoxLayout* column = makeColumn({m_notice, m_banner, m_pages});
    column->setSpacing(0);
    column->setStretchFactor(m_pages, 1);
    setCentralWidget(widgetOf(column));
    setStatusBar(m_status);
}

void MainWindow::connectParts()
{
    connect(&m_document, &Document::opened, this, &MainWindow::showOpened);
    connect(&m_document, &Document::changed, this, &MainWindow::showState);
    connect(&m_document.queue(), &WorkQueue::activityChanged, this, &MainWindow::showActivity);
    connect(&m_document.history(), &QUndoStack::cleanChanged, this,
            [this](bool isClean) { setWindowModified(!isClean); });
    connect(m_workspace->views().canvas, &Canvas::drawingChanged, this, &MainWindow::showActivity);
    connect(m_status, &StatusBar::cancelRequested, &m_document.queue(), &WorkQueue::stop);
    connect(m_announcer.get(), &Announcer::repairAllRequested, m_commands->repairAllAction(), &QAction::trigger);
    connect(m_announcer.get(), &Announcer::saveRequested, m_commands->saveAsAction(), &QAction::trigger);
    connect(m_commands.get(), &Commands::themeChosen, this, &MainWindow::chooseTheme);
}

bool MainWindow::isSettled()
{
    return m_document.queue().isIdle() && m_workspace->isSettled() && !m_status->isChecking() &&
           !m_navigator->isExplaining() && !(m_recovery && m_recovery->isWriting());
}

void MainWindow::showOpened()
{
    setWindowTitle(m_document.name().replace("[*]", "[*][*]") + "[*] – GraphMedic");
    m_pages->setCurrentWidget(m_workspace);
    m_announcer->announceState();
    m_workspace->showOpened();
    m_status->setDiagnosis(m_document.diagnosis());
}

void MainWindow::showState()
{
    m_announcer->announceState();
    m_workspace->showState();
    m_status->setDiagnosis(m_document.diagnosis());
    m_navigator->goToAwaitedCause();
}

void MainWindow::showActivity()
{
    const WorkQueue& queue = m_document.queue();
    m_status->setActivity(queue.isIdle() && m_workspace->views().canvas->isDrawing() ? "Drawing" : queue.activity(),
                          !queue.isIdle());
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
    m_workspace->views().verification->setRuntimes({toPath(m_settings.value("runtimes/python").toString()),
                                                    toPath(m_settings.value("runtimes/openvino").toString())});
    if (const QString theme = m_settings.value("theme").toString(); !theme.isEmpty())
        applyTheme(theme);
}

void MainWindow::storeSettings()
{
    m_settings.setValue("window/geometry", saveGeometry());
    // Docks that were never shown have no sizes yet.
    if (m_document.diagnosis())
        m_settings.setValue("window/docks", m_workspace->saveState());
    const Runtimes runtimes = m_workspace->views().verification->options().runtimes;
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

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(
        m_files->mayDropEdits() &&
        (!m_workspace->views().passEditor->hasUnsavedScripts() ||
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
