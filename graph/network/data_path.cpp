#include "network/projection.h"

#include "analysis/reachability.h"
#include "base/containers.h"
#include "network/flow.h"
#include "ops/op_kinds.h"

#include <algorithm>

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

std::vector<DataPath::Feed> operandsOf(const Dataflow& flow, InstanceId id)
{
    const Dataflow::Instance& instance = flow[id];
    std::vector<DataPath::Feed> operands;
    if (instance.operandCount == 0 || flow.readsOnlyShapes(id))
        return operands;
    for (int slot = 0; slot < instance.operandCount; ++slot) {
        if (const Value source = flow.source(id, slot);
            source.exists() && (instance.role != Role::Item || slot == instance.slot))
            operands.push_back({source, slot});
    }
    return operands;
}

/// By instance. Unlike dependsOnInputs, it tells the calls of one function apart, and sees through lists and loops.
std::vector<bool> markData(const Dataflow& flow, const PathEnds& ends, const std::vector<InstanceId>& roots,
                           const std::vector<InstanceId>& results)
{
    std::vector<std::vector<InstanceId>> consumers(flow.size());
    const std::vector<InstanceId> needed = sourcesFirst(flow.size(), roots, [&](InstanceId id) {
        return mapped(operandsOf(flow, id), [&](const DataPath::Feed& feed) {
            consumers[feed.source.instance].push_back(id);
            return feed.source.instance;
        });
    });
    std::vector<InstanceId> starts = filtered(needed, [&](InstanceId id) { return bringsData(flow, id); });
    append(starts, ends.inputs);
    append(starts, ends.pinned);
    std::erase_if(starts, [&](InstanceId id) { return std::ranges::binary_search(ends.flags, id); });
    std::vector<bool> isData = reachedFrom(
        starts, flow.size(), [&](InstanceId id, std::vector<InstanceId>& open) { append(open, consumers[id]); });
    // A graph without inputs, such as a generator or a test, still computes something.
    if (std::ranges::none_of(results, [&](InstanceId id) { return isData[id]; })) {
        for (const InstanceId id : needed)
            isData[id] = isData[id] || (flow[id].operandCount > 0 && flow.op(id) != "ReadVariableOp");
    }
    return isData;
}

} // namespace

DataPath::DataPath(const Dataflow& flow, const PathEnds& ends) : m_positions(flow.size(), -1), m_useCounts(flow.size())
{
    std::vector<InstanceId> results = mapped(ends.outputs, [&](Value output) { return flow.resolve(output).instance; });
    std::erase(results, kNoInstance);
    std::vector<InstanceId> roots = results;
    append(roots, ends.pinned);
    append(roots, ends.sinks);
    m_isData = markData(flow, ends, roots, results);
    std::erase_if(roots, [&](InstanceId id) { return !m_isData[id]; });
    roots.insert(roots.begin(), ends.inputs.begin(), ends.inputs.end());
    const auto feedsOf = [&](InstanceId id) {
        return filtered(operandsOf(flow, id), [&](const Feed& feed) { return carriesData(feed.source); });
    };
    m_order = sourcesFirst(flow.size(), roots, [&](InstanceId id) {
        std::vector<InstanceId> sources;
        for (const auto& [source, slot] : feedsOf(id))
            (flow[id].role == Role::State && slot == 1 ? roots : sources).push_back(source.instance);
        return sources;
    });
    for (const InstanceId id : m_order) {
        m_positions[id] = static_cast<int>(m_feeds.starts.size()) - 1;
        append(m_feeds.items, feedsOf(id));
        m_feeds.close();
    }
    for (const Feed& feed : m_feeds.items)
        ++m_useCounts[feed.source.instance];
    for (const InstanceId id : results)
        ++m_useCounts[id];
}

} // namespace gm
