#pragma once

// What a ModelPage is put together of. Each part belongs to its page, and follows the document by itself.

#include "gui/file_actions.h"
#include "gui/model_page.h"
#include "gui/workspace.h"

namespace gm {

class PagePart : public QObject {
protected:
    explicit PagePart(ModelPage& page) : QObject(&page), m_page(page) {}

    ModelPage& m_page;
    Document& m_document = m_page.document();
    Workspace& m_workspace = m_page.workspace();
    ViewHub& m_hub = m_workspace.hub();
    const Views& m_views = m_workspace.views();
};

/// The commands that one part makes and another offers too.
struct SharedActions {
    QAction* repairAll = nullptr;
    QAction* verify = nullptr;
    QAction* saveAs = nullptr;
    QAction* deploy = nullptr;
    QAction* moveCut = nullptr;
    QList<QAction*> graphEdits;
    QList<QAction*> lenses;
};

/// What the window shows while no model is open: recent files, and a sample for each story.
QWidget* makeWelcomePage(ModelPage& page);
SharedActions addMenus(ModelPage& page);
void makeGraphActions(ModelPage& page, SharedActions& actions);
void addRepairMenu(ModelPage& page, SharedActions& actions);
void addTools(ModelPage& page, const SharedActions& actions);
void addAnnouncer(ModelPage& page, Banner& banner, const SharedActions& actions);
/// Shows where a split would cut the model, and lets the user move that.
void addCutView(ModelPage& page, Banner& banner, const SharedActions& actions);
void addStatusBar(ModelPage& page);
void addNavigator(ModelPage& page);
void addInvestigation(ModelPage& page);
/// From now on the unsaved steps survive a crash.
void addRecovery(ModelPage& page, bool offersLeftovers);
void prepareForDeployment(ModelPage& page);

} // namespace gm
