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

    /// Asks first for the parameters that the repair needs.
    void repair(const Finding& finding, Document::Mode mode);

private:
    void listPasses();
    void enableIfIdle();
    void forgetTrials();
    void greyOutIdlePasses();
    void tryPassesFrom(std::size_t first);
    void ask(const Pass& pass, const PassArguments& suggested, Document::Mode mode);
    void verify();
    void addTarget();

    Document& m_document;
    Workspace& m_workspace;
    const Views& m_views;
    QAction* m_repairAll = nullptr;
    QAction* m_verify = nullptr;
    QAction* m_discard = nullptr;
    std::vector<QMenu*> m_groups;
    std::vector<std::pair<Pass, QAction*>> m_passes;
    bool m_hasTried = false;
    BackgroundJob m_trials;
};

} // namespace gm
