#include "diff/differences.h"

#include "analysis/calls.h"
#include "base/containers.h"
#include "base/text.h"
#include "model/statistics.h"

#include <array>
#include <deque>
#include <set>

namespace gm {
namespace {

/// A node as lines, in the order of reading.
std::vector<std::pair<std::string, std::string>> linesOf(const Node* node)
{
    if (node == nullptr)
        return {};
    const std::vector inputs = mapped(node->inputs, [](const Input& input) { return toString(input); });
    std::vector<std::pair<std::string, std::string>> lines{
        {"name", node->name}, {"op", node->op}, {"inputs", "(" + join(inputs) + ")"}};
    if (!node->device.empty())
        lines.emplace_back("device", node->device);
    for (const Attribute& attribute : node->attrs)
        lines.emplace_back(attribute.name, toString(attribute.value));
    return lines;
}

/// Calls `visit(what, earlier text, later text, whether they differ)`. A text is empty on the side that lacks the line.
template <typename Visit>
void forEachLine(const Difference& difference, const Visit& visit)
{
    auto later = linesOf(difference.is.get());
    for (const auto& [what, text] : linesOf(difference.was.get())) {
        const auto other = std::ranges::find(later, what, &std::pair<std::string, std::string>::first);
        if (other == later.end()) {
            visit(what, text, "", true);
            continue;
        }
        // Long values are abridged, and may differ where it does not show.
        visit(what, text, other->second,
              text != other->second || difference.was->attrs[what] != difference.is->attrs[what]);
        later.erase(other);
    }
    for (const auto& [what, text] : later)
        visit(what, "", text, true);
}

Difference differenceOf(const std::string& function, GraphId graph, NodeId id, std::shared_ptr<const Node> was,
                        std::shared_ptr<const Node> is)
{
    Difference difference{was ? ChangeKind::Removed : ChangeKind::Added,
                          function,
                          graph,
                          is ? id : kNoNode,
                          std::move(was),
                          std::move(is)};
    if (!difference.was || !difference.is)
        return difference;
    difference.kind = ChangeKind::Changed;
    const Tensor* earlier = difference.was->attrs["value"].tensor();
    const Tensor* later = difference.is->attrs["value"].tensor();
    if (earlier != nullptr && later != nullptr && *earlier != *later)
        difference.largestDifference = largestDifference(*earlier, *later);
    return difference;
}

/// Names decide first. What is left is paired by op, along the edges from nodes that are paired, so a graph whose names
/// were scrambled still finds itself.
class Pairing {
public:
    Pairing(const GraphIndex& before, const GraphIndex& after)
        : m_sides{&before, &after},
          m_partners{std::vector(before.idLimit(), kNoNode), std::vector(after.idLimit(), kNoNode)}
    {
    }

    /// By node of `before`: the node of `after` that it has become, or kNoNode.
    std::vector<NodeId> run()
    {
        pairAlike(Ties::InOrder, [](const Node& node) { return std::pair(std::string_view(node.name), node.role); });
        spread();
        pairAlike(Ties::LeftOpen,
                  [](const Node& node) { return std::pair(std::string_view(node.op), contentOf(node)); });
        spread();
        pairAlike(Ties::LeftOpen, [](const Node& node) { return std::string_view(node.op); });
        spread();
        return std::move(m_partners[0]);
    }

private:
    enum class Ties : std::uint8_t { InOrder, LeftOpen };
    using Group = std::array<std::vector<NodeId>, 2>;

    static std::size_t contentOf(const Node& node)
    {
        constexpr std::size_t kHashedBytes = 256;
        const Tensor* value = node.attrs["value"].tensor();
        return value != nullptr ? std::hash<std::string_view>()(value->data.view().substr(0, kHashedBytes)) : 0;
    }

    void pair(NodeId one, NodeId other)
    {
        if (m_partners[0][one] != kNoNode || m_partners[1][other] != kNoNode)
            return;
        m_partners[0][one] = other;
        m_partners[1][other] = one;
        m_upstream.push_back(one);
        m_downstream.push_back(one);
    }

    template <typename Groups>
    void pairGroups(const Groups& groups, Ties ties)
    {
        for (const auto& [key, group] : groups) {
            const bool isClear = ties == Ties::InOrder || (group[0].size() == 1 && group[1].size() == 1);
            for (std::size_t nth = 0; isClear && nth < std::min(group[0].size(), group[1].size()); ++nth)
                pair(group[0][nth], group[1][nth]);
        }
    }

    template <typename KeyOf>
    void pairAlike(Ties ties, const KeyOf& keyOf)
    {
        std::map<std::invoke_result_t<KeyOf, const Node&>, Group> groups;
        for (const int side : {0, 1}) {
            for (const NodeId id : m_sides[side]->ids()) {
                if (m_partners[side][id] == kNoNode)
                    groups[keyOf((*m_sides[side])[id])][side].push_back(id);
            }
        }
        pairGroups(groups, ties);
    }

    void pairConsumers(NodeId one, Ties ties)
    {
        std::map<std::tuple<std::string_view, int, int>, Group> groups;
        for (const int side : {0, 1}) {
            for (const Use& use : m_sides[side]->uses(side == 0 ? one : m_partners[0][one])) {
                if (m_partners[side][use.node] == kNoNode)
                    groups[{(*m_sides[side])[use.node].op, use.slot, use.port}][side].push_back(use.node);
            }
        }
        pairGroups(groups, ties);
    }

    void pairProducers(NodeId one)
    {
        const auto& [before, after] = m_sides;
        for (int slot = 0; slot < std::ssize(before->inputs(one)); ++slot) {
            const Port was = before->input(one, slot);
            const Port is = after->input(m_partners[0][one], slot);
            if (was.exists() && is.exists() && (*before)[was.node].op == (*after)[is.node].op)
                pair(was.node, is.node);
        }
    }

    /// Inputs have an order and consumers have none, so a tie among consumers waits until nothing else decides it.
    void spread()
    {
        const auto take = [](std::deque<NodeId>& queue) {
            const NodeId first = queue.front();
            queue.pop_front();
            return first;
        };
        for (std::deque<NodeId> tied; !m_upstream.empty() || !m_downstream.empty() || !tied.empty();) {
            if (!m_upstream.empty()) {
                pairProducers(take(m_upstream));
            } else if (!m_downstream.empty()) {
                tied.push_back(take(m_downstream));
                pairConsumers(tied.back(), Ties::LeftOpen);
            } else {
                pairConsumers(take(tied), Ties::InOrder);
            }
        }
    }

    std::array<const GraphIndex*, 2> m_sides;
    std::array<std::vector<NodeId>, 2> m_partners;
    std::deque<NodeId> m_upstream;
    std::deque<NodeId> m_downstream;
};

class Comparer {
public:
    Comparer(const Snapshot& before, const Snapshot& after)
        : m_before(before), m_after(after), m_opsBefore(before), m_opsAfter(after)
    {
    }

    std::vector<Difference> run()
    {
        pairGraphs(kMainGraph, kMainGraph);
        for (const GraphId id : m_before.graphIds())
            pairGraphs(id, m_opsAfter.findFunction(m_before.graphs[id]->name));
        // Calls add pairs while the list is walked.
        for (std::size_t next = 0; next < m_pairs.size(); ++next) // NOLINT(modernize-loop-convert)
            compareGraphs(m_pairs[next].first, m_pairs[next].second);
        addUnpaired(m_before, m_pairedBefore);
        addUnpaired(m_after, m_pairedAfter);
        return std::move(m_differences);
    }

private:
    void pairGraphs(GraphId was, GraphId is)
    {
        if (is == kNoGraph || m_pairedBefore.contains(was) || !m_pairedAfter.insert(is).second)
            return;
        m_pairedBefore.insert(was);
        m_pairs.emplace_back(was, is);
    }

    void addUnpaired(const Snapshot& side, const std::set<GraphId>& paired)
    {
        for (const GraphId id : side.graphIds()) {
            const Graph& graph = *side.graphs[id];
            if (paired.contains(id))
                continue;
            for (const NodeId node : graph.nodes.ids()) {
                m_differences.push_back(
                    &paired == &m_pairedBefore
                        ? differenceOf(graph.name, kNoGraph, kNoNode, graph.nodes.share(node), nullptr)
                        : differenceOf(graph.name, id, node, nullptr, graph.nodes.share(node)));
            }
        }
    }

    void compareGraphs(GraphId earlier, GraphId later)
    {
        const GraphIndex before(*m_before.graphs[earlier], m_opsBefore);
        const GraphIndex after(*m_after.graphs[later], m_opsAfter);
        const std::vector<NodeId> partners = Pairing(before, after).run();
        std::vector<bool> isPaired(after.idLimit());
        for (const NodeId id : before.ids()) {
            auto was = std::make_shared<Node>(before[id]);
            for (Input& input : was->inputs) {
                if (const NodeId source = before.find(input.node); source != kNoNode && partners[source] != kNoNode)
                    input.node = after[partners[source]].name;
            }
            const std::shared_ptr<const Node> is =
                partners[id] != kNoNode ? after.graph().nodes.share(partners[id]) : nullptr;
            if (!is || *was != *is)
                m_differences.push_back(differenceOf(after.graph().name, later, partners[id], was, is));
            if (!is)
                continue;
            isPaired[partners[id]] = true;
            const std::vector<GraphId> calledBefore = functionsUsedBy(*was, m_opsBefore);
            const std::vector<GraphId> calledAfter = functionsUsedBy(*is, m_opsAfter);
            for (std::size_t nth = 0; nth < std::min(calledBefore.size(), calledAfter.size()); ++nth)
                pairGraphs(calledBefore[nth], calledAfter[nth]);
        }
        for (const NodeId id : after.ids()) {
            if (!isPaired[id])
                m_differences.push_back(
                    differenceOf(after.graph().name, later, id, nullptr, after.graph().nodes.share(id)));
        }
    }

    const Snapshot& m_before;
    const Snapshot& m_after;
    OpLookup m_opsBefore;
    OpLookup m_opsAfter;
    std::vector<std::pair<GraphId, GraphId>> m_pairs;
    std::set<GraphId> m_pairedBefore;
    std::set<GraphId> m_pairedAfter;
    std::vector<Difference> m_differences;
};

} // namespace

std::vector<std::string> Difference::details() const
{
    if (kind != ChangeKind::Changed)
        return {(is ? is : was)->op};
    std::vector<std::string> lines;
    forEachLine(*this, [&](const std::string& what, const std::string& from, const std::string& to, bool differs) {
        if (differs && what == "value" && largestDifference)
            lines.push_back(fmt::format("value: differs by up to {:.6g}", *largestDifference));
        else if (differs)
            lines.push_back(fmt::format("{}: {} → {}", what, from.empty() ? "none" : from, to.empty() ? "none" : to));
    });
    return lines;
}

std::string Difference::asTextDiff() const
{
    std::string text =
        fmt::format("@@ {}{} @@\n", printable(name()), function.empty() ? "" : " in " + printable(function));
    forEachLine(*this, [&](const std::string& what, const std::string& from, const std::string& to, bool differs) {
        if (!from.empty())
            text += printable(fmt::format("{} {}: {}", differs ? '-' : ' ', what, from)) + "\n";
        if (!to.empty() && differs)
            text += printable(fmt::format("+ {}: {}", what, to)) + "\n";
    });
    return text;
}

std::vector<Difference> compareModels(const Snapshot& before, const Snapshot& after)
{
    return Comparer(before, after).run();
}

std::vector<Difference> compareRevisions(const Snapshot& before, const Snapshot& after)
{
    std::vector<Difference> differences;
    for (const Change& change : changesBetween(before, after)) {
        if (change.node == kNoNode)
            continue;
        const auto nodeIn = [&](const Snapshot& side) {
            const NodeTable& nodes = side.graphs[change.graph]->nodes;
            return change.node < nodes.idLimit() ? nodes.share(change.node) : nullptr;
        };
        differences.push_back(
            differenceOf(after.graphs[change.graph]->name, change.graph, change.node, nodeIn(before), nodeIn(after)));
    }
    return differences;
}

std::string_view toString(ChangeKind kind)
{
    if (kind == ChangeKind::Changed)
        return "changed";
    return kind == ChangeKind::Added ? "added" : "removed";
}

} // namespace gm
