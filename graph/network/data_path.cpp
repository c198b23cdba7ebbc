#include "network/data_path.h"

#include "model/op_kinds.h"

#include <algorithm>
#include <ranges>

namespace gm {
namespace {

using Role = Dataflow::Role;

bool bringsData(const Dataflow& flow, SiteId id)
{
    const std::string& op = flow.op(id);
    const std::span<const Tap> operands = flow.operands(id);
    return isPipelineRead(op) || op.starts_with("Reader") || isOneOf(op, {"ReadValue", "Memory", "_Recv"}) ||
           (isPlaceholder(op) && flow[id].at.graph == kMainGraph) ||
           (!operands.empty() && std::ranges::none_of(operands, &Tap::exists));
}

} // namespace

bool readsOnlyShapes(std::string_view op)
{
    return isOneOf(op, {"Shape", "ShapeN", "ShapeOf", "Size", "Rank", "ZerosLike", "OnesLike", "TensorListLength"}) ||
           op.starts_with("TensorArraySize") || op.starts_with("PriorBox");
}

DataPath::DataPath(const Dataflow& flow, const PathEnds& ends)
    : m_flow(flow), m_isData(flow.size()), m_positions(flow.size(), -1), m_useCounts(flow.size())
{
    std::vector<SiteId> roots;
    for (const Tap& output : ends.outputs)
        roots.push_back(flow.resolve(output).site);
    std::erase(roots, kNoSite);
    const std::vector<SiteId> results = roots;
    roots.insert(roots.end(), ends.pinned.begin(), ends.pinned.end());
    roots.insert(roots.end(), ends.sinks.begin(), ends.sinks.end());
    const std::vector<SiteId> needed = upstreamInOrder(roots, false);
    for (const SiteId id : needed)
        m_isData[id] = bringsData(flow, id);
    for (const std::vector<SiteId>* sources : {&ends.inputs, &ends.pinned}) {
        for (const SiteId id : *sources)
            m_isData[id] = true;
    }
    for (const SiteId id : ends.flags)
        m_isData[id] = false;
    spreadData(needed);
    // A graph without inputs, such as a generator or a test, still computes something.
    if (std::ranges::none_of(results, [&](SiteId id) { return m_isData[id]; })) {
        for (const SiteId id : needed)
            m_isData[id] = m_isData[id] || (flow[id].operandCount > 0 && flow.op(id) != "ReadVariableOp");
    }
    std::erase_if(roots, [&](SiteId id) { return !m_isData[id]; });
    roots.insert(roots.begin(), ends.inputs.begin(), ends.inputs.end());
    m_order = upstreamInOrder(std::move(roots), true);
    for (const SiteId id : m_order) {
        m_positions[id] = static_cast<int>(m_feeds.starts.size()) - 1;
        for (const Feed& feed : operandsOf(id)) {
            if (m_isData[feed.source.site]) {
                m_feeds.items.push_back(feed);
                ++m_useCounts[feed.source.site];
            }
        }
        m_feeds.close();
    }
    for (const SiteId id : results)
        ++m_useCounts[id];
}

std::vector<DataPath::Feed> DataPath::operandsOf(SiteId id) const
{
    const Dataflow::Site& site = m_flow[id];
    std::vector<Feed> operands;
    if (site.operandCount == 0 || readsOnlyShapes(m_flow.op(id)))
        return operands;
    operands.reserve(site.operandCount);
    for (int slot = 0; slot < site.operandCount; ++slot) {
        if (const Tap source = m_flow.source(id, slot);
            source.exists() && (site.role != Role::Item || slot == site.slot))
            operands.push_back({source, slot});
    }
    return operands;
}

std::vector<SiteId> DataPath::upstreamInOrder(std::vector<SiteId> roots, bool followsDataOnly) const
{
    std::vector<SiteId> order;
    std::vector<bool> isSeen(m_flow.size());
    // A site is pushed twice: to be entered, and to be listed once its operands are.
    std::vector<std::pair<SiteId, bool>> open;
    for (std::size_t nth = 0; nth < roots.size(); ++nth) {
        for (open.emplace_back(roots[nth], false); !open.empty();) {
            const auto [id, isEntered] = open.back();
            open.pop_back();
            if (isEntered)
                order.push_back(id);
            if (isSeen[id])
                continue;
            isSeen[id] = true;
            open.emplace_back(id, true);
            const std::vector<Feed> operands = operandsOf(id);
            for (const Feed& feed : std::views::reverse(operands)) {
                if (followsDataOnly && !m_isData[feed.source.site])
                    continue;
                if (m_flow[id].role == Role::State && feed.slot == 1)
                    roots.push_back(feed.source.site);
                else
                    open.emplace_back(feed.source.site, false);
            }
        }
    }
    return order;
}

void DataPath::spreadData(const std::vector<SiteId>& needed)
{
    std::vector<std::pair<SiteId, SiteId>> edges;
    std::vector<SiteId> open;
    for (const SiteId id : needed) {
        for (const Feed& feed : operandsOf(id))
            edges.emplace_back(feed.source.site, id);
        if (m_isData[id])
            open.push_back(id);
    }
    std::ranges::sort(edges);
    while (!open.empty()) {
        const SiteId id = open.back();
        open.pop_back();
        for (const auto& [source, user] : std::ranges::equal_range(edges, id, {}, &std::pair<SiteId, SiteId>::first)) {
            if (!m_isData[user])
                open.push_back(user);
            m_isData[user] = true;
        }
    }
}

} // namespace gm
