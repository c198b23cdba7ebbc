#include "gui/main_window.h"

#include "base/embedded.h"
#include "canvas/canvas.h"
#include "canvas/minimap.h"
#include "editors/pass_editor.h"
#include "gui/file_actions.h"
#include "gui/graph_actions.h"
#include "gui/samples.h"
#include "panels/command_palette.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/search_box.h"
#include "panels/trail.h"
#include "script/user_passes.h"
#include "support/qt_text.h"

#include <QActionGroup>
#include <QApplication>
#include <QDialog>
#include <QDockWidget>
#include <QMenuBar>
#include <QTabWidget>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace gm {

EmbeddedFiles embeddedPages();

namespace {

void showPage(QWidget* parent, const QString& title, std::string_view file, const QString& before = {})
{
    QDialog dialog(parent);
    dialog.setWindowTitle(title);
    dialog.resize(860, 620);
    auto* page = new QTextBrowser;
    page->setOpenLinks(false);
    page->setMarkdown(before + QString::fromStdString(std::string(embeddedContent(embeddedPages(), file))));
    (new QVBoxLayout(&dialog))->addWidget(page);
    dialog.exec();
}

} // namespace

void MainWindow::makeFileMenu()
{
    QMenu* file = menuBar()->addMenu("&File");
    file->addAction("&Open…", QKeySequence::Open, m_files, &FileActions::openFile);
    file->addAction("Open SavedModel &folder…", QKeySequence("Ctrl+Shift+O"), m_files, &FileActions::openFolder);
    m_recentMenu = file->addMenu("Open &recent");
    m_files->fillRecentMenu(*m_recentMenu);
    m_tagMenu = file->addMenu("Open other &tags");
    m_tagMenu->setEnabled(false);
    QMenu* stories = file->addMenu("Open a sa&mple");
    for (const Sample& sample : samples())
        stories->addAction(sample.title, this, [this, &sample] { m_files->openSample(sample); });
    file->addSeparator();
    m_modelActions << file->addAction("Use a chec&kpoint…", this, [this] { m_files->openCheckpoint({}); })
                   << file->addAction("&Compare with another model…", QKeySequence("Ctrl+Shift+D"), m_files,
                                      &FileActions::compare)
                   << file->addAction("Re&play a recipe…", m_files, &FileActions::replayRecipe);
    file->addSeparator();
    m_saveAs = file->addAction("&Save as…", m_files, &FileActions::saveAs);
    m_saveAs->setShortcuts({QKeySequence("Ctrl+S"), QKeySequence("Ctrl+Shift+S")});
    m_modelActions << m_saveAs << file->addAction("Save the steps as a recipe…", m_files, &FileActions::saveRecipe)
                   << file->addAction("&Export for deployment…", QKeySequence("Ctrl+Shift+E"), m_files,
                                      &FileActions::exportForDeployment)
                   << file->addAction("Export a p&icture…", this, [this] { m_files->exportPicture(*m_canvas); });
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::makeEditMenu()
{
    QMenu* edit = menuBar()->addMenu("&Edit");
    QAction* undo = m_document.history().createUndoAction(this, "&Undo");
    undo->setShortcut(QKeySequence::Undo);
    QAction* redo = m_document.history().createRedoAction(this, "&Redo");
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    edit->addActions({undo, redo});
    edit->addSeparator();
    m_graphActions->addEditsTo(*edit);
    edit->addSeparator();
    edit->addAction("&Find", QKeySequence::Find, this, [this] {
        if (m_passEditor->isAncestorOf(focusWidget()))
            return m_passEditor->openFind();
        m_search->setFocus();
        m_search->selectAll();
    });
    edit->addAction("&Paste an error", QKeySequence("Ctrl+E"), this, [this] { showTab(m_errors); });
}

void MainWindow::makeViewMenu()
{
    constexpr double kZoomStep = 1.25;
    QMenu* view = menuBar()->addMenu("&View");
    view->addAction("Co&mmands…", this, [this] { runCommandPalette(*menuBar()); })
        ->setShortcuts({QKeySequence("Ctrl+K"), QKeySequence("Ctrl+Shift+P")});
    view->addSeparator();
    view->addAction("Zoom &in", this, [this] { m_canvas->zoomBy(kZoomStep); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    view->addAction("Zoom &out", QKeySequence("Ctrl+-"), this, [this] { m_canvas->zoomBy(1 / kZoomStep); });
    view->addAction("&Fit", QKeySequence("Ctrl+0"), m_canvas, &Canvas::fit);
    view->addAction("&Close all scopes", QKeySequence("Ctrl+Shift+0"), this, [this] { m_canvas->setOpenScopes({}); });
    m_graphActions->addLensesTo(*view);
    view->addSeparator();
    view->addAction("&Back", QKeySequence("Alt+Left"), m_trail, &Trail::goBack);
    view->addAction("For&ward", QKeySequence("Alt+Right"), m_trail, &Trail::goForward);
    view->addAction("Main graph", QKeySequence("Alt+Home"), this, [this] { goTo(kMainGraph, kNoNode); });
    view->addAction("&Next finding", Qt::Key_F8, this, [this] { m_findings->goToNext(1); });
    view->addAction("&Previous finding", QKeySequence("Shift+F8"), this, [this] { m_findings->goToNext(-1); });
    view->addSeparator();
    QMenu* go = view->addMenu("&Go to");
    go->addAction("&Graph", QKeySequence("Ctrl+G"), m_canvas, qOverload<>(&QWidget::setFocus));
    for (int tab = 0; tab < m_tabs->count(); ++tab)
        go->addAction(m_tabs->tabText(tab), QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this,
                      [this, tab] { showTab(m_tabs->widget(tab)); });
    QMenu* show = view->addMenu("&Show");
    for (const QDockWidget* dock : m_workspace->findChildren<QDockWidget*>())
        show->addAction(dock->toggleViewAction());
    QAction* minimap = show->addAction("Minimap", this, [this](bool isOn) { m_canvas->minimap().setWanted(isOn); });
    minimap->setCheckable(true);
    minimap->setChecked(true);
    QMenu* themes = view->addMenu("&Theme");
    auto* choice = new QActionGroup(this);
    for (const auto& [name, title] : {std::pair("", "As the desktop"), {"light", "Light"}, {"dark", "Dark"}}) {
        QAction* action =
            choice->addAction(themes->addAction(title, this, [this, theme = QString(name)] { chooseTheme(theme); }));
        action->setCheckable(true);
        action->setChecked(m_settings.value("theme").toString() == name);
    }
}

void MainWindow::makeRepairMenu()
{
    m_repairMenu = menuBar()->addMenu("&Repair");
    m_repairMenu->setToolTipsVisible(true);
    m_repairAll = m_repairMenu->addAction("&Repair all", QKeySequence("Ctrl+R"), this,
                                          [this] { m_document.perform({Step::Kind::RepairAll}); });
    m_modelActions << m_repairAll
                   << m_repairMenu->addAction("&Preview this repair", QKeySequence("Ctrl+P"), m_findings,
                                              &FindingsPanel::requestPreview)
                   << m_repairMenu->addAction("&Apply this repair", QKeySequence("Ctrl+Return"), m_findings,
                                              &FindingsPanel::requestApply)
                   << m_repairMenu->addAction("Run the &edited pass", Qt::Key_F5, m_passEditor,
                                              &PassEditor::requestRun);
    m_verify = m_repairMenu->addAction("&Verify", Qt::Key_F6, this, &MainWindow::verify);
    m_modelActions << m_verify
                   << m_repairMenu->addAction("Check &weights for NaN", &m_document, &Document::setReadsWeights);
    m_modelActions.back()->setCheckable(true);
    m_repairMenu->addSeparator();
}

void MainWindow::listPasses()
{
    for (QAction* old : std::exchange(m_passActions, {})) {
        m_repairMenu->removeAction(old);
        old->deleteLater();
    }
    const Dialect dialect = m_document.diagnosis() ? m_document.diagnosis()->snapshot().dialect : Dialect::TensorFlow;
    const auto add = [&](const Pass& pass, const QString& whose) {
        if (pass.dialect.value_or(dialect) != dialect)
            return;
        m_passActions << m_repairMenu->addAction(toMenuText(pass.name) + whose + (pass.parameters.empty() ? "" : "…"),
                                                 this, [this, pass] { previewPass(pass); });
        m_passActions.back()->setToolTip(asToolTip(toQt(pass.summary)));
    };
    const UserPasses own = loadUserPasses();
    for (const Pass& pass : own.passes)
        add(pass, " (mine)");
    for (const Pass& pass : builtInPasses()) {
        if (pass.runsByItself && !pass.isByHand)
            add(pass, "");
    }
    if (!own.problems.empty())
        m_passEditor->showOutcome(join(own.problems, "\n"), false);
}

void MainWindow::makeHelpMenu()
{
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("The &window", QKeySequence::HelpContents, this,
                    [this] { showPage(this, "The window", "window.md"); });
    help->addAction("Writing a &pass", this, [this] { showPage(this, "Writing a pass", "scripting.md"); });
    help->addAction("&About", this, [this] {
        showPage(this, "About GraphMedic", "licences.md",
                 "# GraphMedic " + QApplication::applicationVersion() +
                     "\n\nFinds and repairs what keeps a model from loading.\n\n#");
    });
}

} // namespace gm
