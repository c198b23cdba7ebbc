#include "gui/repair_menu.h"

#include "dialogs/pass_dialog.h"
#include "editors/pass_editor.h"
#include "gui/workspace.h"
#include "panels/findings_panel.h"
#include "panels/verify_panel.h"
#include "script/library.h"
#include "support/qt_text.h"

#include <QInputDialog>

namespace gm {

RepairMenu::RepairMenu(Document& document, Workspace& workspace)
    : QMenu("&Repair", workspace.window()), m_document(document), m_workspace(workspace), m_views(workspace.views())
{
    setToolTipsVisible(true);
    setStyleSheet("QMenu { menu-scrollable: 1 }");
    m_repairAll =
        addAction("&Repair all", QKeySequence("Ctrl+R"), this, [this] { m_document.perform({Step::Kind::RepairAll}); });
    addAction("&Preview this repair", QKeySequence("Ctrl+P"), m_views.findings, &FindingsPanel::requestPreview);
    addAction("&Apply this repair", QKeySequence("Ctrl+Return"), m_views.findings, &FindingsPanel::requestApply);
    addAction("Run the &edited pass", Qt::Key_F5, m_views.passEditor, &PassEditor::requestRun);
    m_verify = addAction("&Verify", Qt::Key_F6, this, &RepairMenu::verify);
    addAction("Check &weights for NaN", &m_document, &Document::setReadsWeights)->setCheckable(true);
    addSeparator();
    enableIfIdle();

    connect(&document, &Document::opened, this, &RepairMenu::listPasses);
    connect(&document, &Document::libraryChanged, this, &RepairMenu::listPasses);
    connect(&document.queue(), &WorkQueue::activityChanged, this, &RepairMenu::enableIfIdle);
    connect(m_views.findings, &FindingsPanel::previewRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Preview); });
    connect(m_views.findings, &FindingsPanel::applyRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Apply); });
    connect(m_views.passEditor, &PassEditor::runRequested, this,
            [this](const Step& step) { m_document.perform(step); });
    connect(m_views.verification, &VerifyPanel::verifyRequested, m_verify, &QAction::trigger);
    connect(m_views.verification, &VerifyPanel::addTargetRequested, this, &RepairMenu::addTarget);
}

void RepairMenu::enableIfIdle()
{
    const bool canEdit = m_document.diagnosis() && m_document.queue().isIdle();
    for (QAction* action : actions())
        action->setEnabled(canEdit);
    m_views.findings->setRepairsEnabled(canEdit);
}

void RepairMenu::listPasses()
{
    for (QAction* old : std::exchange(m_passActions, {})) {
        removeAction(old);
        old->deleteLater();
    }
    const Dialect dialect = m_document.diagnosis() ? m_document.diagnosis()->snapshot().dialect : Dialect::TensorFlow;
    const auto add = [&](const Pass& pass, const QString& whose) {
        if (pass.dialect.value_or(dialect) != dialect)
            return;
        // Behind a tab, the name stands in the column of the shortcuts.
        const QString text =
            toMenuText(pass.title) + whose + (pass.parameters.empty() ? "\t" : "…\t") + toMenuText(pass.name);
        m_passActions << addAction(text, this, [this, pass] { previewPass(pass); });
        m_passActions.back()->setToolTip(asToolTip(toQt(pass.summary)));
    };
    const UserPasses& own = m_document.library()->userPasses();
    for (const Pass& pass : own.passes)
        add(pass, " (mine)");
    for (const Pass& pass : builtInPasses()) {
        if (pass.runsByItself && !pass.isByHand)
            add(pass, "");
    }
    enableIfIdle();
    if (!own.problems.empty())
        m_views.passEditor->showOutcome(join(own.problems, "\n"), false);
}

void RepairMenu::previewPass(const Pass& pass)
{
    if (const std::optional<PassArguments> arguments = askForArguments(m_workspace.window(), pass))
        m_document.perform(stepFor(pass, *arguments), Document::Mode::Preview);
}

void RepairMenu::repair(const Finding& finding, Document::Mode mode)
{
    const std::shared_ptr<const Diagnosis> diagnosis = m_document.diagnosis();
    const Result<const Pass*> pass = diagnosis->library->findPass(finding.repairs.front());
    if (pass && std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired))
        return previewPass(**pass);
    m_document.perform(stepToRepair(diagnosis->snapshot(), finding), mode);
}

void RepairMenu::verify()
{
    m_workspace.showTab(m_views.verification);
    m_views.verification->showVerification(nullptr);
    m_document.verify({m_views.verification->options(), m_views.verification->comparesWithOriginal()});
}

void RepairMenu::addTarget()
{
    const QString name = QInputDialog::getText(m_workspace.window(), "Add a target",
                                               "A name for this TensorFlow:", QLineEdit::Normal, "my-tensorflow")
                             .trimmed();
    if (!name.isEmpty())
        m_document.addTarget(name.toStdString(), m_views.verification->options().runtimes);
}

} // namespace gm
