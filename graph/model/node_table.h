#pragma once

#include "model/node.h"

#include <array>

namespace gm {

/// Nodes by id. Copies share their pages, so a copy and one edit cost microseconds even on a huge graph.
class NodeTable {
public:
    /// One more than the highest id that was ever used.
    NodeId idLimit() const { return m_idLimit; }
    int count() const { return m_count; }
    /// The ids in use, in the order of the file.
    std::vector<NodeId> ids() const;

    /// Null for a removed node.
    const Node* find(NodeId id) const { return id >= 0 && id < m_idLimit ? share(id).get() : nullptr; }
    const Node& operator[](NodeId id) const { return *share(id); }
    const std::shared_ptr<const Node>& share(NodeId id) const { return (*m_pages[id / kPageSize])[id % kPageSize]; }

    NodeId add(Node node);
    /// Null removes the node.
    void put(NodeId id, std::shared_ptr<const Node> node);

private:
    static constexpr int kPageSize = 256;
    using Page = std::array<std::shared_ptr<const Node>, kPageSize>;

    std::vector<std::shared_ptr<Page>> m_pages;
    NodeId m_idLimit = 0;
    int m_count = 0;
};

} // namespace gm
