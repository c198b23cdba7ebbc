#pragma once

#include "deploy/job/known_runs.h"

namespace gm {

/// How far a model is from loading in a target, by GraphMedic's own checks or by a run.
struct TargetStatus {
    /// Fails: its repairs have not been tried.
    enum class Kind : std::uint8_t { Loads, Repairable, NeedsUser, NeedsSplit, Unknown, NoRepair, Fails };

    TargetPtr target;
    Kind kind = Kind::Loads;
    /// What it needs, or the cause.
    std::string reason;
    bool isOfRun = false;

    /// "needs the shape of x"
    std::string text() const;
};

/// What a verdict on the model rests on, such as "with built-in ops only". Empty for nothing.
std::string caveatOf(const Analysis& model);

/// Each trial takes as long as a repair, and as much memory.
bool isTooLargeToTry(const Snapshot& snapshot);

/// For its own target, before any repair is tried.
TargetStatus statusOf(const Diagnosis& model, const KnownRuns& recent = {});
/// The same for every target that reads it, until `stop` is set.
std::vector<TargetStatus> statusesOf(const Diagnosis& model, const KnownRuns& recent = {},
                                     const std::atomic<bool>* stop = nullptr);
/// Tries the repairs, where the rules say that the model does not load as it is, and it is not too large.
TargetStatus afterTrial(const Diagnosis& model, TargetStatus status, const ScriptLimits& limits = {});

} // namespace gm
