#pragma once

#include "diff/differences.h"
#include "pipeline/pipeline.h"

namespace gm {

/// What sets a model apart from an earlier one, ready to be shown.
struct Comparison {
    std::vector<Difference> differences;
    /// The later model, in which the removed nodes may stand again to be drawn. Its findings are the later model's.
    /// Null where there are none, and the later model is drawn as it is.
    std::shared_ptr<const Diagnosis> shown;
    /// By the ids of `shown`.
    std::vector<Change> marks;
    /// Causes that only the earlier model has, and that only the later has.
    std::vector<FindingGroup> gone;
    std::vector<FindingGroup> come;
};

enum class Removed : std::uint8_t { Drawn, Hidden };

/// `before` and `now` are the findings by cause, of the earlier model and of `later`.
Comparison makeComparison(std::span<const FindingGroup> before, std::span<const FindingGroup> now,
                          const Diagnosis& later, std::vector<Difference> differences, Removed removed);

} // namespace gm
