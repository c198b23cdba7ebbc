#pragma once

#include "deploy/isolate/cutting.h"
#include "deploy/verify/runner.h"
#include "model/statistics.h"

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

/// How a tensor of the model compares with the one of the original that it is closest to.
struct Reading {
    Port counterpart;
    /// The largest difference, as a share of the original's largest magnitude. The worst of all runs.
    double error = 0;
    /// Of that run, in the original's layout. Kept only where the tensor was read alone.
    Tensor value;
    Tensor original;
};

/// The nearest tensors before another that have been read.
struct Sources {
    std::vector<Port> tensors;
    bool followsLoop = false;
};

/// Pairs the tensors of a model with those of its original, and compares them a batch at a time. Names only propose a
/// pair: a converter gives the name of one op to the result of several, so the values decide.
class Scan {
public:
    /// Without an original, it only looks for values out of range.
    Scan(Prober& model, Prober* original, std::size_t batchBytes);

    void readAll();
    /// With the model cut there. Null if the runtime does not give it.
    const Reading* readAlone(Port tensor);

    /// Those of `proposed` count as read.
    Sources readSourcesOf(Port tensor, const std::map<Port, std::vector<Port>>& proposed = {}) const;
    bool hasOriginalRun() const { return !m_summaries.empty(); }

    std::map<Port, Reading> readings;
    Port firstNotFinite;
    Port firstPastHalf;
    /// The runtime has given floats that float16 holds exactly, and the original's are not such.
    bool computesInHalf = false;

private:
    void read(std::span<const Port> batch);
    void noteRange(Port tensor, const std::vector<Tensor>& values);
    bool isConverted() const { return m_model.model->ops().isIr() && !m_original->model->ops().isIr(); }
    std::vector<Port> candidatesFor(Port tensor, const Statistics& summary,
                                    const std::map<Port, std::vector<Port>>& proposed) const;
    Port namesake(Port tensor) const;
    std::vector<Port> lookalikes(const Statistics& summary, Port named) const;
    Port successor(Port tensor, Dim count, const std::map<Port, std::vector<Port>>& proposed) const;

    Prober& m_model;
    Prober* m_original;
    std::size_t m_batchBytes;
    std::map<Port, std::vector<std::string>> m_tensorNames;
    /// Of the original's tensors, in the first run.
    std::map<Port, Statistics> m_summaries;
    /// All of them, if they are only one batch.
    Probed m_kept;
};

} // namespace gm
