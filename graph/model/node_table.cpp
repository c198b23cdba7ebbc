#include "model/node_table.h"

namespace gm {

std::vector<NodeId> NodeTable::ids() const
{
    std::vector<NodeId> used;
    used.reserve(m_count);
    for (NodeId id = 0; id < m_idLimit; ++id) {
        if (share(id))
            used.push_back(id);
    }
    return used;
}

NodeId NodeTable::add(Node node)
{
    const NodeId id = m_idLimit;
    put(id, std::make_shared<const Node>(std::move(node)));
    return id;
}

void NodeTable::put(NodeId id, std::shared_ptr<const Node> node)
{
    while (id / kPageSize >= std::ssize(m_pages))
        m_pages.push_back(std::make_shared<Page>());
    m_idLimit = std::max(m_idLimit, id + 1);

    std::shared_ptr<Page>& page = m_pages[id / kPageSize];
    if (page.use_count() > 1)
        page = std::make_shared<Page>(*page);
    std::shared_ptr<const Node>& slot = (*page)[id % kPageSize];
    m_count += (node ? 1 : 0) - (slot ? 1 : 0);
    slot = std::move(node);
}

} // namespace gm
