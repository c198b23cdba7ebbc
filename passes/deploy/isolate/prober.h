#pragma once

#include "deploy/isolate/cutting.h"
#include "deploy/verify/runner.h"

namespace gm {

/// A value for each run.
using Probed = std::map<Port, std::vector<Tensor>>;

/// Fetches inner tensors of one model from one runtime.
class Prober {
public:
    /// `feeds` go by the names of this model's inputs.
    Prober(Runners& runners, const Runtimes& runtimes, Launch launch, AnalysisPtr model,
           std::vector<NamedTensors> feeds);

    /// Runs the model, cut off after these tensors. Those that the runtime will not give are left out.
    Probed fetch(std::span<const Port> tensors);
    /// Runs of tensors that take about `bytes` each.
    std::vector<std::span<const Port>> batchesOf(std::span<const Port> tensors, std::size_t bytes) const;
    /// What the runtime said when it last refused.
    const std::string& refusal() const { return m_refusal; }

private:
    RunResult run(std::span<const Port> tensors);

    Runners& m_runners;
    const Runtimes& m_runtimes;
    Launch m_launch;
    AnalysisPtr m_model;
    std::vector<NamedTensors> m_feeds;
    std::string m_refusal;
    /// Spent on runs that failed.
    std::chrono::steady_clock::duration m_lost{};
};

} // namespace gm
