#pragma once

// A check offers a pass by the kind of its finding, which costs nothing. Only a trial tells whether the pass would
// help.

#include "deploy/job/deployment_plan.h"

namespace gm {

constexpr std::string_view kClearedUnasked = "The automatic repairs clear it";

struct TriedOffers {
    /// The model's, with only the repairs that mend them, and whose result the target does not refuse.
    Findings findings;
    /// By cause: why a pass that is meant for it is not on offer.
    std::map<std::string, std::string> remarks;
};

/// `repaired` is what the automatic repairs make of the model. Any other pass is run once, as --pass would run it. An
/// offer stays if its trial fails or is stopped, or if it needs the user's arguments.
TriedOffers tryOffers(const Diagnosis& model, const DeploymentPlan& repaired, const ScriptLimits& limits);

} // namespace gm
