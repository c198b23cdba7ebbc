#include "network/data_path.h"

#include "ops/op_kinds.h"

#include <algorithm>
#include <ranges>

namespace gm {
namespace {

using Role = Dataflow::Role;

bool bringsData(const Dataflow& flow, InstanceId id)
{
    const std::string& op = flow.op(id);
    const std::span<const Value> operands = flow.operands(id);
    return flow.is(id, OpKind::PipelineRead) || op.starts_with("Reader") ||
           isOneOf(op, {"ReadValue", "Memory", "_Recv"}) ||
           (flow.is(id, OpKind::Placeholder) && flow[id].at.graph == kMainGraph) ||
           (!operands.empty() && std::ranges::none_of(operands, &Value::exists));
}

} // namespace

DataPath::DataPath(const Dataflow& flow, const PathEnds& ends)
    : m_flow(flow), m_isData(flow.size()), m_positions(flow.size(), -1), m_useCounts(flow.size())
{
    std::vector<InstanceId> roots;
    for (const Value& output : ends.outputs)
        roots.push_back(flow.resolve(output).instance);
    std::erase(roots, kNoInstance);
    const std::vector<InstanceId> results = roots;
    roots.insert(roots.end(), ends.pinned.begin(), ends.pinned.end());
    roots.insert(roots.end(), ends.sinks.begin(), ends.sinks.end());
    const std::vector<InstanceId> needed = upstreamInOrder(roots, false);
    for (const InstanceId id : needed)
        m_isData[id] = bringsData(flow, id);
    for (const std::vector<InstanceId>* sources : {&ends.inputs, &ends.pinned}) {
        for (const InstanceId id : *sources)
            m_isData[id] = true;
    }
    for (const InstanceId id : ends.flags)
        m_isData[id] = false;
    spreadData(needed);
    // A graph without inputs, such as a generator or a test, still computes something.
    if (std::ranges::none_of(results, [&](InstanceId id) { return m_isData[id]; })) {
        for (const InstanceId id : needed)
            m_isData[id] = m_isData[id] || (flow[id].operandCount > 0 && flow.op(id) != "ReadVariableOp");
    }
    std::erase_if(roots, [&](InstanceId id) { return !m_isData[id]; });
    roots.insert(roots.begin(), ends.inputs.begin(), ends.inputs.end());
    m_order = upstreamInOrder(std::move(roots), true);
    for (const InstanceId id : m_order) {
        m_positions[id] = static_cast<int>(m_feeds.starts.size()) - 1;
        for (const Feed& feed : operandsOf(id)) {
            if (m_isData[feed.source.instance]) {
                m_feeds.items.push_back(feed);
                ++m_useCounts[feed.source.instance];
            }
        }
        m_feeds.close();
    }
    for (const InstanceId id : results)
        ++m_useCounts[id];
}

std::vector<DataPath::Feed> DataPath::operandsOf(InstanceId id) const
{
    const Dataflow::Instance& instance = m_flow[id];
    std::vector<Feed> operands;
    if (instance.operandCount == 0 || m_flow.readsOnlyShapes(id))
        return operands;
    operands.reserve(instance.operandCount);
    for (int slot = 0; slot < instance.operandCount; ++slot) {
        if (const Value source = m_flow.source(id, slot);
            source.exists() && (instance.role != Role::Item || slot == instance.slot))
            operands.push_back({source, slot});
    }
    return operands;
}

std::vector<InstanceId> DataPath::upstreamInOrder(std::vector<InstanceId> roots, bool followsDataOnly) const
{
    std::vector<InstanceId> order;
    std::vector<bool> isSeen(m_flow.size());
    // An instance is pushed twice: to be entered, and to be listed once its operands are.
    std::vector<std::pair<InstanceId, bool>> open;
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
                if (followsDataOnly && !m_isData[feed.source.instance])
                    continue;
                if (m_flow[id].role == Role::State && feed.slot == 1)
                    roots.push_back(feed.source.instance);
                else
                    open.emplace_back(feed.source.instance, false);
            }
        }
    }
    return order;
}

void DataPath::spreadData(const std::vector<InstanceId>& needed)
{
    std::vector<std::pair<InstanceId, InstanceId>> edges;
    std::vector<InstanceId> open;
    for (const InstanceId id : needed) {
        for (const Feed& feed : operandsOf(id))
            edges.emplace_back(feed.source.instance, id);
        if (m_isData[id])
            open.push_back(id);
    }
    std::ranges::sort(edges);
    while (!open.empty()) {
        const InstanceId id = open.back();
        open.pop_back();
        for (const auto& [source, user] :
             std::ranges::equal_range(edges, id, {}, &std::pair<InstanceId, InstanceId>::first)) {
            if (!m_isData[user])
                open.push_back(user);
            m_isData[user] = true;
        }
    }
}

} // namespace gm
