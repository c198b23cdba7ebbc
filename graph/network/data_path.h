#pragma once

#include "network/dataflow.h"

namespace gm {

/// Where a network starts and ends.
struct PathEnds {
    std::vector<SiteId> inputs;
    /// Inputs such as is_training, which would have an edge to every layer.
    std::vector<SiteId> flags;
    std::vector<Tap> outputs;
    /// Drawn though no output needs them: the first always, the others if the inputs reach them.
    std::vector<SiteId> pinned;
    std::vector<SiteId> sinks;
};

/// The sites through which data flows from the inputs to the outputs. Weights and shapes are not data.
class DataPath {
public:
    struct Feed {
        Tap source;
        int slot = 0;
    };

    DataPath(const Dataflow& flow, const PathEnds& ends);

    /// Each after its feeds, apart from the value that a state takes for the next step.
    const std::vector<SiteId>& order() const { return m_order; }
    int positionOf(SiteId id) const { return m_positions[id]; }
    bool carriesData(Tap source) const { return source.exists() && m_isData[source.site]; }
    /// Its operands that are data.
    std::span<const Feed> feeds(SiteId id) const { return m_feeds[m_positions[id]]; }
    /// How often the path takes it, the outputs included.
    int useCount(SiteId id) const { return m_useCounts[id]; }

private:
    std::vector<Feed> operandsOf(SiteId id) const;
    std::vector<SiteId> upstreamInOrder(std::vector<SiteId> roots, bool followsDataOnly) const;
    void spreadData(const std::vector<SiteId>& needed);

    const Dataflow& m_flow;
    std::vector<bool> m_isData;
    std::vector<SiteId> m_order;
    std::vector<int> m_positions;
    PerNode<Feed> m_feeds;
    std::vector<int> m_useCounts;
};

/// Whether the op's result depends on the shape of its input alone.
bool readsOnlyShapes(std::string_view op);

} // namespace gm
