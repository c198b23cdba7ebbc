#pragma once

#include "deploy/verify/runner.h"
#include "targets/target_registry.h"

namespace gm {

/// A runtime that the user can name and have remembered.
struct NeededRuntime {
    /// As runtimes.json has it.
    std::string name() const { return stage->runtime.empty() ? target->name : stage->runtime; }
    std::string title() const;
    /// Whether a runtime that gives itself that name is one of the releases that the target stands for.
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

/// Looks in the usual places, for one command or one job of the window. It starts each candidate once, and the one that
/// it takes goes on to do the work.
class RuntimeSearch {
public:
    /// It starts no program that lies beside `model`.
    explicit RuntimeSearch(std::filesystem::path model = {}) : m_model(std::move(model)) {}

    /// Gives `usual` the best runtime, and remembers that if it is one of the target's releases. Where none answers,
    /// it is the first that was tried.
    Launch complete(const Launch& usual, const Target& target, const Runtimes& runtimes);
    std::vector<Runners> handOverStarted() { return std::exchange(m_started, {}); }

private:
    friend FoundRuntime findRuntime(const NeededRuntime& needed, const Runtimes& runtimes);

    struct Answer;

    Answer search(const Launch& usual, const Target& target, const Runtimes& runtimes) const;

    std::filesystem::path m_model;
    /// By the names that they are remembered under.
    std::map<std::string, Launch> m_found;
    std::vector<Runners> m_started;
};

/// Starts the one that `runtimes` leads to, or else searches. It remembers nothing.
FoundRuntime findRuntime(const NeededRuntime& needed, const Runtimes& runtimes);

/// Stores the op signatures of the TensorFlow in the user's Python as a target, and remembers that Python for it.
Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes);

} // namespace gm
