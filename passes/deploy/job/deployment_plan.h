#pragma once

#include "deploy/job/steps.h"
#include "deploy/verify/conversion.h"

namespace gm {

/// What the user has said. All but the target may be left out.
struct DeploymentChoices {
    TargetPtr target;
    /// One other than the default, or the tensors to end at.
    std::string signature;
    std::vector<std::string> outputs;
    std::map<std::string, Shape> shapes;
    /// Otherwise the model is written in the format that suits the target, and not converted.
    bool isForPackage = false;
    /// What the target cannot compute is left to the host, with the cut through these tensors if any are named.
    bool splits = false;
    std::vector<std::string> cuts;
    ConversionOptions conversion;
    bool endsInDetectionLayer = false;
};

/// The steps that bring a model into a target, tried out.
struct DeploymentPlan {
    /// With what the steps make of the model, for the target or for the converter that leads to it.
    Diagnosis result;
    std::vector<PerformedStep> steps;
    /// With the user's shapes. Else each has a batch of 1, and its other open sizes left open.
    std::vector<SizedInput> inputs;
    /// The titles of the steps that "Repair all" would not take.
    std::vector<std::string> choices;
    bool needsCheckpoint = false;
    Format format;
    /// The cause of the first error that is left, and why its repair declined. Empty for none.
    std::string blocker;
    int errorCount = 0;
    /// With a split, `result` and `steps` lead up to it.
    std::shared_ptr<const Split> split;
    /// The sentence of a split that has not been chosen, and that would end the errors.
    std::string proposal;
    /// The target would compute the whole model after end-in-detection-layer, in place of that split.
    bool fitsDetectionLayer = false;
    /// The sizes that were made up for the steps, or for the proposal if there is one.
    std::map<std::string, Shape> guessedShapes;
};

/// A repair of a model that has been checked for its target, or for the converter that leads to it.
struct PlanRequest {
    Diagnosis start;
    StepChoices steps;
    OutputFiles files;
    bool splits = false;
    std::vector<std::string> cuts;
    ScriptLimits limits;
};

/// Of steps that have been performed.
DeploymentPlan planOf(const Pipeline& pipeline, PlannedSteps planned, const OutputFiles& files);
/// Just as it is asked for.
Result<DeploymentPlan> attemptPlan(const PlanRequest& request);
/// For an attempt that has not got through: tries sizes for the open ones, and then a split.
DeploymentPlan improvePlan(DeploymentPlan plan, const PlanRequest& request);
/// Nothing but a proposal, for a large detector whose suppression has no automatic repair. The
/// attempts at all of it would take as long again. Nothing for any other model.
std::optional<DeploymentPlan> planEvidentSplit(const PlanRequest& request);

/// With the repairs that need consent too.
Result<DeploymentPlan> planDeployment(const Diagnosis& model, const DeploymentChoices& choices,
                                      const ScriptLimits& limits = {});

/// Whether "Repair all" would apply that pass to the finding.
bool isAutomaticOffer(const Library& library, const Finding& finding, const std::string& pass);
/// "Freeze variables", also for the rules of a target.
std::string titleOfPass(const Library& library, const std::string& name);

} // namespace gm
