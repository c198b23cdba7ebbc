#pragma once

#include "analysis/analysis.h"
#include "diagnosis/run_checks.h"

#include <atomic>
#include <functional>

namespace gm {

class Library;

/// A snapshot with all that is known of it.
struct Diagnosis {
    std::shared_ptr<const Analysis> analysis;
    /// Errors, then warnings, then notes.
    Findings findings;
    CheckOptions options;
    /// Where its repairs come from, and the other targets.
    std::shared_ptr<const Library> library;

    const Snapshot& snapshot() const { return analysis->snapshot(); }
    bool hasErrors() const { return countOf(findings, Severity::Error) > 0; }
    /// No error was found, but the target's rules cannot vouch for all of the model.
    bool isUncertain() const { return !hasErrors() && firstObstacle(findings) != nullptr; }
};

/// Runs the checks and the target's rules, and offers repairs. Without a library, only the built-in ones.
Diagnosis diagnose(std::shared_ptr<const Analysis> analysis, const CheckOptions& options = {},
                   std::shared_ptr<const Library> library = nullptr);
Diagnosis diagnose(Snapshot snapshot, AnalysisOptions analysisOptions = {}, const CheckOptions& options = {},
                   std::shared_ptr<const Library> library = nullptr);
/// For a later state of the same model. It works only on what the edits reach.
Diagnosis diagnoseEdited(Snapshot snapshot, const Diagnosis& earlier);

std::vector<TargetPtr> targetsThatRead(const Snapshot& model, const Library& library);
/// The model as each target sees it, until `visit` returns false. Targets that infer alike share one analysis.
void forEachTarget(const std::shared_ptr<const Analysis>& analysis, std::span<const TargetPtr> targets,
                   const std::function<bool(const std::shared_ptr<const Analysis>&)>& visit);

struct Verdict {
    TargetPtr target;
    /// The cause; empty if the model loads.
    std::string firstError;
    /// The cause is no error, but what the target's rules cannot vouch for.
    bool isUncertain = false;
};

Verdict verdictFor(const TargetPtr& target, const Findings& findings);
/// For every target that reads such models, until `stop` is set.
std::vector<Verdict> verdictsOf(const Diagnosis& diagnosis, const std::atomic<bool>* stop = nullptr);

} // namespace gm
