#pragma once

// The first half of a job: which steps a model goes through, and in which order.

#include "deploy/job/output_files.h"
#include "deploy/split/split.h"

namespace gm {

/// The last resort of a target that lists this pass as automatic.
inline constexpr std::string_view kFixOpenBatch = "fix-open-batch";

/// What the user has asked for, in the order in which it is done.
struct StepChoices {
    enum class Repairs : std::uint8_t {
        None,
        /// Only what the output needs, such as freezing.
        ForOutput,
        Automatic,
        /// Also those that need consent, which is asked for once they are known.
        All
    };

    /// Each is set as soon as the model has that input.
    std::map<std::string, Shape> shapes;
    /// Before any repair, so that none is spent on what they cut off.
    std::vector<Step> cuts;
    Step keys{Step::Kind::PairKeys};
    Repairs repairs = Repairs::Automatic;
    std::vector<Step> passes;
};

/// An input whose sizes the target needs.
struct SizedInput {
    std::string name;
    Shape declared;
    Shape chosen;
};

struct PlannedSteps {
    /// Why a step that was asked for, or that the output needs, has declined. Empty if none has.
    std::string declined;
    /// The names of those that found nothing to do.
    std::vector<std::string> idle;
    std::vector<SizedInput> inputs;
};

/// Performs them in the pipeline.
Result<PlannedSteps> planSteps(Pipeline& pipeline, const StepChoices& choices, const OutputFiles& files);

/// For a model that those steps have not brought into its target. It starts again from `start`, without the repairs,
/// so that the host gets none of the target's rewrites. `start` then has the steps for a recipe.
Result<Split> planSplit(Pipeline& start, StepChoices choices, const std::vector<std::string>& cuts);

/// The step that freezes a model whose values would be lost in that output, or whose saver the target would fail on.
std::optional<Step> stepToKeepValues(const Analysis& model, const OutputFiles& files);
/// The step that has a loader fill the tables of a model that becomes a SavedModel.
std::optional<Step> stepToFillTables(const Analysis& model, const OutputFiles& files);

} // namespace gm
