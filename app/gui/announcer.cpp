#include "gui/page_parts.h"

#include "deploy/job/known_runs.h"
#include "deploy/job/review.h"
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
        connect(&m_hub, &ViewHub::modelChanged, this, &Announcer::followModel);
        connect(&page, &ModelPage::cutToggled, this, &Announcer::followCut);
        connect(&m_document, &Document::runNoted, this, &Announcer::review);
        connect(&m_hub, &ViewHub::failed, this, &Announcer::announceFailure);
        connect(&m_document, &Document::edited, this, &Announcer::announceEdit);
        connect(&m_document.queue(), &WorkQueue::stopped, this, &Announcer::announceStop);
        connect(&page.output(), &DocumentOutput::saved, this, &Announcer::announceSave);
        connect(m_views.passEditor, &PassEditor::runRequested, this, [this] { m_isRunningScript = true; });
    }

private:
    void followModel()
    {
        m_review.reset();
        announceState();
        review();
    }

    /// What the checks offer is shown at once, and what trials and runs say of it once that is known.
    void review()
    {
        const auto work = [model = m_document.diagnosis(),
                           runs = m_document.knownRuns()](const BackgroundJob::Stop& stop) {
            auto review = std::make_shared<const Review>(reviewOf(withKnownRun(*model, runs), {.stop = &stop}));
            const bool isOther = !std::ranges::equal(
                model->findings, review->diagnosis.findings, [](const Finding& one, const Finding& other) {
                    return one.severity == other.severity && one.repairs == other.repairs;
                });
            return std::pair(
                isOther || review->next ? review : nullptr,
                isOther ? std::make_shared<const FindingsModel::Groups>(groupByCause(review->diagnosis.findings))
                        : nullptr);
        };
        m_job.start(work, [this](const auto& result) {
            const auto& [review, groups] = result;
            const bool hadReview = std::exchange(m_review, review) != nullptr;
            if (groups)
                m_views.findings->setDiagnosis({review, &review->diagnosis}, groups, review->remarks);
            else if (hadReview)
                m_views.findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
            if ((!review && !hadReview) || m_document.preview() != nullptr)
                return;
            // The outcome of an action stays in sight.
            if (m_banner.message() == m_stateMessage)
                announceState();
            else if (m_banner.message() == m_declineMessage)
                m_banner.announce(Banner::Tone::Bad, m_declineMessage, nextSteps(false));
        });
    }

    const Diagnosis& reviewed() const { return m_review ? m_review->diagnosis : *m_document.diagnosis(); }
    const NextRepair* nextRepair() const { return m_review && m_review->next ? &*m_review->next : nullptr; }

    Banner::Choice offerOf(const Finding& finding)
    {
        return {toMenuText(titleOfPass(*reviewed().library, finding.repairs.front())) + "…",
                [this, finding] { emit m_hub.repairRequested(finding, std::nullopt); }};
    }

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
        const Banner::Choice deploy{"Prepare for deployment…", [this] { prepareForDeployment(m_page); }};
        const Finding* blocker = firstObstacle(reviewed().findings);
        if (blocker == nullptr)
            return {deploy, {"Save as…", [this] { m_actions.saveAs->trigger(); }}};
        std::vector<Banner::Choice> choices;
        const NextRepair* next = nextRepair();
        if (next != nullptr && !next->inputs.empty()) {
            if (const NodeId input = reviewed().analysis->main().index.find(next->inputs.front().name);
                input != kNoNode)
                choices.push_back(offerOf({.node = input, .repairs = {"set-input-shape"}}));
        }
        if (next != nullptr && !next->proposal.empty())
            append(choices, {Banner::Choice{"Show the cut", [this] { emit m_page.cutRequested(); }}, deploy});
        else if (const std::optional<Banner::Choice> repair = nextRepairChoice(*blocker, mayRepairAll))
            choices.push_back(*repair);
        else if (blocker->is(CheckProperty::AboutFormat) || blocker->isUncertain)
            choices.push_back(deploy);
        else if (blocker == findingOfRun(reviewed()))
            choices.push_back({"Verify again", [this] { m_actions.verify->trigger(); }});
        if (choices.empty())
            choices.push_back({"Write a repair…",
                               [this, check = blocker->check] { emit m_views.findings->newPassRequested(check); }});
        return choices;
    }

    std::optional<Banner::Choice> nextRepairChoice(const Finding& blocker, bool mayRepairAll)
    {
        const Diagnosis& diagnosis = reviewed();
        if (mayRepairAll && offersAutomaticRepair(diagnosis))
            return Banner::Choice{"Repair all", [this] { m_actions.repairAll->trigger(); }};
        for (const Finding& finding : diagnosis.findings) {
            if (finding.severity == blocker.severity && !finding.repairs.empty() &&
                !isAutomaticOffer(*diagnosis.library, finding, finding.repairs.front()))
                return offerOf(finding);
        }
        return std::nullopt;
    }

    /// The cut has a banner of its own, with the same sentence.
    void followCut()
    {
        if (nextRepair() != nullptr && m_banner.message() == m_stateMessage)
            announceState();
    }

    std::string describeObstacle(const Finding& blocker) const
    {
        const Diagnosis& diagnosis = reviewed();
        const std::string_view target = diagnosis.analysis->target().title;
        const NextRepair* next = nextRepair();
        std::string text =
            blocker.isUncertain
                ? fmt::format("This model may fail in {}. {}.", target, blocker.cause)
                : fmt::format("This model fails in {}: {}. {}.", target,
                              counted(countOf(diagnosis.findings, Severity::Error), "error"), blocker.cause);
        if (next != nullptr && !next->proposal.empty())
            text = fmt::format("This model has to be split for {}.{}", target,
                               m_page.cuts ? "" : " " + next->proposal + ".");
        return next != nullptr && !next->inputs.empty() ? text + " " + next->sentenceOnSizes() + "." : text;
    }

    void announceState()
    {
        const Diagnosis& diagnosis = reviewed();
        const std::string_view target = diagnosis.analysis->target().title;
        if (const Revision* preview = m_document.preview()) {
            announcePreview(*preview);
        } else if (const Finding* blocker = firstObstacle(diagnosis.findings)) {
            const Revision& current = m_document.current();
            m_banner.announce(
                blocker->isUncertain ? Banner::Tone::Neutral : Banner::Tone::Bad, toQt(describeObstacle(*blocker)),
                nextSteps(!current.hasChanges() || current.steps->back().step.kind != Step::Kind::RepairAll));
        } else if (const Finding* run = findingOfRun(diagnosis)) {
            m_banner.announce(Banner::Tone::Good, toQt(run->cause + "."), nextSteps(false));
        } else if (diagnosis.snapshot().isEdited()) {
            const std::string& summary = m_document.current().summary;
            const std::string last = summary.empty() ? "" : " The last step is marked on the graph: " + summary + ".";
            m_banner.announce(Banner::Tone::Good, toQt(fmt::format("No errors are left for {}.{}", target, last)),
                              nextSteps(false));
        } else {
            m_banner.hide();
        }
        m_stateMessage = m_banner.message();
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
        if (m_document.preview() != nullptr) {
            m_workspace.showTab(m_views.changes);
        } else if (!declined.empty()) {
            m_banner.announce(Banner::Tone::Bad, toQt("Declined: " + joinFirst(declined, 1) + "."), nextSteps(false));
            m_declineMessage = m_banner.message();
        } else if (!revision.hasChanges()) {
            m_banner.announce(Banner::Tone::Neutral, "There was nothing to change.", nextSteps(false));
        }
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
    /// Null until it is known, and where it adds nothing to the checks.
    std::shared_ptr<const Review> m_review;
    /// What the banner has last said of the model, and of a pass that declined.
    QString m_stateMessage;
    QString m_declineMessage;
    BackgroundJob m_job{this, BackgroundJob::Order::OneAtATime};
};

} // namespace

void addAnnouncer(ModelPage& page, Banner& banner, const SharedActions& actions)
{
    new Announcer(page, banner, actions);
}

} // namespace gm
