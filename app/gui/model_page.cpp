#include "gui/model_page.h"

#include "editors/pass_editor.h"
#include "gui/page_parts.h"
#include "panels/banner.h"
#include "panels/targets_panel.h"
#include "panels/verify_panel.h"
#include "support/widgets.h"

#include <QStackedWidget>

namespace gm {

ModelPage::ModelPage(Settings& settings, QWidget* parent)
    : QMainWindow(parent), m_settings(settings), m_notice(new Banner("notice")),
      m_files(new FileActions(m_document, m_output, m_settings, *m_notice, this)),
      m_workspace(new Workspace(m_document, *m_files, parent->width()))
{
    setWindowFlags(Qt::Widget);
    auto* banner = new Banner("banner");
    auto* cutBanner = new Banner("cut");
    auto* pages = new QStackedWidget;
    pages->addWidget(makeWelcomePage(*this));
    pages->addWidget(m_workspace);
    setCentralWidget(widgetOf(makeColumn({m_notice, banner, cutBanner, {pages, 1}}, 0)));
    connect(m_files, &FileActions::openRequested, this, &ModelPage::openRequested);
    // Before the parts connect, so that they find the views up to date.
    connect(&m_document, &Document::changed, m_workspace, &Workspace::showState);
    connect(&m_document, &Document::opened, this, [this, pages] {
        pages->setCurrentWidget(m_workspace);
        m_workspace->showOpened();
    });

    const SharedActions actions = addMenus(*this);
    addCutView(*this, *cutBanner, actions);
    addTools(*this, actions);
    addAnnouncer(*this, *banner, actions);
    addStatusBar(*this);
    addNavigator(*this);
    addInvestigation(*this);
    if (const QByteArray docks = m_settings.value("window/docks").toByteArray(); !docks.isEmpty()) {
        // It has not been laid out yet, and Qt would squeeze the docks into the size that it has until then.
        m_workspace->resize(parent->size());
        m_workspace->restoreState(docks);
    }
}

void ModelPage::showAtTop(QWidget* tabs)
{
    qobject_cast<QBoxLayout*>(centralWidget()->layout())->insertWidget(0, tabs);
}

bool ModelPage::isSettled()
{
    return m_document.queue().isIdle() && !m_workspace->views().passEditor->awaitsPause() &&
           std::ranges::none_of(findChildren<BackgroundJob*>(), &BackgroundJob::isRunning);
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
        m_workspace->showState();
}

bool ModelPage::mayClose()
{
    return m_files->mayDropEdits() && m_workspace->views().passEditor->mayDropScripts();
}

bool ModelPage::isTryingRepairs() const
{
    return m_workspace->views().targets->isWorking();
}

} // namespace gm
