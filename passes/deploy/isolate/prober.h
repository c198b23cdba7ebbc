#pragma once

#include "deploy/isolate/cutting.h"
#include "deploy/verify/runner.h"

namespace gm {

/// A value for each run.
using Probed = std::map<Port, std::vector<Tensor>>;

/// One of the two models that are compared, whose inner tensors it fetches from one runtime.
class Prober {
public:
    /// `feeds` go by the names of this model's inputs.
    Prober(Runners& runners, Launch launch, AnalysisPtr analysis, std::vector<NamedTensors> feeds);

    /// Runs the model, cut off after these tensors. Those that the runtime will not give are left out.
    Probed fetch(std::span<const Port> wanted);
    /// Runs of its tensors that take about `bytes` each.
    std::vector<std::span<const Port>> batchesOf(std::size_t bytes) const;

    const AnalysisPtr model;
    const GraphIndex& index;
    const std::vector<Port>& outputs;
    const std::vector<Port> tensors;
    /// In the order in which they pair with those of the other model.
    const std::vector<NodeId> inputs;
    /// What the runtime said when it last refused.
    std::string refusal;

private:
    RunResult run(std::span<const Port> wanted);

    Runners& m_runners;
    Launch m_launch;
    std::vector<NamedTensors> m_feeds;
    /// Spent on runs that failed.
    std::chrono::steady_clock::duration m_lost{};
};

} // namespace gm
