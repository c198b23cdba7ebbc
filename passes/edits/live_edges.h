#pragma once

#include "analysis/graph_index.h"
#include "base/stop.h"

#include <set>
#include <unordered_set>

namespace gm {

/// With this many inputs, a node is too wide to be searched or copied for the sake of one of them.
constexpr std::size_t kWideNode = 32;

/// Where an input stands in its consumer.
struct InputPlace {
    /// The producer's output, or kControlPort.
    int port = 0;
    NodeId consumer = kNoNode;
    /// Among all inputs, control inputs too.
    int position = 0;

    friend auto operator<=>(const InputPlace&, const InputPlace&) = default;
};

/// Who takes each name, while a graph is edited. Edits only add entries, and a query drops those that no longer hold.
class LiveEdges {
public:
    /// `nodes` starts as the graph of `base`. Both must outlive this.
    LiveEdges(const GraphIndex& base, const NodeTable& nodes) : m_base(base), m_nodes(nodes) {}

    void noteNode(NodeId id, const Node* before);
    /// For a change in place that keeps data inputs ahead of control inputs.
    void noteInput(NodeId id, int position);

    /// In order, from `first` up to the port `lastPort`.
    std::vector<InputPlace> placesOf(const std::string& name, InputPlace first = {INT32_MIN}, int lastPort = INT32_MAX,
                                     std::size_t most = SIZE_MAX);
    /// The number of data inputs; nothing if a control input stands ahead of one.
    std::optional<int> orderedDataCount(NodeId id);
    /// Frees most of its memory, unless the work is stopped. No query may follow.
    void dismantle() { clearUnlessStopped(m_takers); }

private:
    struct Takers {
        std::set<InputPlace> places;
        bool hasThoseOfBase = false;
    };

    std::set<InputPlace>& candidatesFor(const std::string& name);

    const GraphIndex& m_base;
    const NodeTable& m_nodes;
    std::unordered_map<std::string, Takers> m_takers;
    /// Wide nodes all of whose inputs have been noted.
    std::unordered_set<NodeId> m_whollyNoted;
    std::unordered_map<NodeId, std::optional<int>> m_dataCounts;
};

} // namespace gm
