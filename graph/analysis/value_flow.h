#pragma once

// Where the values of a model go, through calls, branches and loops.

#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "base/containers.h"

namespace gm {

struct GraphPort {
    GraphId graph = kMainGraph;
    Port port;

    friend auto operator<=>(const GraphPort&, const GraphPort&) = default;
};

struct FlowNode {
    const GraphAnalysis& graph;
    NodeId id;
};

/// The slot in which a While reads the result of its condition.
constexpr int kConditionSlot = -2;

/// The part of a model that some outputs need. The calls of one function are not told apart.
class ValueFlow {
public:
    /// What lies before the tensors of `fed` is not needed.
    ValueFlow(const Analysis& model, const std::vector<Port>& outputs, const std::set<Port>& fed = {});

    const Analysis& model() const { return m_model; }
    /// Graph by graph, the main one first.
    const std::vector<FlowNode>& nodes() const { return m_nodes; }
    /// The main graph, and the functions that its needed nodes lead to.
    std::vector<GraphId> graphs() const;
    bool isNeeded(NodeId inMain) const { return m_isNeeded[inMain]; }

    /// `onCopy` gets each argument or result of a call that the tensor becomes, and `onRead` every other use of it.
    void follow(GraphPort tensor, const std::function<void(GraphPort)>& onCopy,
                const std::function<void(const GraphAnalysis&, NodeId, int slot)>& onRead) const;

    /// Takes marks downstream, nearest first. `passOn` gets each node that reads a marked tensor, with the slot and the
    /// mark, and gives the mark of its outputs, if any. Where two meet, `Mark::add` joins them and tells if that adds
    /// anything.
    template <typename Mark, typename PassOn>
    std::map<GraphPort, Mark> carry(std::vector<std::pair<GraphPort, Mark>> open, PassOn passOn) const
    {
        const auto adds = [](auto& known, auto key, const Mark& mark) {
            const auto [entry, isFirst] = known.try_emplace(key, mark);
            return isFirst || entry->second.add(mark);
        };
        std::map<GraphPort, Mark> marks;
        // An op with many operands and many outputs hands each mark on only once.
        std::map<std::pair<GraphId, NodeId>, Mark> ofNodes;
        for (std::size_t next = 0; next < open.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
            if (!adds(marks, open[next].first, open[next].second))
                continue;
            const Mark mark = marks.at(open[next].first);
            const auto onRead = [&](const GraphAnalysis& graph, NodeId id, int slot) {
                const std::optional<Mark> passed = passOn(graph, id, slot, mark);
                if (!passed || !adds(ofNodes, std::pair(graph.id, id), *passed))
                    return;
                for (int output = 0; output < std::ssize(graph.index.outputTypes(id)); ++output)
                    open.emplace_back(GraphPort{graph.id, {id, output}}, *passed);
            };
            follow(open[next].first, [&](GraphPort copy) { open.emplace_back(copy, mark); }, onRead);
        }
        return marks;
    }

    /// The same without marks: it goes on to the outputs of each node for which `passesOn` holds.
    void spread(const std::vector<GraphPort>& starts,
                const std::function<bool(const GraphAnalysis&, NodeId, int slot)>& passesOn) const;

private:
    struct Function {
        std::vector<NodeId> arguments;
        std::map<NodeId, int> positionOfResult;
        std::vector<std::pair<GraphId, NodeId>> callers;
    };

    void addCallsIn(GraphId graph, std::vector<GraphId>& open);
    void pass(const Call& call, int position, const std::function<void(GraphPort)>& onCopy) const;

    const Analysis& m_model;
    std::vector<bool> m_isNeeded;
    std::vector<FlowNode> m_nodes;
    std::map<GraphId, Function> m_functions;
    std::map<std::pair<GraphId, NodeId>, Call> m_calls;
};

} // namespace gm
