#include "edits/lists/lists.h"

#include "analysis/reachability.h"
#include "ops/op_kinds.h"

#include <set>

namespace gm {
namespace {

/// One TensorListSetItem: at a constant index, or at the counter of one loop.
class Write {
public:
    Write(const GraphAnalysis& graph, const std::vector<Loop>& loops, NodeId origin, NodeId write)
        : m_graph(graph), m_index(graph.index), m_origin(origin), m_node(write), m_frame(graph.frames.of(write))
    {
        const Loop* loop = findBy(loops, m_frame, &Loop::frame);
        if (m_frame == graph.frames.of(origin)) {
            m_constant = graph.inputFacts(write, 1).singleValue();
        } else if (loop != nullptr && graph.frames[m_frame].parent == graph.frames.of(origin)) {
            m_loop = loop;
            m_variable = variableAt(m_index.input(write, 1));
            m_counter = m_variable != nullptr ? counterOf(graph, *m_variable) : std::nullopt;
        }
        if ((!m_constant && !m_counter) || m_index[origin].op != "TensorListReserve")
            declineOverwrite();
    }

    void requireApartFrom(const Write& other) const
    {
        if ((!m_constant && !other.m_constant) || (other.m_constant && reaches(*other.m_constant)))
            declineOverwrite();
    }

    void requireSeenRightlyBy(const std::vector<NodeId>& reads) const
    {
        const std::set<NodeId> stale = usersOfOlderVersions();
        for (const NodeId read : reads) {
            const bool isInLoop = m_loop != nullptr && liesIn(read, m_frame);
            if ((isInLoop || stale.contains(read)) && !missesLaterWrites(read, isInLoop, stale.contains(read)))
                decline(
                    "{} reads the list as it was before {} writes to it, and a TensorArray keeps no earlier version. "
                    "Read it after the last write, or use a runtime that has TensorLists",
                    m_index[read].name, m_index[m_node].name);
        }
    }

private:
    [[noreturn]] void declineOverwrite() const
    {
        decline("{} may overwrite an element, which no TensorArray allows", m_index[m_node].name);
    }

    const LoopVariable* variableAt(Port port) const
    {
        // The gate of a conditional hands the counter on as it is.
        port = skipIdentities(m_index, port);
        while (m_index.is(port.node, OpKind::Switch) && m_loop->variableAt(port.node) == nullptr)
            port = skipIdentities(m_index, m_index.input(port.node, 0));
        return m_loop->variableAt(port.node);
    }

    bool reaches(double index) const
    {
        if (!m_counter)
            return index == m_constant;
        return (toInteger(index) >= m_counter->start) == (m_counter->step > 0) || toInteger(index) == m_counter->start;
    }

    bool liesIn(NodeId id, FrameId frame) const
    {
        FrameId at = m_graph.frames.of(id);
        while (at != frame && at != kRootFrame)
            at = m_graph.frames[at].parent;
        return at == frame;
    }

    bool missesLaterWrites(NodeId read, bool isInLoop, bool isStale) const
    {
        if (m_index[read].op == "TensorListLength")
            return m_index[m_node].attrs["resize_if_index_out_of_bounds"] != Attr::ofBool(true);
        if (m_index[read].op != "TensorListGetItem")
            return false;
        if (const std::optional<double> index = m_graph.inputFacts(read, 1).singleValue())
            return !reaches(*index);
        if (!isInLoop || !m_counter)
            return false;
        const Port index = skipIdentities(m_index, m_index.input(read, 1));
        if (variableAt(index) == m_variable)
            return !isStale;
        if (!m_index.is(index.node, OpKind::Add | OpKind::Subtract) ||
            variableAt(m_index.input(index.node, 0)) != m_variable)
            return false;
        const double offset = m_graph.inputFacts(index.node, 1).singleValue().value_or(0);
        return (m_index.op(index.node) == "Sub" ? -offset : offset) * static_cast<double>(m_counter->step) < 0;
    }

    std::pair<Port, int> branchAt(Port gate) const
    {
        return {skipIdentities(m_index, m_index.input(gate.node, 1)), gate.index};
    }

    bool carriesList(Port port) const { return port.exists() && m_graph.facts(port).dtype == DType::Variant; }
    bool closesOwnLoop(NodeId id) const
    {
        return m_index.is(id, OpKind::NextIteration) && liesIn(m_node, m_graph.frames.of(id));
    }

    /// Those through which the list comes to the write.
    std::set<std::pair<Port, int>> branchesTaken() const
    {
        std::set<std::pair<Port, int>> branches;
        reachedFrom({m_node}, m_index.idLimit(), [&](NodeId id, auto& open) {
            for (const Port& source : m_index.inputs(id)) {
                if (!carriesList(source) || closesOwnLoop(source.node))
                    continue;
                if (m_index.is(source.node, OpKind::Switch))
                    branches.insert(branchAt(source));
                open.push_back(source.node);
            }
        });
        return branches;
    }

    /// All that the list can reach around the write, in a run in which the write takes place.
    std::set<NodeId> usersOfOlderVersions() const
    {
        const std::set<std::pair<Port, int>> taken = branchesTaken();
        std::set<NodeId> reached;
        int entries = 0;
        for (std::vector<NodeId> open{m_origin}; !open.empty();) {
            const NodeId id = takeLast(open);
            const bool entersLoop =
                m_loop != nullptr && m_index.is(id, OpKind::Enter) && m_graph.frames.of(id) == m_frame;
            if (closesOwnLoop(id) || (entersLoop && (++entries > 1 || isInvariantEnter(m_index[id]))))
                decline("an earlier version of the list that {} writes to lives on, which no TensorArray allows",
                        m_index[m_node].name);
            for (const Use& use : m_index.uses(id)) {
                if (use.isControl() || use.node == m_node || !carriesList({id, use.port}))
                    continue;
                const bool isExcluded = m_index.is(id, OpKind::Switch) && !taken.contains(branchAt({id, use.port})) &&
                                        taken.contains(branchAt({id, 1 - use.port}));
                if (!isExcluded && reached.insert(use.node).second)
                    open.push_back(use.node);
            }
        }
        return reached;
    }

    const GraphAnalysis& m_graph;
    const GraphIndex& m_index;
    NodeId m_origin;
    NodeId m_node;
    FrameId m_frame;
    std::optional<double> m_constant;
    const Loop* m_loop = nullptr;
    const LoopVariable* m_variable = nullptr;
    std::optional<Counter> m_counter;
};

} // namespace

void requireUseAsArray(const GraphAnalysis& graph, const std::vector<Loop>& loops, NodeId origin,
                       const std::vector<NodeId>& writes, const std::vector<NodeId>& reads)
{
    std::vector<Write> all;
    for (const NodeId id : writes) {
        const Write write(graph, loops, origin, id);
        for (const Write& earlier : all) {
            write.requireApartFrom(earlier);
            earlier.requireApartFrom(write);
        }
        write.requireSeenRightlyBy(reads);
        all.push_back(write);
    }
}

} // namespace gm
