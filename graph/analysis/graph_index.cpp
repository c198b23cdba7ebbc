#include "analysis/graph_index.h"

#include "analysis/op_lookup.h"
#include "model/layer.h"
#include "model/op_kinds.h"

#include <algorithm>
#include <numeric>

namespace gm {
namespace {

/// Bounds the outputs that a file can make us assume for an op that nobody declares.
constexpr int kMostAssumedOutputs = 1024;

} // namespace

GraphIndex::GraphIndex(const Graph& graph, const OpLookup& ops) : m_graph(graph), m_ids(graph.nodes.ids())
{
    indexNodes(ops);
    resolveInputs();
    collectUses();
    typeOutputs(ops.isIr());
    sortNodes();
}

void GraphIndex::indexNodes(const OpLookup& ops)
{
    m_names.reserve(m_ids.size());
    m_signatures.resize(idLimit());
    std::unordered_map<std::string_view, const OpSignature*> signaturesByOp;
    for (const NodeId id : m_ids) {
        const Node& node = (*this)[id];
        if (node.isAddressable())
            m_names.emplace(node.name, id);
        if (node.role != NodeRole::Operation)
            continue;
        const auto [entry, isNew] = signaturesByOp.try_emplace(node.op);
        if (isNew)
            entry->second = ops.findSignature(node.op);
        m_signatures[id] = entry->second;
    }
}

bool GraphIndex::appendPorts(const Input& input, std::vector<Port>& ports) const
{
    const NodeId producer = find(input.node);
    if (producer == kNoNode)
        return false;
    const Node& node = (*this)[producer];
    const bool needsOutputName = m_graph.signature != nullptr && node.role == NodeRole::Operation;
    if (needsOutputName == input.outputName.empty())
        return false;
    if (!needsOutputName || signature(producer) == nullptr) {
        ports.push_back({producer, std::max(input.port, 0)});
        return true;
    }
    // The writer's runtime may have given the op outputs that the target's lacks.
    for (const OpSignature* op : {signature(producer), findOpInAnyTarget(node.op)}) {
        int first = 0;
        for (const ArgSignature& output : op != nullptr ? std::span(op->outputs) : std::span<const ArgSignature>()) {
            const int length = op->lengthOf(output, node).value_or(1);
            if (output.name == input.outputName) {
                if (input.port >= length)
                    return false;
                for (int item = 0; item < length; ++item) {
                    if (input.port == kWholeOutput || input.port == item)
                        ports.push_back({producer, first + item});
                }
                return true;
            }
            first += length;
        }
    }
    return false;
}

std::optional<std::vector<Port>> GraphIndex::resolve(const Input& input) const
{
    std::vector<Port> ports;
    return appendPorts(input, ports) ? std::optional(ports) : std::nullopt;
}

void GraphIndex::resolveInputs()
{
    for (NodeId id = 0; id < idLimit(); ++id) {
        if (const Node* node = m_graph.nodes.find(id)) {
            for (const Input& input : node->inputs) {
                if (!input.isControl() && !appendPorts(input, m_inputs.items))
                    m_inputs.items.emplace_back();
                if (const NodeId source = input.isControl() ? find(input.node) : kNoNode; source != kNoNode)
                    m_controls.items.push_back(source);
            }
        }
        m_inputs.close();
        m_controls.close();
    }
}

void GraphIndex::collectUses()
{
    std::vector<int>& starts = m_uses.starts;
    starts.assign(idLimit() + 1, 0);
    for (const Port& port : m_inputs.items) {
        if (port.exists())
            ++starts[port.node + 1];
    }
    for (const NodeId source : m_controls.items)
        ++starts[source + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    m_uses.items.resize(starts.back());
    std::vector<int> next = starts;
    for (const NodeId id : m_ids) {
        int slot = 0;
        for (const Port& port : inputs(id)) {
            if (port.exists())
                m_uses.items[next[port.node]++] = {id, slot, port.index};
            ++slot;
        }
        for (const NodeId source : controls(id))
            m_uses.items[next[source]++] = {id, kControlPort, kControlPort};
    }
}

void GraphIndex::typeOutputs(bool isIr)
{
    m_hasKnownOutputs.assign(idLimit(), true);
    std::vector<DType>& types = m_outputTypes.items;
    for (NodeId id = 0; id < idLimit(); ++id) {
        const Node* node = m_graph.nodes.find(id);
        if (node != nullptr && isIr) {
            std::ranges::copy(layer::outputTypes(*node), std::back_inserter(types));
        } else if (node != nullptr && node->role == NodeRole::Argument) {
            const DType* type = node->attrs["T"].type();
            types.push_back(type != nullptr ? *type : DType::Unknown);
        } else if (node != nullptr && node->role == NodeRole::Operation &&
                   (signature(id) == nullptr || !signature(id)->appendTypes(signature(id)->outputs, *node, types))) {
            m_hasKnownOutputs[id] = false;
            int lastUsed = 0;
            for (const Use& use : uses(id))
                lastUsed = std::max(lastUsed, std::min(use.port, kMostAssumedOutputs));
            types.insert(types.end(), lastUsed + 1, DType::Unknown);
        }
        m_outputTypes.close();
    }
}

bool GraphIndex::isBackEdge(NodeId producer, NodeId consumer) const
{
    return isMerge((*this)[consumer].op) && isNextIteration((*this)[producer].op);
}

void GraphIndex::sortNodes()
{
    std::vector<int> pending(idLimit());
    std::vector<NodeId> exits;
    m_order.reserve(m_ids.size());
    const auto release = [&](NodeId id) { (isExit((*this)[id].op) ? exits : m_order).push_back(id); };
    for (const NodeId id : m_ids) {
        const std::span<const Port> ports = inputs(id);
        const bool closesLoop =
            std::ranges::any_of(ports, [&](Port port) { return port.exists() && isBackEdge(port.node, id); });
        const auto resolved = static_cast<int>(std::ranges::count_if(ports, &Port::exists));
        // A Merge that closes a loop waits for one data input only, and for none if the others are missing.
        const int awaited = closesLoop ? static_cast<int>(resolved == std::ssize(ports)) : resolved;
        pending[id] = awaited + static_cast<int>(controls(id).size());
        if (pending[id] == 0)
            release(id);
    }
    for (std::size_t next = 0; next < m_order.size() || !exits.empty(); ++next) {
        if (next == m_order.size()) {
            m_order.push_back(exits.back());
            exits.pop_back();
        }
        for (const Use& use : uses(m_order[next])) {
            if (--pending[use.node] == 0)
                release(use.node);
        }
    }
    m_orderedCount = m_order.size();
    std::ranges::copy_if(m_ids, std::back_inserter(m_order), [&](NodeId id) { return pending[id] > 0; });
}

NodeId GraphIndex::find(std::string_view name) const
{
    const auto found = m_names.find(name);
    return found == m_names.end() ? kNoNode : found->second;
}

Port GraphIndex::findTensor(std::string_view name) const
{
    const Input input = parseInput(name);
    return {find(input.node), std::max(input.port, 0)};
}

const Attr& GraphIndex::attr(NodeId id, std::string_view name) const
{
    return signature(id) != nullptr ? signature(id)->valueOf((*this)[id], name) : (*this)[id].attrs[name];
}

Port GraphIndex::input(NodeId id, int slot) const
{
    return slot >= 0 && slot < std::ssize(inputs(id)) ? inputs(id)[slot] : Port();
}

int GraphIndex::tensorNumber(Port port) const
{
    if (port.node < 0 || port.node >= idLimit() || port.index < 0 || port.index >= std::ssize(outputTypes(port.node)))
        return -1;
    return m_outputTypes.starts[port.node] + port.index;
}

std::vector<Port> GraphIndex::tensors() const
{
    std::vector<Port> ports;
    for (const NodeId id : m_ids) {
        for (int output = 0; output < std::ssize(outputTypes(id)); ++output)
            ports.push_back({id, output});
    }
    return ports;
}

std::string tensorName(const GraphIndex& index, Port port)
{
    return toString(Input{index[port.node].name, port.index});
}

} // namespace gm
