#include "gui/repair_menu.h"

#include "authoring/pass_suggestions.h"
#include "dialogs/pass_dialog.h"
#include "editors/pass_editor.h"
#include "gui/workspace.h"
#include "panels/findings_panel.h"
#include "panels/verify_panel.h"
#include "script/library.h"
#include "support/qt_text.h"

#include <QInputDialog>

namespace gm {
namespace {

/// By the folder of the built-in passes, in the order of the menu. The user's own have none.
constexpr std::array<std::pair<std::string_view, const char*>, 12> kGroups{
    {{"", "&My passes"},
     {"interface", "&Inputs and outputs"},
     {"cleanup", "&Clean up"},
     {"variables", "Varia&bles and weights"},
     {"control-flow", "&Loops, branches and calls"},
     {"kernels", "La&youts and dtypes"},
     {"rewrites", "Unsupported &ops"},
     {"converter", "For Model Optimi&zer"},
     {"ir", "Ports and ids"},
     {"attributes", "A&ttributes"},
     {"structure", "&Names"},
     {"serving", "&Serving"}}};

} // namespace

RepairMenu::RepairMenu(Document& document, Workspace& workspace)
    : QMenu("&Repair", workspace.window()), m_document(document), m_workspace(workspace), m_views(workspace.views())
{
    m_repairAll =
        addAction("&Repair all", QKeySequence("Ctrl+R"), this, [this] { m_document.perform({Step::Kind::RepairAll}); });
    addAction("&Preview this repair", QKeySequence("Ctrl+P"), m_views.findings, &FindingsPanel::requestPreview);
    addAction("&Apply this repair", QKeySequence("Ctrl+Return"), m_views.findings, &FindingsPanel::requestApply);
    m_discard = addAction("&Discard the preview", Qt::Key_Escape, &m_document, &Document::discardPreview);
    addAction("Run the &edited pass", Qt::Key_F5, m_views.passEditor, &PassEditor::requestRun);
    addAction("Preview the edited pass", QKeySequence("Shift+F5"), m_views.passEditor, &PassEditor::requestPreview);
    m_verify = addAction("&Verify", Qt::Key_F6, this, &RepairMenu::verify);
    addAction("Check &weights for NaN", &m_document, &Document::setReadsWeights)->setCheckable(true);
    addSeparator();
    enableIfIdle();

    connect(this, &QMenu::aboutToShow, this, &RepairMenu::greyOutIdlePasses);
    connect(&document, &Document::opened, this, &RepairMenu::listPasses);
    connect(&document, &Document::libraryChanged, this, &RepairMenu::listPasses);
    connect(&document, &Document::changed, this, &RepairMenu::forgetTrials);
    connect(&document.queue(), &WorkQueue::activityChanged, this, &RepairMenu::enableIfIdle);
    connect(m_views.findings, &FindingsPanel::previewRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Preview); });
    connect(m_views.findings, &FindingsPanel::applyRequested, this,
            [this](const Finding& finding) { repair(finding, Document::Mode::Apply); });
    connect(m_views.passEditor, &PassEditor::runRequested, this, [this](const Step& step, bool isPreview) {
        m_document.perform(step, isPreview ? Document::Mode::Preview : Document::Mode::Apply);
    });
    connect(m_views.verification, &VerifyPanel::verifyRequested, m_verify, &QAction::trigger);
    connect(m_views.verification, &VerifyPanel::addTargetRequested, this, &RepairMenu::addTarget);
}

void RepairMenu::enableIfIdle()
{
    const bool canEdit = m_document.diagnosis() && m_document.queue().isIdle();
    for (QAction* action : actions())
        action->setEnabled(canEdit);
    m_discard->setEnabled(canEdit && m_document.preview() != nullptr);
    m_views.findings->setRepairsEnabled(canEdit);
}

void RepairMenu::listPasses()
{
    m_passes.clear();
    for (QMenu* old : std::exchange(m_groups, {})) {
        removeAction(old->menuAction());
        old->deleteLater();
    }
    const Dialect dialect = m_document.diagnosis() ? m_document.diagnosis()->snapshot().dialect : Dialect::TensorFlow;
    const UserPasses& own = m_document.library()->userPasses();
    for (const auto& [group, title] : kGroups) {
        QMenu* menu = m_groups.emplace_back(addMenu(title));
        menu->setToolTipsVisible(true);
        const std::vector<Pass>& passes = group.empty() ? own.passes : builtInPasses();
        for (const Pass& pass : passes) {
            if (pass.group != group || pass.dialect.value_or(dialect) != dialect ||
                (!group.empty() && !pass.runsByItself))
                continue;
            // After a tab, the name stands in the column of the shortcuts.
            const QString text = toMenuText(pass.title.empty() ? pass.name : pass.title) +
                                 (pass.parameters.empty() ? "\t" : "…\t") + toMenuText(pass.name);
            m_passes.emplace_back(
                pass, menu->addAction(text, this, [this, pass] { ask(pass, {}, Document::Mode::Preview); }));
            m_passes.back().second->setToolTip(asToolTip(toQt(pass.summary)));
        }
        menu->menuAction()->setVisible(!menu->isEmpty());
    }
    forgetTrials();
    if (!own.problems.empty())
        m_views.passEditor->showOutcome(join(own.problems, "\n"), false);
}

void RepairMenu::forgetTrials()
{
    m_trials.cancel();
    m_hasTried = false;
    for (const auto& [pass, action] : m_passes)
        action->setEnabled(true);
    enableIfIdle();
}

void RepairMenu::greyOutIdlePasses()
{
    if (!m_document.diagnosis() || std::exchange(m_hasTried, true))
        return;
    tryPassesFrom(0);
}

void RepairMenu::tryPassesFrom(std::size_t first)
{
    if (first == m_passes.size())
        return;
    m_trials.start(
        [model = m_document.diagnosis(), pass = m_passes[first].first](const BackgroundJob::Stop& stop) {
            return mayApply(*model, pass, {.time = std::chrono::seconds(1), .stop = &stop});
        },
        [this, first](bool applies) {
            m_passes[first].second->setEnabled(applies);
            tryPassesFrom(first + 1);
        });
}

void RepairMenu::ask(const Pass& pass, const PassArguments& suggested, Document::Mode mode)
{
    if (const std::optional<PassArguments> arguments =
            askForArguments(m_workspace.window(), m_document.diagnosis(), pass, suggested))
        m_document.perform(stepFor(pass, *arguments), mode);
}

void RepairMenu::repair(const Finding& finding, Document::Mode mode)
{
    const std::shared_ptr<const Diagnosis> diagnosis = m_document.diagnosis();
    const Result<const Pass*> pass = diagnosis->library->findPass(finding.repairs.front());
    if (pass && std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired))
        return ask(**pass, suggestArguments(*diagnosis, finding, **pass), mode);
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
