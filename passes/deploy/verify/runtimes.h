#pragma once

// Which of the user's own runtimes does each stage of a target.

#include "base/result.h"
#include "targets/target.h"

#include <atomic>
#include <chrono>
#include <map>

namespace gm {

class RuntimeSearch;

/// By the name of a target, or TARGET/RUNTIME for a further one that a stage needs.
using RuntimePaths = std::map<std::string, std::string>;

/// From runtimes.json in the configuration folder.
Result<RuntimePaths> rememberedRuntimes();
/// An empty one is forgotten.
Result<> rememberRuntime(const std::string& name, const std::string& runtime);

/// Paths are empty unless the user gave them.
struct Runtimes {
    /// The TensorFlow that runs an original, and the model where the target is a TensorFlow.
    std::string python;
    /// OpenVINO's C library.
    std::string openVino;
    /// What the chosen target needs itself.
    std::string ofTarget;
    RuntimePaths remembered;
    std::chrono::milliseconds timeLimit = std::chrono::minutes(5);
    const std::atomic<bool>* stop = nullptr;
    /// Finds those that are neither given nor remembered, once they are needed. Without it, the usual one is tried.
    std::shared_ptr<RuntimeSearch> search;
};

/// A stage with its runtime.
struct Launch {
    TargetStage stage;
    /// A Python, or the library for the stage's program.
    std::string runtime;
    /// A folder or a script that the Python is to find the runtime in.
    std::string location;
    /// The user has said where this target's runtime is, so no other may stand in for it.
    bool isChosen = false;
    /// Of the stages that go on with what this one converts.
    std::vector<Launch> later;
};

/// Empty if there is none, or if its file is gone.
std::string rememberedAs(const std::string& name, const Runtimes& runtimes);

/// By the name that a runtime gives itself. A target may stand for a range of releases.
bool isTargetItself(const Target& target, const std::string& runtime);

Launch launchOfStage(const Target& target, const TargetStage& stage, const Runtimes& runtimes);
/// Of all stages that such a model goes through.
Launch launchFor(const Target& target, Dialect dialect, const Runtimes& runtimes);
/// The runtime that says what a model of that dialect computes.
Launch referenceLaunch(const Target& target, Dialect dialect, const Runtimes& runtimes);

} // namespace gm
