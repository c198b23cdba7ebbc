#pragma once

// What to tell the user of a model's findings, and what to do next. It rests on trial repairs.

#include "deploy/job/deployment_plan.h"

namespace gm {

/// What has to be added to a repair, for it to get as far as it can.
struct NextRepair {
    /// Untried: the model is too large, or the trial took too long. Uncertain: only a run can tell.
    enum class Prospect : std::uint8_t { Untried, Loads, Uncertain, Splits, Fails };

    /// "An open size blocks the repairs: x is [?,5]"; empty if none does.
    std::string sentenceOnSizes() const;

    Prospect prospect = Prospect::Untried;
    /// The inputs whose open sizes are in the way. One of unknown rank could not be tried, and has no chosen shape.
    std::vector<SizedInput> inputs;
    /// As --pass takes them.
    std::vector<std::string> passes;
    /// What those lose, or rest on.
    std::vector<std::string> caveats;
    /// A pass that was asked for and has declined, which has to be left out.
    std::string dropped;
    /// Of the output.
    Format format;
    /// The sentence of the split.
    std::string proposal;
    /// Where it fails: the first causes that are left, and the check of the first.
    std::vector<std::string> blockers;
    std::string check;
    bool needsCheckpoint = false;
    /// The target needs the batch to be 1, and the repair does that unasked.
    bool fixesBatch = false;
    /// Where only a run can tell: a split would do without what is in doubt.
    bool maySplitInstead = false;
};

struct Review {
    /// With only those repairs on offer that would help.
    Diagnosis diagnosis;
    /// By cause: why a pass that is meant for it is not on offer.
    std::map<std::string, std::string> remarks;
    /// Nothing if there is nothing to repair, or it was not asked for.
    std::optional<NextRepair> next;
};

struct ReviewRequest {
    bool seeksNext = true;
    /// A step of `asked` has. The next repair then does without it.
    bool hasDeclined = false;
    /// Also where the sentence of a split stands for the findings.
    bool triesAllOffers = true;
    /// For the result of a repair: what that was asked for, and what it has come to.
    std::optional<PlanRequest> asked;
    std::optional<DeploymentPlan> done;
    /// The processor time of the whole program, after which the search for the next repair ends. A small model can
    /// unroll to a huge one.
    std::optional<std::chrono::milliseconds> patience;
    const std::atomic<bool>* stop = nullptr;
};

/// A large model gets no trials, and keeps what the checks offer.
Review reviewOf(Diagnosis model, const ReviewRequest& request = {});

} // namespace gm
