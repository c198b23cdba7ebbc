#include "gui/main_window.h"

#include "canvas/canvas.h"
#include "gui/file_actions.h"
#include "panels/banner.h"
#include "panels/changes_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/inspector.h"
#include "panels/outline.h"

#include "panels/pass_editor.h"
#include "panels/search_box.h"
#include "support/qt_text.h"

#include <QApplication>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QSplitter>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>
#include <QUndoView>

namespace gm {

QWidget* MainWindow::makeWelcome()
{
    auto* text =
        new QLabel("<h2>Open a model that will not load</h2>"
                   "<p>Drop a GraphDef, MetaGraph, SavedModel, event file or IR here. It is never changed.</p>");
    text->setAlignment(Qt::AlignCenter);
    auto* open = new QPushButton("Open a file…");
    auto* sample = new QPushButton("Try the broken LSTM");
    sample->setObjectName("sample");
    connect(open, &QPushButton::clicked, m_files, &FileActions::openFile);
    connect(sample, &QPushButton::clicked, m_files, &FileActions::openSample);

    auto* row = new QHBoxLayout;
    row->addStretch();
    row->addWidget(open);
    row->addWidget(sample);
    row->addStretch();
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->addStretch();
    column->addWidget(text);
    column->addSpacing(12);
    column->addLayout(row);
    column->addStretch();
    return page;
}

QWidget* MainWindow::makeWorkspace()
{
    m_trail->setObjectName("trail");
    m_trail->setTextFormat(Qt::RichText);
    m_trail->setContentsMargins(8, 4, 8, 4);
    m_trail->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* middle = new QWidget;
    auto* column = new QVBoxLayout(middle);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(m_trail);
    column->addWidget(m_canvas);

    auto* top = new QSplitter;
    top->addWidget(m_outline);
    top->addWidget(middle);
    top->addWidget(m_inspector);
    top->setStretchFactor(1, 1);
    top->setSizes({230, 850, 300});

    auto* history = new QUndoView(&m_document.history());
    history->setEmptyLabel("As opened");
    history->setAccessibleName("History");
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_findings, "Findings");
    m_tabs->addTab(m_passEditor, "Pass editor");
    m_tabs->addTab(m_changes, "Changes");
    m_tabs->addTab(m_errors, "Paste an error");
    m_tabs->addTab(history, "History");

    auto* all = new QSplitter(Qt::Vertical);
    all->addWidget(top);
    all->addWidget(m_tabs);
    all->setStretchFactor(0, 1);
    all->setSizes({490, 250});
    return all;
}

void MainWindow::makeFileAndEditMenus()
{
    QMenu* file = menuBar()->addMenu("&File");
    file->addAction("&Open…", QKeySequence::Open, m_files, &FileActions::openFile);
    file->addAction("Open SavedModel &folder…", QKeySequence("Ctrl+Shift+O"), m_files, &FileActions::openFolder);
    m_tagMenu = file->addMenu("Open other &tags");
    m_tagMenu->setEnabled(false);
    file->addAction("Open the sa&mple", m_files, &FileActions::openSample);
    file->addSeparator();
    m_saveAs = file->addAction("&Save as…", m_files, &FileActions::saveAs);
    m_saveAs->setShortcuts({QKeySequence("Ctrl+S"), QKeySequence("Ctrl+Shift+S")});
    m_modelActions << m_saveAs;
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

    QMenu* edit = menuBar()->addMenu("&Edit");
    QAction* undo = m_document.history().createUndoAction(this, "&Undo");
    undo->setShortcut(QKeySequence::Undo);
    QAction* redo = m_document.history().createRedoAction(this, "&Redo");
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    edit->addActions({undo, redo});
    edit->addSeparator();
    edit->addAction("&Find a node", QKeySequence::Find, this, [this] {
        m_search->setFocus();
        m_search->selectAll();
    });
    edit->addAction("&Paste an error", QKeySequence("Ctrl+E"), this, [this] { showTab(m_errors); });
}

void MainWindow::makeViewMenu()
{
    constexpr double kZoomStep = 1.25;
    QMenu* view = menuBar()->addMenu("&View");
    view->addAction("Zoom &in", this, [this] { m_canvas->zoomBy(kZoomStep); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    view->addAction("Zoom &out", QKeySequence("Ctrl+-"), this, [this] { m_canvas->zoomBy(1 / kZoomStep); });
    view->addAction("&Fit", QKeySequence("Ctrl+0"), m_canvas, &Canvas::fit);
    view->addAction("&Close all scopes", QKeySequence("Ctrl+Shift+0"), m_canvas, &Canvas::closeAllScopes);
    view->addAction("&Main graph", QKeySequence("Alt+Left"), this, [this] { goTo(kMainGraph, kNoNode); });
    view->addSeparator();
    view->addAction("&Next finding", Qt::Key_F8, this, [this] { m_findings->goToNext(1); });
    view->addAction("&Previous finding", QKeySequence("Shift+F8"), this, [this] { m_findings->goToNext(-1); });
    view->addSeparator();
    view->addAction("&Graph", QKeySequence("Ctrl+G"), m_canvas, qOverload<>(&QWidget::setFocus));
    for (int tab = 0; tab < m_tabs->count(); ++tab)
        view->addAction(m_tabs->tabText(tab), QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this,
                        [this, tab] { showTab(m_tabs->widget(tab)); });
}

void MainWindow::makeRepairMenu()
{
    QMenu* repair = menuBar()->addMenu("&Repair");
    m_repairAll = repair->addAction("&Repair all", QKeySequence("Ctrl+R"), this, &MainWindow::repairAll);
    m_modelActions << m_repairAll
                   << repair->addAction("&Preview this repair", QKeySequence("Ctrl+P"), m_findings,
                                        &FindingsPanel::requestPreview)
                   << repair->addAction("&Apply this repair", QKeySequence("Ctrl+Return"), m_findings,
                                        &FindingsPanel::requestApply)
                   << repair->addAction("Run the &edited pass", Qt::Key_F5, m_passEditor, &PassEditor::requestRun);
    repair->addSeparator();
    for (const Pass& pass : builtInPasses()) {
        if (!pass.runsByItself)
            continue;
        m_modelActions << repair->addAction(toQt(pass.name) + (pass.parameters.empty() ? "" : "…"), this,
                                            [this, &pass] { previewPass(pass); });
        m_passActions.emplace_back(m_modelActions.back(), &pass);
        m_modelActions.back()->setToolTip(toQt(pass.summary));
    }
    repair->setToolTipsVisible(true);
    repair->addSeparator();
    m_modelActions << repair->addAction("Check &weights for NaN", &m_document, &Document::setReadsWeights);
    m_modelActions.back()->setCheckable(true);
}

void MainWindow::makeHelpMenu()
{
    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Using the graph", QKeySequence::HelpContents, this, [this] {
        QMessageBox::information(this, "Using the graph",
                                 "Drag to pan, and turn the wheel to zoom.\n"
                                 "Double-click a scope to open or close it, and a call to enter its function.\n"
                                 "A rounded stub stands for a node elsewhere; double-click it to go there.\n\n"
                                 "Arrow keys select, Shift with an arrow pans, and Enter opens.");
    });
    help->addAction("&About", this, [this] {
        QMessageBox::about(
            this, "About GraphMedic",
            "<b>GraphMedic " + QApplication::applicationVersion() +
                "</b><p>Finds and repairs what keeps a model from loading.</p><p>Its source is under the Apache "
                "License 2.0. This program links QScintilla, and so is under the GPL 3.</p>");
    });
}

void MainWindow::makeToolBar()
{
    constexpr int kSearchWidth = 420;
    QToolBar* bar = addToolBar("Tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->setStyleSheet("QToolBar { spacing: 8px; padding: 3px 6px }");
    m_targets->setObjectName("target");
    m_targets->setAccessibleName("Target");
    for (const Target& target : targets())
        m_targets->addItem(toQt(target.title));
    m_targets->setCurrentText(toQt(m_document.target().title));
    m_search->setMaximumWidth(kSearchWidth);
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(new QLabel("Target"));
    bar->addWidget(m_targets);
    bar->addWidget(m_search);
    bar->addAction("Fit", m_canvas, &Canvas::fit);
    bar->addWidget(gap);
    for (QAction* action : {m_repairAll, m_saveAs}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setObjectName(action == m_repairAll ? "repairAll" : "saveAs");
        bar->addWidget(button);
        button->setAutoRaise(false);
    }
}

} // namespace gm
