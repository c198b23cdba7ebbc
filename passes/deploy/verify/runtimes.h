#pragma once

// Where the user's own runtimes are.

#include "targets/target_registry.h"

#include <atomic>
#include <chrono>

namespace gm {

/// Paths are empty unless the user gave them.
struct Runtimes {
    /// The TensorFlow that runs an original, and the model where the target is a TensorFlow.
    std::string python;
    /// OpenVINO's C library.
    std::string openVino;
    /// What the runner of the chosen target needs.
    std::string ofTarget;
    /// By target.
    std::map<std::string, std::string> remembered;
    std::chrono::milliseconds timeLimit = std::chrono::minutes(5);
    const std::atomic<bool>* stop = nullptr;
};

/// A runner with its runtime.
struct Launch {
    std::shared_ptr<const Runner> runner;
    /// A Python, or the library for the runner's program.
    std::string runtime;
    /// A folder or a script that the Python is to find the runtime in.
    std::string location;
    /// The user has said where this target's runtime is, so no other may stand in for it.
    bool isChosen = false;
    /// Of the runner that loads what this one converts.
    std::shared_ptr<const Launch> next;
};

/// By the name that a runtime gives itself.
bool isTargetItself(const Target& target, const std::string& runtime);

Launch launchFor(const Target& target, Dialect dialect, const Runtimes& runtimes);
/// The runtime that says what a model of that dialect computes.
Launch referenceLaunch(const Target& target, Dialect dialect, const Runtimes& runtimes);

/// From runtimes.json in the configuration folder.
Result<std::map<std::string, std::string>> rememberedRuntimes();
/// An empty one is forgotten.
Result<> rememberRuntime(const Target& target, const std::string& runtime);

/// Stores the op signatures of the TensorFlow in the user's Python as a target, and remembers that Python for it.
Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes);

} // namespace gm
