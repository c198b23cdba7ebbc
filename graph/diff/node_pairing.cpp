#include "diff/node_pairing.h"

#include <array>
#include <deque>

namespace gm {
namespace {

class Pairing {
public:
    Pairing(const GraphIndex& before, const GraphIndex& after)
        : m_sides{&before, &after},
          m_partners{std::vector(before.idLimit(), kNoNode), std::vector(after.idLimit(), kNoNode)}
    {
    }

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

} // namespace

std::vector<NodeId> pairNodes(const GraphIndex& before, const GraphIndex& after)
{
    return Pairing(before, after).run();
}

} // namespace gm
