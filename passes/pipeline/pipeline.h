#pragma once

#include "pipeline/recipe.h"
#include "pipeline/repair_policy.h"
#include "script/run_pass.h"

namespace gm {

struct PerformedStep {
    Step step;
    /// Of the passes that changed something.
    std::vector<PassReport> reports;
};

Recipe recipeOf(const std::vector<PerformedStep>& steps, const Target& target);
/// The step that applies the repairs on offer for the finding's cause.
Step stepToRepair(const Snapshot& snapshot, const Finding& finding);

/// Applies passes one after another, and checks the model after each that changed it.
class Pipeline {
public:
    explicit Pipeline(std::shared_ptr<const Diagnosis> start, const ScriptLimits& limits = {})
        : m_diagnosis(std::move(start)), m_limits(limits)
    {
    }
    explicit Pipeline(Diagnosis start, const ScriptLimits& limits = {})
        : Pipeline(std::make_shared<const Diagnosis>(std::move(start)), limits)
    {
    }

    /// Valid until the next step.
    const Diagnosis& diagnosis() const { return *m_diagnosis; }
    const std::shared_ptr<const Diagnosis>& sharedDiagnosis() const { return m_diagnosis; }
    const ScriptLimits& limits() const { return m_limits; }
    /// Of the passes that changed, declined or printed something.
    const std::vector<PassReport>& reports() const { return m_reports; }

    /// Those that changed something.
    const std::vector<PerformedStep>& steps() const { return m_steps; }

    Result<> perform(const Step& step);
    /// Fails at the first step that fails, declines or finds nothing to do, and says which.
    Result<> replay(const std::vector<Step>& steps);
    /// `nth` counts from 0, and is only for the message.
    Result<> replayOne(const Step& step, std::size_t nth, std::size_t count);
    /// Writes the shapes that were being tried into the placeholders. One of the wrong rank stays a finding.
    Result<> storeInputShapes();
    /// Pairs keys or scopes of the checkpoint with the graph's.
    Result<> mapKeys(const std::map<std::string, std::string>& pairs);
    /// Gives the checkpoint the keys that the graph asks for, as far as the pairs are certain.
    Result<> renameCheckpointKeys();
    /// Applies the automatic repairs until none is left. Where the target's rules have to rewrite the model, its fast
    /// forms come before them, provided that the model then loads.
    Result<> repairAll();

    Result<> run(const Pass& pass, const PassArguments& arguments = {});

private:
    /// Returns whether the model changed.
    Result<bool> apply(PassRequest request);
    /// Leaves the findings that are not wanted. It ends early at a pass for which `endsAt` holds.
    Result<> repairWhere(const FindingTest& isWanted, const std::function<bool(const Pass&)>& endsAt = {});
    /// Returns whether they led to a model that loads. Otherwise the model is as it was.
    bool repairWithFastForms(const Pass& forms);
    /// An error that the edit has made, and that the automatic repairs would leave.
    std::optional<std::string> lastingErrorIn(const Diagnosis& edited) const;
    void setVariables(Variables variables);
    Result<> carryOut(const Step& step);
    Result<> repairFinding(const Step& step);

    std::shared_ptr<const Diagnosis> m_diagnosis;
    ScriptLimits m_limits;
    std::vector<PassReport> m_reports;
    std::vector<PerformedStep> m_steps;
    /// The passes that the present `repairAll` has tried.
    std::set<std::string> m_applied;
    bool m_isTrial = false;
};

} // namespace gm
