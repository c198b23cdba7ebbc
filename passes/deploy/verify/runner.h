#pragma once

// A runner gets a folder, and a line on its standard input whenever that holds request.json and input-RUN-N.npy. It
// writes output-RUN-N.npy; `error` if it is refused, or `unavailable` if it lacks a runtime; and last `done`. Meanwhile
// it adds lines to `progress`: the runtime's name, "converting", "converted", "loaded", and "ran" after each run. An
// input without a file is not fed in that run. Where the request has `goes_on`, a run that fails adds "failed", and
// only the first of them writes `error`. A request without a model asks only for that name. Files converted.* are what
// a converter has made of the model, and facts.json is what it tells of them. calibration-SAMPLE-N.npy are as the
// inputs. Where the request has `next`, the runner starts that stage itself.

#include "analysis/analysis.h"
#include "deploy/verify/conversion.h"
#include "deploy/verify/runtimes.h"

#include <set>

namespace gm {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// For each run a value of each output, or none if it has failed or was not reached.
using RunValues = std::vector<std::vector<Tensor>>;

struct RunRequest {
    /// A run for each, in one session.
    std::vector<NamedTensors> feeds;
    /// With none, the model is only loaded.
    std::vector<Port> outputs;
    bool continuesAfterFailure = false;
    /// The outputs are the model's own, and must be found as a host finds them. A search asks for inner tensors.
    bool fetchesAsHost = false;
    /// Has TensorFlow 2 read a SavedModel with tf.saved_model.load, and not into a session.
    bool usesObjectLoader = false;
    /// Keeps TensorFlow from replacing groups of ops with fused kernels.
    bool isUnfused = false;
    /// The inputs and outputs that a host holds as NCHW. Without it, the model's own ops tell.
    std::optional<std::set<Port>> channelsFirst;
    ConversionOptions conversion;
    /// The samples of its calibration, each as a run would be fed.
    std::vector<NamedTensors> calibration;
};

struct RunResult {
    enum class Progress : std::uint8_t { NoRuntime, Started, Converting, Converted, Loaded, Ran };
    enum class Ending : std::uint8_t { Finished, Refused, LacksRuntime, Crashed, TimedOut };

    bool hasRun() const { return !outputs.empty() && !outputs.front().empty(); }

    Progress progress = Progress::NoRuntime;
    Ending ending = Ending::Finished;
    /// "TensorFlow 1.14.0"
    std::string runtime;
    /// What loaded the converted model, if that is another runtime.
    std::string loader;
    bool hasConverted = false;
    /// The files, by extension.
    std::map<std::string, Bytes> converted;
    ConversionFacts facts;
    std::string message;
    RunValues outputs;
};

/// The rest of a sentence that starts with the runtime.
std::string describeFailure(const RunResult& run, const Runtimes& runtimes);

/// Runs models in child processes, so that a crash or a hang takes only that down. Each is started once, and serves
/// every later request for its runtime.
class Runners {
public:
    using StandIn = std::function<RunResult(Runners&, const Launch&, const RunRequest&)>;

    explicit Runners(Runtimes runtimes) : m_runtimes(std::move(runtimes)) {}

    RunResult run(const Launch& launch, const Analysis& model, const RunRequest& request)
    {
        return m_standIn && &model == m_replaced ? m_standIn(*this, launch, request) : serve(launch, &model, request);
    }
    /// For that very analysis.
    void replace(const Analysis& model, StandIn standIn)
    {
        m_replaced = &model;
        m_standIn = std::move(standIn);
    }
    /// Only starts the runtime, for its name.
    RunResult ask(const Launch& launch) { return serve(launch, nullptr, {}); }
    const Runtimes& runtimes() const { return m_runtimes; }

private:
    class Server;

    RunResult serve(const Launch& launch, const Analysis* model, const RunRequest& request);

    Runtimes m_runtimes;
    std::vector<std::shared_ptr<Server>> m_servers;
    const Analysis* m_replaced = nullptr;
    StandIn m_standIn;
};

/// Whether it has an op that its target adds to those of TensorFlow.
bool hasOwnOps(const Analysis& model);

/// Of what a process has printed.
std::string_view lastLineOf(std::string_view text);

} // namespace gm
