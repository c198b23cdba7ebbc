#include "gui/model_page.h"

#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/announcer.h"
#include "gui/commands.h"
#include "gui/deployment_dialog.h"
#include "gui/file_actions.h"
#include "gui/investigation.h"
#include "gui/navigator.h"
#include "gui/recovery.h"
#include "gui/status_bar.h"
#include "gui/welcome_page.h"
#include "gui/workspace.h"
#include "panels/banner.h"
#include "panels/targets_panel.h"
#include "panels/verify_panel.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QAction>
#include <QStackedWidget>

namespace gm {

ModelPage::ModelPage(Settings& settings, QWidget* parent)
    : QMainWindow(parent), m_settings(settings), m_notice(new Banner("notice")), m_banner(new Banner("banner")),
      m_files(new FileActions(m_document, m_output, m_settings, *m_notice, this)),
      m_workspace(new Workspace(m_document, *m_files, parent->width())), m_status(new StatusBar),
      m_pages(new QStackedWidget), m_navigator(std::make_unique<Navigator>(m_document, *m_workspace)),
      m_announcer(std::make_unique<Announcer>(m_document, m_output, *m_workspace, *m_banner))
{
    setWindowFlags(Qt::Widget);
    arrange();
    m_commands = std::make_unique<Commands>(*this, m_document, *m_workspace, *m_files, *m_navigator, m_settings);
    connectParts();
    m_investigation = std::make_unique<Investigation>(m_document, *m_workspace, *m_navigator);
    restoreSettings();
}

void ModelPage::startRecovery(bool offersLeftovers)
{
    m_recovery = std::make_unique<Recovery>(m_document, *m_notice, [this] { return m_files->mayDropEdits(); });
    if (offersLeftovers)
        m_recovery->offerLeftovers();
}

void ModelPage::showAtTop(QWidget* tabs)
{
    qobject_cast<QBoxLayout*>(centralWidget()->layout())->insertWidget(0, tabs);
}

ModelPage::~ModelPage()
{
    // The document goes before the views, and its history would still report to them.
    m_document.history().disconnect(this);
}

void ModelPage::arrange()
{
    m_pages->addWidget(new WelcomePage(*m_files, m_settings.recentFiles()));
    m_pages->addWidget(m_workspace);
    QBoxLayout* column = makeColumn({m_notice, m_banner, m_pages});
    column->setSpacing(0);
    column->setStretchFactor(m_pages, 1);
    setCentralWidget(widgetOf(column));
    setStatusBar(m_status);
}

void ModelPage::connectParts()
{
    connect(&m_document, &Document::opened, this, &ModelPage::showOpened);
    connect(&m_document, &Document::changed, this, &ModelPage::showState);
    connect(&m_document.queue(), &WorkQueue::activityChanged, this, &ModelPage::showActivity);
    connect(m_files, &FileActions::openRequested, this, &ModelPage::openRequested);
    connect(m_commands.get(), &Commands::closeRequested, this, &ModelPage::closeRequested);
    connect(m_workspace->views().canvas, &Canvas::pictureChanged, this, &ModelPage::showActivity);
    connect(m_status, &StatusBar::cancelRequested, &m_document.queue(), &WorkQueue::stop);
    connect(m_announcer.get(), &Announcer::repairAllRequested, m_commands->repairAllAction(), &QAction::trigger);
    connect(m_status, &StatusBar::verdictsFound, m_workspace->views().targets, &TargetsPanel::showVerdicts);
    connect(m_commands.get(), &Commands::deploymentRequested, this, &ModelPage::prepareForDeployment);
    connect(m_announcer.get(), &Announcer::deploymentRequested, this, &ModelPage::prepareForDeployment);
    connect(m_announcer.get(), &Announcer::repairRequested, m_commands.get(), &Commands::repair);
    connect(m_announcer.get(), &Announcer::saveRequested, m_commands->saveAsAction(), &QAction::trigger);
    connect(m_commands.get(), &Commands::themeChosen, this, &ModelPage::themeChosen);
}

bool ModelPage::isSettled()
{
    return m_document.queue().isIdle() && m_workspace->isSettled() && !m_status->isChecking() &&
           !m_navigator->isExplaining() && !(m_recovery && m_recovery->isWriting());
}

void ModelPage::showOpened()
{
    m_pages->setCurrentWidget(m_workspace);
    m_announcer->announceState();
    m_workspace->showOpened();
    m_status->setDiagnosis(m_document.diagnosis());
}

void ModelPage::showState()
{
    m_announcer->announceState();
    m_workspace->showState();
    m_status->setDiagnosis(m_document.diagnosis());
    m_navigator->goToAwaitedCause();
}

void ModelPage::showActivity()
{
    const WorkQueue& queue = m_document.queue();
    m_status->setActivity(queue.isIdle() && m_workspace->views().canvas->isDrawing() ? "Drawing" : queue.activity(),
                          !queue.isIdle());
}

void ModelPage::restoreSettings()
{
    if (const QByteArray docks = m_settings.value("window/docks").toByteArray(); !docks.isEmpty()) {
        // It has not been laid out yet, and Qt would squeeze the docks into the size that it has until then.
        m_workspace->resize(parentWidget()->size());
        m_workspace->restoreState(docks);
    }
}

void ModelPage::storeSettings()
{
    // Docks that were never shown have no sizes yet.
    if (m_document.diagnosis())
        m_settings.setValue("window/docks", m_workspace->saveState());
    if (m_settings.isKept())
        m_workspace->views().verification->rememberRuntimes();
}

void ModelPage::refresh()
{
    if (m_document.diagnosis())
        showState();
}

bool ModelPage::mayClose()
{
    return m_files->mayDropEdits() && m_workspace->views().passEditor->mayDropScripts();
}

bool ModelPage::isTryingRepairs() const
{
    return m_workspace->views().targets->isWorking();
}

void ModelPage::prepareForDeployment()
{
    // What stands under Verify counts as the runtime of the target that it is for.
    VerifyOptions verifying = m_workspace->views().verification->options();
    Runtimes& runtimes = verifying.runtimes;
    for (const auto& [target, path] : {std::pair(&m_document.target(), &runtimes.ofTarget),
                                       {defaultTarget().get(), &runtimes.python},
                                       {defaultTarget(Dialect::OpenVino).get(), &runtimes.openVino}}) {
        if (!path->empty())
            runtimes.remembered.emplace(target->name, std::exchange(*path, ""));
    }
    auto* dialog = new DeploymentDialog(m_document, m_output, std::move(verifying), m_files->suggestedPath(""), this);
    connect(dialog, &DeploymentDialog::checkpointRequested, this, [this] { m_files->openCheckpoint({}); });
    connect(
        dialog, &DeploymentDialog::openRequested, this,
        [this](const std::filesystem::path& file, const std::string& target) { emit openRequested({file}, {target}); });
    dialog->open();
}

} // namespace gm
