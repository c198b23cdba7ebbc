#pragma once

#include "diagnosis/diagnosis.h"
#include "script/limits.h"

namespace gm {

/// How far a model is from loading in a target, by GraphMedic's own checks.
struct TargetStatus {
    /// Fails: its repairs have not been tried.
    enum class Kind : std::uint8_t { Loads, Repairable, NeedsUser, Unknown, NoRepair, Fails };

    TargetPtr target;
    Kind kind = Kind::Loads;
    /// What it needs, or the cause.
    std::string reason;

    /// "needs the shape of x"
    std::string text() const;
};

/// Each trial takes as long as a repair, and as much memory.
bool isTooLargeToTry(const Snapshot& snapshot);

/// Before any repair is tried.
TargetStatus statusOf(const Verdict& verdict);
/// Tries the repairs, where the model does not load as it is and is not too large.
TargetStatus statusOf(const Diagnosis& model, const Verdict& verdict, const ScriptLimits& limits = {});

} // namespace gm
