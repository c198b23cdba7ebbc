#pragma once

#include "analysis/analysis.h"

#include <atomic>
#include <chrono>

namespace gm {

/// The user's own runtimes.
struct Runtimes {
    std::string python = "python3";
    /// OpenVINO's C library.
    std::string openVino = "libopenvino_c.so";
    std::chrono::milliseconds timeLimit = std::chrono::minutes(5);
    const std::atomic<bool>* stop = nullptr;
};

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

struct RunRequest {
    /// A run for each, in one session. All have the same names in the same order.
    std::vector<NamedTensors> feeds;
    /// With none, the model is only loaded.
    std::vector<Port> outputs;
};

struct RunResult {
    enum class Stage : std::uint8_t { NoRuntime, Started, Loaded, Ran };
    enum class Ending : std::uint8_t { Finished, Refused, Crashed, TimedOut };

    /// How far it came.
    Stage stage = Stage::NoRuntime;
    Ending ending = Ending::Finished;
    /// "TensorFlow 1.14.0"
    std::string runtime;
    std::string message;
    /// For each run that came to its end.
    std::vector<NamedTensors> outputs;
};

/// Runs the model in a child process, so that a crash or a hang takes only that down.
RunResult runInRuntime(const Analysis& model, const RunRequest& request, const Runtimes& runtimes);

/// Stores the op signatures of the TensorFlow in the user's Python as a target.
Result<const Target*> addTargetFromPython(const std::string& name, const Runtimes& runtimes);

} // namespace gm
