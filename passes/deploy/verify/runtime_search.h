#pragma once

#include "deploy/verify/runtimes.h"
#include "targets/target_registry.h"

namespace gm {

/// A runtime that the user can name and have remembered.
struct NeededRuntime {
    /// As runtimes.json has it.
    std::string name() const { return stage->runtime.empty() ? target->name : stage->runtime; }
    std::string title() const;
    /// Whether a runtime that gives itself that name is this very one, and not another release.
    bool isMetBy(const std::string& version) const;

    TargetPtr target;
    /// One of the target's.
    const TargetStage* stage = nullptr;
};

struct FoundRuntime {
    std::string path;
    /// "OpenCV 4.13.0", as it says itself. Empty if it does not answer.
    std::string version;
    /// Why it does not.
    std::string problem;
};

/// None for a target that only inherits or borrows another's.
std::vector<NeededRuntime> ownRuntimesOf(const TargetPtr& target);
/// Those that take part when a model is verified for the target. Each comes after any that it needs itself, and the
/// target's own come last.
std::vector<NeededRuntime> runtimesToRun(const TargetPtr& target, Dialect dialect);

/// Starts the one that `runtimes` leads to. Where none is remembered it looks in the usual places, and prefers the
/// target's own version.
FoundRuntime findRuntime(const NeededRuntime& needed, const Runtimes& runtimes);

/// Stores the op signatures of the TensorFlow in the user's Python as a target, and remembers that Python for it.
Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes);

} // namespace gm
