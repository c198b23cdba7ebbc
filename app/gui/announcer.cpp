#include "gui/page_parts.h"

#include "analysis/interface.h"
#include "deploy/job/deployment_plan.h"
#include "dialogs/dialogs.h"
#include "editors/pass_editor.h"
#include "panels/banner.h"
#include "panels/findings_panel.h"
#include "script/library.h"
#include "support/qt_text.h"

namespace gm {
namespace {

/// Tells the user in the banner how the model stands, and what has come of their last action.
class Announcer : public PagePart {
public:
    Announcer(ModelPage& page, Banner& banner, SharedActions actions)
        : PagePart(page), m_banner(banner), m_actions(std::move(actions))
    {
        connect(&m_hub, &ViewHub::modelChanged, this, &Announcer::announceState);
        connect(&m_hub, &ViewHub::failed, this, &Announcer::announceFailure);
        connect(&m_document, &Document::edited, this, &Announcer::announceEdit);
        connect(&m_document.queue(), &WorkQueue::stopped, this, &Announcer::announceStop);
        connect(&page.output(), &DocumentOutput::saved, this, &Announcer::announceSave);
        connect(m_views.passEditor, &PassEditor::runRequested, this, [this] { m_isRunningScript = true; });
    }

private:
    void announcePreview(const Revision& preview)
    {
        const auto thenShowFindings = [this](const std::function<void(Document&)>& action) {
            return [this, action] {
                action(m_document);
                if (!m_views.passEditor->isVisible())
                    m_workspace.showTab(m_views.findings);
            };
        };
        if (!preview.hasChanges())
            return m_banner.announce(Banner::Tone::Neutral, toQt(preview.summary + "."),
                                     {{"&Close", thenShowFindings(&Document::discardPreview)}});
        std::vector<Banner::Choice> choices{{"&Keep", thenShowFindings(&Document::applyPreview)},
                                            {"Dis&card", thenShowFindings(&Document::discardPreview)}};
        if (const Step& step = preview.steps->back().step; step.name == "unfreeze") {
            choices.push_back({"Choose weights…", [this, step, unfrozen = preview.diagnosis->analysis] {
                                   if (const std::optional<PassArguments> arguments =
                                           askForWeights(m_workspace.window(), *unfrozen, step.arguments))
                                       m_document.perform({step.kind, step.name, *arguments, step.source},
                                                          EditMode::Preview);
                               }});
        }
        m_banner.announce(
            Banner::Tone::Neutral,
            toQt(fmt::format("Preview: {}. Before: {}. After: {}.", preview.summary,
                             summarize(m_document.diagnosis()->findings), summarize(preview.diagnosis->findings))),
            choices);
    }

    /// There always is one. `mayRepairAll` is false where that has just been done.
    std::vector<Banner::Choice> nextSteps(bool mayRepairAll)
    {
        const Diagnosis& diagnosis = *m_document.diagnosis();
        const Banner::Choice deploy{"Prepare for deployment…", [this] { prepareForDeployment(m_page); }};
        const Finding* blocker = firstObstacle(diagnosis.findings);
        if (blocker == nullptr)
            return {deploy, {"Save as…", [this] { m_actions.saveAs->trigger(); }}};
        if (mayRepairAll && offersAutomaticRepair(diagnosis))
            return {{"Repair all", [this] { m_actions.repairAll->trigger(); }}};
        const auto offer = [&](const Finding& finding) {
            return Banner::Choice{toMenuText(titleOfPass(*diagnosis.library, finding.repairs.front())) + "…",
                                  [this, finding] { emit m_hub.repairRequested(finding, std::nullopt); }};
        };
        for (const Finding& finding : diagnosis.findings) {
            const Result<const Pass*> pass =
                finding.repairs.empty() ? fail("") : diagnosis.library->findPass(finding.repairs.front());
            if (finding.severity == blocker->severity && pass && !isAutomatic(**pass, finding.rule) &&
                !finding.isAutomatic((*pass)->name))
                return {offer(finding)};
        }
        if (blocker->is(CheckProperty::AboutFormat) || blocker->isUncertain)
            return {deploy};
        // A repair that is on offer and has not helped mostly lacks a size.
        const NodeId* open = findIf(interfaceOf(*diagnosis.analysis).inputs, [&](NodeId id) {
            return !diagnosis.analysis->main().facts({id, 0}).shape.isFullyKnown();
        });
        if (!blocker->repairs.empty() && open != nullptr)
            return {offer({.node = *open, .repairs = {"set-input-shape"}})};
        return {
            {"Write a repair…", [this, check = blocker->check] { emit m_views.findings->newPassRequested(check); }}};
    }

    void announceState()
    {
        const Diagnosis& diagnosis = *m_document.diagnosis();
        const std::string_view target = diagnosis.analysis->target().title;
        if (const Revision* preview = m_document.preview()) {
            announcePreview(*preview);
        } else if (const Finding* blocker = firstObstacle(diagnosis.findings)) {
            const std::string errors = counted(countOf(diagnosis.findings, Severity::Error), "error");
            const std::string text =
                blocker->isUncertain ? fmt::format("This model may fail in {}. {}.", target, blocker->cause)
                                     : fmt::format("This model fails in {}: {}. {}.", target, errors, blocker->cause);
            const Revision& current = m_document.current();
            const std::vector<Banner::Choice> choices =
                nextSteps(!current.hasChanges() || current.steps->back().step.kind != Step::Kind::RepairAll);
            m_banner.announce(blocker->isUncertain ? Banner::Tone::Neutral : Banner::Tone::Bad, toQt(text), choices);
        } else if (diagnosis.snapshot().isEdited()) {
            const std::string& summary = m_document.current().summary;
            const std::string last = summary.empty() ? "" : " The last step is marked on the graph: " + summary + ".";
            m_banner.announce(Banner::Tone::Good, toQt(fmt::format("No errors are left for {}.{}", target, last)),
                              nextSteps(false));
        } else {
            m_banner.hide();
        }
    }

    void announceEdit(const Revision& revision)
    {
        std::string printed;
        std::vector<std::string> declined;
        if (revision.reports) {
            for (const PassReport& report : *revision.reports) {
                printed += report.output;
                append(declined, report.declined);
            }
        }
        const bool wasScript = std::exchange(m_isRunningScript, false);
        if (wasScript) {
            for (const std::string& reason : declined)
                printed += "Declined: " + printable(reason) + "\n";
            m_views.passEditor->showOutcome(printed + revision.summary, false);
        }
        // A script that is being written stays in sight.
        if (m_document.preview() != nullptr && wasScript)
            return;
        if (m_document.preview() != nullptr)
            m_workspace.showTab(m_views.changes);
        else if (!declined.empty())
            m_banner.announce(Banner::Tone::Bad, toQt("Declined: " + joinFirst(declined, 1) + "."), nextSteps(false));
        else if (!revision.hasChanges())
            m_banner.announce(Banner::Tone::Neutral, "There was nothing to change.", nextSteps(false));
    }

    void announceFailure(const std::string& message)
    {
        if (std::exchange(m_isRunningScript, false))
            m_views.passEditor->showOutcome(message, true);
        m_banner.announce(Banner::Tone::Bad, toQt(message));
    }

    void announceStop(const std::string& message)
    {
        if (std::exchange(m_isRunningScript, false))
            m_views.passEditor->showOutcome("The script was stopped, and nothing has changed.", false);
        m_banner.announce(Banner::Tone::Neutral, toQt(message));
    }

    void announceSave(const Saved& saved)
    {
        std::vector<std::string> sentences{fmt::format("Saved {}.", saved.what)};
        const bool hasErrors = saved.model && saved.model->hasErrors();
        if (saved.model)
            sentences.push_back(fmt::format("Read back for {}, it has {}.", saved.model->analysis->target().title,
                                            summarize(saved.model->findings)));
        if (hasErrors)
            sentences.push_back(saved.model->findings.front().cause + ".");
        if (saved.verification)
            sentences.push_back(saved.verification->headline() + ".");
        append(sentences, saved.warnings);
        const auto verdict = saved.verification ? saved.verification->verdict : Verification::Verdict::Passed;
        const bool isClear = saved.warnings.empty() && verdict == Verification::Verdict::Passed &&
                             (!saved.model || countOf(saved.model->findings, Severity::Warning) == 0);
        const Banner::Tone calm = isClear ? Banner::Tone::Good : Banner::Tone::Neutral;
        m_banner.announce(hasErrors || verdict == Verification::Verdict::Failed ? Banner::Tone::Bad : calm,
                          toQt(join(sentences, " ")));
    }

    Banner& m_banner;
    SharedActions m_actions;
    /// The next outcome then goes to the pass editor too.
    bool m_isRunningScript = false;
};

} // namespace

void addAnnouncer(ModelPage& page, Banner& banner, const SharedActions& actions)
{
    new Announcer(page, banner, actions);
}

} // namespace gm
