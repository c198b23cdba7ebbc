#pragma once

#include "gui/document.h"

#include <QMenu>

namespace gm {

class Workspace;
struct Views;

/// The commands that repair and verify the model, and one for each pass.
class RepairMenu : public QMenu {
public:
    RepairMenu(Document& document, Workspace& workspace);

    QAction* repairAllAction() const { return m_repairAll; }
    QAction* verifyAction() const { return m_verify; }

private:
    void listPasses();
    void enableIfIdle();
    void previewPass(const Pass& pass);
    void repair(const Finding& finding, Document::Mode mode);
    void verify();
    void addTarget();

    Document& m_document;
    Workspace& m_workspace;
    const Views& m_views;
    QAction* m_repairAll = nullptr;
    QAction* m_verify = nullptr;
    QList<QAction*> m_passActions;
};

} // namespace gm
