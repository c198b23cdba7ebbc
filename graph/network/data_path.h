#pragma once

#include "network/dataflow.h"

namespace gm {

/// Where a network starts and ends.
struct PathEnds {
    std::vector<InstanceId> inputs;
    /// Inputs such as is_training, which would have an edge to every layer. Sorted.
    std::vector<InstanceId> flags;
    std::vector<Value> outputs;
    /// Drawn though no output needs them: the first always, the others if the inputs reach them.
    std::vector<InstanceId> pinned;
    std::vector<InstanceId> sinks;
};

/// The instances through which data flows from the inputs to the outputs. Weights and shapes are not data.
class DataPath {
public:
    struct Feed {
        Value source;
        int slot = 0;
    };

    DataPath(const Dataflow& flow, const PathEnds& ends);

    /// Each after its feeds, apart from the value that a state takes for the next step.
    const std::vector<InstanceId>& order() const { return m_order; }
    int positionOf(InstanceId id) const { return m_positions[id]; }
    bool carriesData(Value source) const { return source.exists() && m_isData[source.instance]; }
    /// Its operands that are data.
    std::span<const Feed> feeds(InstanceId id) const { return m_feeds[m_positions[id]]; }
    /// How often the path takes it, the outputs included.
    int useCount(InstanceId id) const { return m_useCounts[id]; }

private:
    std::vector<bool> m_isData;
    std::vector<InstanceId> m_order;
    std::vector<int> m_positions;
    PerNode<Feed> m_feeds;
    std::vector<int> m_useCounts;
};

} // namespace gm
