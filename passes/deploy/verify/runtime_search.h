#pragma once

#include "deploy/verify/runtimes.h"

namespace gm {

struct FoundRuntime {
    std::string path;
    /// "OpenCV 4.13.0", as it says itself. Empty if it does not answer.
    std::string version;
    /// Why it does not.
    std::string problem;
};

/// Whether a runtime can be kept for the target. One that only borrows another's runner has none.
bool hasOwnRuntime(const Target& target);
/// Those whose runtimes take part when a model is verified for the target, each after those that it needs itself.
std::vector<TargetPtr> targetsToRun(const TargetPtr& target, Dialect dialect);

/// Starts the runtime that `runtimes` leads to for the target.
FoundRuntime askRuntime(const Target& target, const Runtimes& runtimes);
/// The same, but where none is remembered it looks in the usual places, and prefers the target's own version.
FoundRuntime findRuntime(const Target& target, const Runtimes& runtimes);

} // namespace gm
