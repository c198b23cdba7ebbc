#pragma once

#include "model/node_table.h"

#include <bit>

namespace gm {

/// Finds nodes by name. It holds only ids, so a copy is cheap and still serves after edits: an entry counts only while
/// its node bears the name. A map of strings took a tenth of the time of a whole check.
class NameTable {
public:
    explicit NameTable(std::size_t expectedNames) : m_slots(std::bit_ceil((2 * expectedNames) + 16)) {}

    bool hasRoomFor(std::size_t more) const { return 3 * (m_used + more) < 2 * m_slots.size(); }

    NodeId find(std::string_view name, const NodeTable& nodes) const { return m_slots[placeOf(name, nodes)].node; }

    /// Returns false, and changes nothing, if another node has the name.
    bool add(NodeId id, const NodeTable& nodes)
    {
        Slot& slot = m_slots[placeOf(nodes[id].name, nodes)];
        if (slot.node != kNoNode)
            return slot.node == id;
        slot = {hashOf(nodes[id].name), id};
        ++m_used;
        return true;
    }

private:
    struct Slot {
        std::uint32_t hash = 0;
        NodeId node = kNoNode;
    };

    static std::uint32_t hashOf(std::string_view name)
    {
        return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
    }

    /// Of the name, or else of the free slot for it.
    std::size_t placeOf(std::string_view name, const NodeTable& nodes) const
    {
        const std::uint32_t hash = hashOf(name);
        for (std::size_t place = hash & (m_slots.size() - 1);; place = (place + 1) & (m_slots.size() - 1)) {
            const Slot& slot = m_slots[place];
            const Node* node = slot.hash == hash ? nodes.find(slot.node) : nullptr;
            if (slot.node == kNoNode || (node != nullptr && node->name == name))
                return place;
        }
    }

    std::vector<Slot> m_slots;
    std::size_t m_used = 0;
};

} // namespace gm
