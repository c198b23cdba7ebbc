#include "gui/page_parts.h"

#include "base/embedded.h"
#include "canvas/canvas.h"
#include "canvas/minimap.h"
#include "dialogs/dialogs.h"
#include "editors/pass_editor.h"
#include "gui/samples.h"
#include "panels/findings_panel.h"
#include "panels/trail.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QActionGroup>
#include <QApplication>
#include <QDialog>
#include <QDockWidget>
#include <QMenuBar>
#include <QTabWidget>

namespace gm {

EmbeddedFiles embeddedPages();

namespace {

void showPage(QWidget* parent, const QString& title, std::string_view file, const QString& before = {})
{
    QDialog dialog(parent);
    dialog.setWindowTitle(title);
    dialog.resize(860, 620);
    auto* page = makeBrowser("page", title);
    page->setMarkdown(before + QString::fromStdString(std::string(embeddedContent(embeddedPages(), file))));
    (new QVBoxLayout(&dialog))->addWidget(page);
    dialog.exec();
}

/// Gives the window its menus.
class Commands : public PagePart {
public:
    Commands(ModelPage& page, SharedActions& actions) : PagePart(page)
    {
        makeGraphActions(page, actions);
        makeFileMenu(actions);
        makeEditMenu(actions);
        makeViewMenu(actions);
        addRepairMenu(page, actions);
        makeHelpMenu();
        enableIfIdle();
        connect(&m_document.queue(), &WorkQueue::activityChanged, this, &Commands::enableIfIdle);
    }

private:
    /// Targets, passes to edit, and the nodes whose names hold the last word.
    std::vector<Command> furtherCommands(const QString& typed) const
    {
        constexpr std::size_t kMostNamed = 30;
        std::vector<Command> commands;
        const std::shared_ptr<const Diagnosis> model = m_document.drawnDiagnosis();
        if (!model)
            return commands;
        for (const TargetPtr& target : m_document.library()->targets().all()) {
            if (target->reads(model->snapshot().dialect))
                commands.push_back({"Target › " + toQt(target->title) + "\t" + toQt(target->name),
                                    [this, target] { m_document.setTarget(target); }});
        }
        for (const Pass& pass : builtInPasses()) {
            commands.push_back({"Open in the editor › " + toQt(pass.title) + "\t" + toQt(pass.name), [this, &pass] {
                                    m_views.passEditor->openPass(pass.name, std::nullopt);
                                    m_workspace.showTab(m_views.passEditor);
                                }});
        }
        const QString word = typed.trimmed().section(' ', -1);
        if (word.isEmpty())
            return commands;
        const std::size_t most = commands.size() + kMostNamed;
        for (const GraphId graph : model->snapshot().graphIds()) {
            const GraphIndex& index = model->analysis->graph(graph).index;
            for (const NodeId node : index.ids()) {
                if (commands.size() < most &&
                    QString::fromStdString(index[node].name).contains(word, Qt::CaseInsensitive))
                    commands.push_back({"Node › " + toQt(index[node].name), [this, graph, node] {
                                            emit m_hub.nodeChosen({graph, node});
                                            m_views.canvas->setFocus();
                                        }});
            }
        }
        return commands;
    }

    void enableIfIdle()
    {
        for (QAction* action : m_modelActions)
            action->setEnabled(m_document.diagnosis() && m_document.queue().isIdle());
    }

    void makeFileMenu(SharedActions& actions)
    {
        QMenu* file = m_page.menuBar()->addMenu("&File");
        file->addAction("&Open…", QKeySequence::Open, &m_files, &FileActions::openFile);
        file->addAction("Open SavedModel &folder…", QKeySequence("Ctrl+Shift+O"), &m_files, &FileActions::openFolder);
        QMenu* recent = file->addMenu("Open &recent");
        m_files.fillRecentMenu(*recent);
        QMenu* tags = file->addMenu("Open other &tags");
        tags->setEnabled(false);
        connect(&m_document, &Document::opened, this, [this, tags, recent] {
            m_files.fillTagMenu(*tags);
            m_files.fillRecentMenu(*recent);
        });
        QMenu* stories = file->addMenu("Open a sa&mple");
        for (const SampleModel& sample : samples())
            stories->addAction(sample.title, this, [this, &sample] { m_files.openSample(sample); });
        file->addSeparator();
        m_modelActions << file->addAction("Use a chec&kpoint…", this, [this] { m_files.openCheckpoint({}); })
                       << file->addAction("&Compare with another model…", QKeySequence("Ctrl+Shift+D"), &m_files,
                                          &FileActions::compare)
                       << file->addAction("Re&play a recipe…", &m_files, &FileActions::replayRecipe);
        file->addSeparator();
        actions.saveAs = file->addAction("&Save as…", &m_files, &FileActions::saveAs);
        actions.saveAs->setShortcuts({QKeySequence("Ctrl+S"), QKeySequence("Ctrl+Shift+S")});
        QAction* recipe = file->addAction("Save the steps as a recipe…", &m_files, &FileActions::saveRecipe);
        actions.deploy = file->addAction("Pr&epare for deployment…", QKeySequence("Ctrl+Shift+E"), this,
                                         [this] { prepareForDeployment(m_page); });
        m_modelActions << file->addAction("Show w&here to split it", &m_page, &ModelPage::cutRequested);
        m_modelActions << actions.saveAs << recipe << actions.deploy
                       << file->addAction("Export a p&icture…", this,
                                          [this] { m_files.exportPicture(*m_views.canvas); });
        file->addSeparator();
        file->addAction("R&untimes…", this, [this] { askForRuntimes(&m_page, m_document.library()->targets()); });
        file->addAction("Close the ta&b", QKeySequence("Ctrl+W"), &m_page, &ModelPage::closeRequested);
        file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, [this] { m_page.window()->close(); });
    }

    void makeEditMenu(const SharedActions& actions)
    {
        QMenu* edit = m_page.menuBar()->addMenu("&Edit");
        QAction* undo = m_document.history().createUndoAction(this, "&Undo");
        undo->setShortcut(QKeySequence::Undo);
        QAction* redo = m_document.history().createRedoAction(this, "&Redo");
        redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
        edit->addActions({undo, redo});
        edit->addSeparator();
        edit->addActions(actions.graphEdits);
        edit->addSeparator();
        edit->addAction("&Find", QKeySequence::Find, this, [this] {
            if (m_views.passEditor->isAncestorOf(m_page.focusWidget()))
                return m_views.passEditor->openFind();
            m_views.search->setFocus();
            m_views.search->selectAll();
        });
        edit->addAction("&Paste an error", QKeySequence("Ctrl+E"), this,
                        [this] { m_workspace.showTab(m_views.errors); });
    }

    void makeViewMenu(const SharedActions& actions)
    {
        constexpr double kZoomStep = 1.25;
        QMenu* view = m_page.menuBar()->addMenu("&View");
        const auto further = [this](const QString& typed) { return furtherCommands(typed); };
        view->addAction("Co&mmands…", this, [this, further] { runCommandPalette(*m_page.menuBar(), further); })
            ->setShortcuts({QKeySequence("Ctrl+K"), QKeySequence("Ctrl+Shift+P")});
        view->addSeparator();
        view->addAction("Switch between Network and Op&s", Qt::Key_F4, this, [this] {
            m_views.canvas->setView(m_views.canvas->view() == View::Ops ? View::Network : View::Ops);
        });
        view->addAction("Zoom &in", this, [this] { m_views.canvas->zoomBy(kZoomStep); })
            ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
        view->addAction("Zoom &out", QKeySequence("Ctrl+-"), this, [this] { m_views.canvas->zoomBy(1 / kZoomStep); });
        view->addAction("&Fit", QKeySequence("Ctrl+0"), m_views.canvas, &Canvas::fit);
        view->addAction("Open &all", QKeySequence("Ctrl+Shift+A"), m_views.canvas, &Canvas::openAll);
        view->addAction("&Close all", QKeySequence("Ctrl+Shift+0"), this,
                        [this] { m_views.canvas->setOpenScopes({}); });
        view->addActions(actions.lenses);
        view->addSeparator();
        view->addAction("&Back", QKeySequence("Alt+Left"), m_views.trail, &Trail::goBack);
        view->addAction("For&ward", QKeySequence("Alt+Right"), m_views.trail, &Trail::goForward);
        view->addAction("Main graph", QKeySequence("Alt+Home"), this, [this] { emit m_hub.nodeChosen({}); });
        view->addAction("&Next finding", Qt::Key_F8, this, [this] { m_views.findings->goToNext(1); });
        view->addAction("&Previous finding", QKeySequence("Shift+F8"), this,
                        [this] { m_views.findings->goToNext(-1); });
        view->addSeparator();
        QMenu* go = view->addMenu("&Go to");
        go->addAction("&Graph", QKeySequence("Ctrl+G"), m_views.canvas, qOverload<>(&QWidget::setFocus));
        for (int tab = 0; tab < m_workspace.tabs().count(); ++tab)
            go->addAction(m_workspace.tabs().tabText(tab), QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this,
                          [this, tab] { m_workspace.showTab(m_workspace.tabs().widget(tab)); });
        QMenu* show = view->addMenu("&Show");
        for (const QDockWidget* dock : m_workspace.findChildren<QDockWidget*>())
            show->addAction(dock->toggleViewAction());
        QAction* minimap =
            show->addAction("Minimap", this, [this](bool isOn) { m_views.canvas->minimap().setWanted(isOn); });
        minimap->setCheckable(true);
        minimap->setChecked(true);
        QMenu* themes = view->addMenu("&Theme");
        auto* choice = new QActionGroup(this);
        for (const auto& [name, title] : {std::pair("", "As the desktop"), {"light", "Light"}, {"dark", "Dark"}}) {
            QAction* action = choice->addAction(
                themes->addAction(title, this, [this, theme = QString(name)] { emit m_page.themeChosen(theme); }));
            action->setCheckable(true);
            action->setChecked(m_page.settings().value("theme").toString() == name);
        }
    }

    void makeHelpMenu()
    {
        QMenu* help = m_page.menuBar()->addMenu("&Help");
        help->addAction("The &window", QKeySequence::HelpContents, this,
                        [this] { showPage(&m_page, "The window", "window.md"); });
        help->addAction("Writing a &pass", this, [this] { showPage(&m_page, "Writing a pass", "scripting.md"); });
        help->addAction("&About", this, [this] {
            showPage(&m_page, "About GraphMedic", "licences.md",
                     "# GraphMedic " + QApplication::applicationVersion() +
                         "\n\nFinds and repairs what keeps a model from loading.\n\n#");
        });
    }

    FileActions& m_files = m_page.files();
    /// Those that need an open model and an idle worker.
    QList<QAction*> m_modelActions;
};

} // namespace

SharedActions addMenus(ModelPage& page)
{
    SharedActions actions;
    new Commands(page, actions);
    return actions;
}

} // namespace gm
