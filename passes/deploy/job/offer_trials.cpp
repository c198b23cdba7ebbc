#include "deploy/job/offer_trials.h"

#include "base/containers.h"
#include "edits/nodes/provenance.h"
#include "script/library.h"

namespace gm {
namespace {

/// What has become of a model's findings in a later state of it.
class LaterFindings {
public:
    /// `pass` has led there, and so is no further way out.
    LaterFindings(const Diagnosis& model, const Diagnosis& later, const std::string& pass = {})
    {
        std::set<std::string_view> known;
        for (const Finding& finding : model.findings)
            known.insert(finding.cause);
        const GraphIndex& index = later.analysis->main().index;
        for (const Finding& finding : later.findings) {
            NodeRef source{finding.graph, finding.node};
            if (finding.graph == kMainGraph && finding.node != kNoNode)
                source = findSource(*model.analysis, index[finding.node]);
            const bool hasWayOut = std::ranges::any_of(finding.repairs, [&](const std::string& other) {
                return other != pass && !isAutomaticOffer(*later.library, finding, other);
            });
            m_left.try_emplace({source, finding.cause}, hasWayOut);
            if (outlastsSaving(finding) && source.exists() && !hasWayOut && !known.contains(finding.cause))
                m_refusals.try_emplace(source, finding.cause);
        }
    }

    bool has(const Finding& finding) const { return m_left.contains({{finding.graph, finding.node}, finding.cause}); }

    bool hasWithoutWayOut(const Finding& finding) const
    {
        return !valueOr(findIn(m_left, {{finding.graph, finding.node}, finding.cause}), true);
    }

    /// The cause of a new error, at what the finding's node has become. Null for none.
    const std::string* refusalAt(const Finding& finding) const
    {
        return findIn(m_refusals, {finding.graph, finding.node});
    }

private:
    /// With whether a pass is still to be asked for.
    std::map<std::pair<NodeRef, std::string>, bool> m_left;
    std::map<NodeRef, std::string> m_refusals;
};

class OfferJudge {
public:
    OfferJudge(const Diagnosis& model, const DeploymentPlan& repaired, const ScriptLimits& limits)
        : m_model(model), m_repaired(repaired.result), m_limits(limits), m_afterRepairs(model, repaired.result)
    {
        for (const PerformedStep& step : repaired.steps) {
            for (const PassReport& report : step.reports)
                m_applied.insert(report.pass);
        }
    }

    bool isClearedUnasked(const Finding& finding) const
    {
        return !m_afterRepairs.has(finding) && m_afterRepairs.refusalAt(finding) == nullptr;
    }

    /// Nothing if the pass helps. Else why not, which may be empty.
    std::optional<std::string> objectionTo(const Finding& finding, const std::string& pass)
    {
        const bool lasts = m_afterRepairs.has(finding);
        if (!lasts && isAutomaticOffer(*m_model.library, finding, pass)) {
            if (!m_applied.contains(pass))
                return "";
            return refusalOf(pass, m_afterRepairs, finding);
        }
        const auto [entry, isNew] = m_trials.try_emplace({pass, lasts});
        if (isNew)
            entry->second = tryOut(pass, lasts ? m_repaired : m_model);
        const std::optional<PassTrial>& trial = entry->second;
        if (!trial)
            return std::nullopt;
        if (!trial->later || (finding.severity == Severity::Error && trial->later->hasWithoutWayOut(finding)))
            return reasonFor(finding, pass, trial->declined);
        return refusalOf(pass, *trial->later, finding);
    }

private:
    struct PassTrial {
        std::vector<std::string> declined;
        /// Nothing if it has changed nothing.
        std::optional<LaterFindings> later;
    };

    std::optional<PassTrial> tryOut(const std::string& name, const Diagnosis& start) const
    {
        const Result<const Pass*> pass = start.library->findPass(name);
        Pipeline pipeline(start, m_limits);
        if (!pass || std::ranges::any_of((*pass)->parameters, &PassParameter::isRequired) || !pipeline.run(**pass))
            return std::nullopt;
        PassTrial trial;
        if (!pipeline.reports().empty())
            trial.declined = pipeline.reports().front().declined;
        if (pipeline.diagnosis().analysis == start.analysis)
            return trial;
        if (!pipeline.repairAll())
            return std::nullopt;
        trial.later.emplace(m_model, pipeline.diagnosis(), name);
        return trial;
    }

    static std::optional<std::string> refusalOf(const std::string& pass, const LaterFindings& later,
                                                const Finding& finding)
    {
        if (const std::string* cause = later.refusalAt(finding))
            return fmt::format("{} would not help: after it, {}", pass, *cause);
        return std::nullopt;
    }

    std::string reasonFor(const Finding& finding, const std::string& pass,
                          const std::vector<std::string>& declined) const
    {
        constexpr std::size_t kMostReasonsRead = 50;
        const std::string* reason = nullptr;
        if (finding.node != kNoNode) {
            const std::string& name = m_model.snapshot().graphs[finding.graph]->nodes[finding.node].name;
            reason = findIf(declined | std::views::take(kMostReasonsRead), [&](const std::string& one) {
                return contains(one, name + " ") || contains(one, name + ":") || one.ends_with(name);
            });
        }
        // A script with rules declines each node for a reason of its own.
        if (reason == nullptr && !declined.empty() && (!finding.rule || declined.size() == 1))
            reason = &declined.front();
        return reason != nullptr ? fmt::format("{} declines, since {}", pass, *reason) : "";
    }

    const Diagnosis& m_model;
    const Diagnosis& m_repaired;
    const ScriptLimits& m_limits;
    LaterFindings m_afterRepairs;
    std::set<std::string> m_applied;
    /// By the pass, and whether it ran after the automatic ones. Nothing if it could not be tried.
    std::map<std::pair<std::string, bool>, std::optional<PassTrial>> m_trials;
};

} // namespace

TriedOffers tryOffers(const Diagnosis& model, const DeploymentPlan& repaired, const ScriptLimits& limits)
{
    OfferJudge judge(model, repaired, limits);
    TriedOffers tried{model.findings};
    for (std::size_t nth = 0; nth < model.findings.size(); ++nth) {
        const Finding& finding = model.findings[nth];
        std::erase_if(tried.findings[nth].repairs, [&](const std::string& pass) {
            const std::optional<std::string> objection = judge.objectionTo(finding, pass);
            if (objection && !objection->empty())
                tried.remarks.try_emplace(finding.cause, *objection);
            return objection.has_value();
        });
        if (tried.findings[nth].repairs.empty() && judge.isClearedUnasked(finding))
            tried.remarks.try_emplace(finding.cause, kClearedUnasked);
    }
    return tried;
}

} // namespace gm
