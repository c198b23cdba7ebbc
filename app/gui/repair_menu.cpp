#include "gui/page_parts.h"

#include "authoring/pass_suggestions.h"
#include "dialogs/dialogs.h"
#include "editors/pass_editor.h"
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

/// The commands that repair and verify the model, and one for each pass.
class RepairMenu : public PagePart {
public:
    RepairMenu(ModelPage& page, SharedActions& actions) : PagePart(page), m_menu(page.menuBar()->addMenu("&Repair"))
    {
        actions.repairAll = m_menu->addAction("&Repair all", QKeySequence("Ctrl+R"), this,
                                              [this] { m_document.perform({Step::Kind::RepairAll}); });
        m_menu->addAction("&Preview this repair", QKeySequence("Ctrl+P"), this,
                          [this] { m_views.findings->requestRepair(EditMode::Preview); });
        m_menu->addAction("&Apply this repair", QKeySequence("Ctrl+Return"), this,
                          [this] { m_views.findings->requestRepair(EditMode::Apply); });
        m_discard = m_menu->addAction("&Discard the preview", Qt::Key_Escape, &m_document, &Document::discardPreview);
        m_menu->addAction("Run the &edited pass", Qt::Key_F5, this,
                          [this] { m_views.passEditor->requestRun(EditMode::Apply); });
        m_menu->addAction("Preview the edited pass", QKeySequence("Shift+F5"), this,
                          [this] { m_views.passEditor->requestRun(EditMode::Preview); });
        actions.verify = m_menu->addAction("&Verify", Qt::Key_F6, this, &RepairMenu::verify);
        m_menu->addAction("Check &weights for NaN", &m_document, &Document::setReadsWeights)->setCheckable(true);
        m_menu->addSeparator();
        enableIfIdle();

        connect(m_menu, &QMenu::aboutToShow, this, &RepairMenu::greyOutIdlePasses);
        connect(&m_document, &Document::opened, this, &RepairMenu::listPasses);
        connect(&m_document, &Document::libraryChanged, this, &RepairMenu::listPasses);
        connect(&m_document, &Document::changed, this, &RepairMenu::forgetTrials);
        connect(&m_document.queue(), &WorkQueue::activityChanged, this, &RepairMenu::enableIfIdle);
        connect(&m_hub, &ViewHub::repairRequested, this, &RepairMenu::repair);
        connect(m_views.verification, &VerifyPanel::verifyRequested, actions.verify, &QAction::trigger);
        connect(m_views.verification, &VerifyPanel::addTargetRequested, this, &RepairMenu::addTarget);
    }

private:
    void enableIfIdle()
    {
        const bool canEdit = m_document.diagnosis() && m_document.queue().isIdle();
        for (QAction* action : m_menu->actions())
            action->setEnabled(canEdit);
        m_discard->setEnabled(canEdit && m_document.preview() != nullptr);
        m_views.findings->setRepairsEnabled(canEdit);
    }

    void listPasses()
    {
        m_passes.clear();
        for (QMenu* old : std::exchange(m_groups, {})) {
            m_menu->removeAction(old->menuAction());
            old->deleteLater();
        }
        const Dialect dialect =
            m_document.diagnosis() ? m_document.diagnosis()->snapshot().dialect : Dialect::TensorFlow;
        const UserPasses& own = m_document.library()->userPasses();
        for (const auto& [group, title] : kGroups) {
            QMenu* menu = m_groups.emplace_back(m_menu->addMenu(title));
            menu->setToolTipsVisible(true);
            const std::vector<Pass>& passes = group.empty() ? own.passes : builtInPasses();
            for (const Pass& pass : passes) {
                if (pass.group != group || pass.dialect.value_or(dialect) != dialect ||
                    (!group.empty() && !pass.runsByItself))
                    continue;
                // After a tab, the name stands in the column of the shortcuts.
                const QString text = toMenuText(pass.title.empty() ? pass.name : pass.title) +
                                     (pass.parameters.empty() ? "\t" : "…\t") + toMenuText(pass.name);
                m_passes.emplace_back(pass,
                                      menu->addAction(text, this, [this, pass] { ask(pass, {}, EditMode::Preview); }));
                m_passes.back().second->setToolTip(asToolTip(toQt(pass.summary)));
            }
            menu->menuAction()->setVisible(!menu->isEmpty());
        }
        forgetTrials();
        if (!own.problems.empty())
            m_views.passEditor->showOutcome(join(own.problems, "\n"), false);
    }

    void forgetTrials()
    {
        m_trials.cancel();
        m_hasTried = false;
        for (const auto& [pass, action] : m_passes)
            action->setEnabled(true);
        enableIfIdle();
    }

    void greyOutIdlePasses()
    {
        if (m_document.diagnosis() && !std::exchange(m_hasTried, true))
            tryPassesFrom(0);
    }

    void tryPassesFrom(std::size_t first)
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

    void ask(const Pass& pass, const PassArguments& suggested, EditMode mode)
    {
        if (const std::optional<PassArguments> arguments =
                askForArguments(m_workspace.window(), m_document.diagnosis(), pass, suggested))
            m_document.perform(stepFor(pass, *arguments), mode);
    }

    /// Asks first for the parameters that the repair needs.
    void repair(const Finding& finding, std::optional<EditMode> mode)
    {
        const std::shared_ptr<const Diagnosis> diagnosis = m_document.diagnosis();
        const Result<const Pass*> pass = diagnosis->library->findPass(finding.repairs.front());
        if (pass && std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired))
            return ask(**pass, suggestArguments(*diagnosis, finding, **pass), mode.value_or(EditMode::Apply));
        m_document.perform(stepToRepair(diagnosis->snapshot(), finding), mode.value_or(EditMode::Preview));
    }

    void verify()
    {
        m_workspace.showTab(m_views.verification);
        m_views.verification->showVerification(nullptr);
        m_document.verify({m_views.verification->options(), m_views.verification->comparesWithOriginal()});
    }

    void addTarget()
    {
        const QString name = QInputDialog::getText(m_workspace.window(), "Add a target",
                                                   "A name for this TensorFlow:", QLineEdit::Normal, "my-tensorflow")
                                 .trimmed();
        if (!name.isEmpty())
            m_document.addTarget(name.toStdString(), m_views.verification->options().runtimes);
    }

    QMenu* m_menu;
    QAction* m_discard = nullptr;
    std::vector<QMenu*> m_groups;
    std::vector<std::pair<Pass, QAction*>> m_passes;
    bool m_hasTried = false;
    BackgroundJob m_trials;
};

} // namespace

void addRepairMenu(ModelPage& page, SharedActions& actions)
{
    new RepairMenu(page, actions);
}

} // namespace gm
