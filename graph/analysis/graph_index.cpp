#include "analysis/graph_index.h"

#include "analysis/fetch_ahead.h"
#include "analysis/op_lookup.h"
#include "base/parallel.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_table.h"

#include <algorithm>
#include <numeric>

namespace gm {
namespace {

/// Bounds the outputs that a file can make us assume for an op that nobody declares.
constexpr int kMostAssumedOutputs = 1024;
constexpr std::size_t kSpareOutputs = 1 << 18;
/// Whole words of a vector<bool>, so that threads can write to one side by side.
constexpr std::size_t kNodesPerThread = 4096;

} // namespace

GraphIndex::GraphIndex(const Graph& graph, const OpLookup& ops, const GraphIndex* earlier)
    : m_graph(graph), m_ids(graph.nodes.ids())
{
    m_isUpdate = earlier != nullptr && takeOver(*earlier, ops);
    if (!m_isUpdate) {
        m_names = NameTable(m_ids.size());
        m_isTouched.assign(idLimit(), true);
        indexNodes(m_ids, ops);
    }
    resolveInputs(earlier);
    collectUses();
    forEachInParallel(2, m_ids.size() > kNodesPerThread, [&](std::size_t part) {
        part == 0 ? typeOutputs(ops.dialect().declaresPorts, earlier) : sortNodes();
    });
    std::ranges::copy_if(m_ids, std::back_inserter(m_callers), [&](NodeId id) { return m_isCaller[id]; });
}

GraphIndex GraphIndex::withOps(const OpLookup& ops) const
{
    if (m_graph.signature != nullptr || ops.dialect().declaresPorts)
        return {m_graph, ops};
    GraphIndex index = *this;
    for (Op& op : index.m_ops)
        op.signature = op.isOperation ? ops.findSignature(op.name) : nullptr;
    index.m_isUpdate = false;
    index.m_isTouched.assign(idLimit(), true);
    index.m_outputTypes = index.m_expectedTypes = {};
    forEachInParallel(2, m_ids.size() > kNodesPerThread, [&](std::size_t part) {
        if (part == 0)
            return index.typeOutputs(false, nullptr);
        for (NodeId id = 0; id < idLimit(); ++id) {
            fetchAhead(m_graph.nodes, id);
            index.appendExpectedTypes(id, inputs(id).size(), index.m_expectedTypes);
            index.m_expectedTypes.close();
        }
    });
    return index;
}

bool GraphIndex::takeOver(const GraphIndex& earlier, const OpLookup& ops)
{
    std::vector<NodeId> changed;
    m_isTouched.assign(std::max(idLimit(), earlier.idLimit()), false);
    for (NodeId id = 0; id < std::ssize(m_isTouched); ++id) {
        const bool existed = earlier.m_graph.nodes.find(id) != nullptr;
        if (m_graph.nodes.find(id) == earlier.m_graph.nodes.find(id)) {
            // A name that led nowhere may do so now.
            if (existed && earlier.m_lacksInput[id])
                m_isTouched[id] = true;
            continue;
        }
        m_isTouched[id] = true;
        if (m_graph.nodes.find(id) != nullptr)
            changed.push_back(id);
        if (!existed)
            continue;
        for (const Use& use : earlier.uses(id))
            m_isTouched[use.node] = true;
    }
    if (earlier.m_hasDuplicates || !earlier.m_names.hasRoomFor(changed.size()))
        return false;
    m_names = earlier.m_names;
    m_ops = earlier.m_ops;
    m_opOfNode = earlier.m_opOfNode;
    m_isAnnotated = earlier.m_isAnnotated;
    m_isCaller = earlier.m_isCaller;
    indexNodes(changed, ops);
    return !m_hasDuplicates;
}

void GraphIndex::indexNodes(std::span<const NodeId> nodes, const OpLookup& ops)
{
    forEachInParallel(2, nodes.size() > kNodesPerThread, [&](std::size_t part) {
        if (part == 0)
            return indexOps(nodes, ops);
        for (const NodeId id : nodes) {
            fetchAhead(m_graph.nodes, id);
            if ((*this)[id].isAddressable() && !m_names.add(id, m_graph.nodes))
                m_hasDuplicates = true;
        }
    });
}

void GraphIndex::indexOps(std::span<const NodeId> nodes, const OpLookup& ops)
{
    m_isCaller.resize(idLimit());
    m_opOfNode.resize(idLimit());
    m_isAnnotated.resize(idLimit());
    std::array<std::unordered_map<std::string_view, int>, 2> numbersOfOps;
    for (const NodeId id : nodes) {
        fetchAhead(m_graph.nodes, id);
        const Node& node = (*this)[id];
        const bool isOperation = node.role == NodeRole::Operation;
        const auto [entry, isNew] =
            numbersOfOps[isOperation ? 1 : 0].try_emplace(node.op, static_cast<int>(m_ops.size()));
        if (isNew) {
            const OpRow& row = ops.dialect().rowOf(node.op);
            m_ops.push_back({node.op, isOperation ? ops.findSignature(node.op) : nullptr,
                             ops.findFunction(node.op) != kNoGraph, isOperation, &row, row.kinds});
        }
        m_opOfNode[id] = entry->second;
        m_isCaller[id] = m_ops[entry->second].isFunction || !functionRefs(node).empty();
        m_isAnnotated[id] = !node.device.empty() || std::ranges::any_of(node.attrs, [](const Attribute& attribute) {
            return attribute.name.starts_with('_');
        });
    }
}

std::vector<bool> GraphIndex::markOpNumbers(const std::function<bool(std::string_view)>& test) const
{
    return mapped(m_ops, [&](const Op& op) { return test(op.name); });
}

std::vector<NodeId> GraphIndex::withOp(const std::function<bool(std::string_view)>& test) const
{
    const std::vector<bool> passes = markOpNumbers(test);
    return contains(passes, true) ? filtered(m_ids, [&](NodeId id) { return passes[m_opOfNode[id]]; })
                                  : std::vector<NodeId>();
}

std::vector<NodeId> GraphIndex::withKind(OpKind kinds) const
{
    const bool hasAny = std::ranges::any_of(m_ops, [&](const Op& op) { return overlap(op.kinds, kinds); });
    return hasAny ? filtered(m_ids, [&](NodeId id) { return is(id, kinds); }) : std::vector<NodeId>();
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
    for (const bool asksNewest : {false, true}) {
        const OpSignature* op = asksNewest ? findNewestSignature(node.op) : signature(producer);
        int first = 0;
        if (op == nullptr)
            continue;
        for (const ArgSignature& output : op->outputs) {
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

void GraphIndex::appendExpectedTypes(NodeId id, std::size_t inputCount, PerNode<DType>& expected) const
{
    if (inputCount == 0 || signature(id) == nullptr)
        return;
    signature(id)->appendTypes(signature(id)->inputs, (*this)[id], expected.items);
    if (expected.items.size() - expected.starts.back() != inputCount)
        expected.items.resize(expected.starts.back());
}

void GraphIndex::resolveInputsOf(NodeId id, const GraphIndex* earlier, Edges& edges)
{
    auto& [inputs, expected, controls] = edges;
    const Node* node = m_graph.nodes.find(id);
    if (node != nullptr && !m_isTouched[id]) {
        append(inputs.items, earlier->inputs(id));
        append(controls.items, earlier->controls(id));
        append(expected.items, earlier->expectedTypes(id));
    } else if (node != nullptr) {
        fetchAhead(m_graph.nodes, id);
        for (const Input& input : node->inputs) {
            const NodeId control = input.isControl() ? find(input.node) : kNoNode;
            if (control != kNoNode) {
                controls.items.push_back(control);
            } else if (input.isControl() || !appendPorts(input, inputs.items)) {
                m_lacksInput[id] = true;
                inputs.items.resize(inputs.items.size() + (input.isControl() ? 0 : 1));
            }
        }
    }
    if (m_isTouched[id])
        appendExpectedTypes(id, inputs.items.size() - inputs.starts.back(), expected);
    inputs.close();
    expected.close();
    controls.close();
}

void GraphIndex::resolveInputs(const GraphIndex* earlier)
{
    const std::size_t count = idLimit();
    m_lacksInput.resize(count);
    std::vector<Edges> batches((count / kNodesPerThread) + 1);
    forEachInParallel(batches.size(), batches.size() > 1, [&](std::size_t batch) {
        Edges edges;
        for (std::size_t id = batch * kNodesPerThread; id < std::min(count, (batch + 1) * kNodesPerThread); ++id)
            resolveInputsOf(static_cast<NodeId>(id), earlier, edges);
        batches[batch] = std::move(edges);
    });
    for (const auto& [inputs, expected, controls] : batches) {
        m_expectedTypes.append(expected);
        m_inputs.append(inputs);
        m_controls.append(controls);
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

void GraphIndex::typeOutputs(bool declaresPorts, const GraphIndex* earlier)
{
    m_hasKnownOutputs.assign(idLimit(), true);
    std::vector<DType>& types = m_outputTypes.items;
    // A few bytes can declare thousands of outputs, so there is a ration for those that nothing takes.
    const std::size_t ration =
        (m_graph.isFunction() ? kSpareOutputs / 16 : kSpareOutputs) + (8 * m_ids.size()) + m_uses.items.size();
    const auto appendDeclared = [&](NodeId id) {
        const std::size_t before = types.size();
        const bool isDeclared =
            signature(id) != nullptr && signature(id)->appendTypes(signature(id)->outputs, (*this)[id], types);
        const bool fits = types.size() <= ration || types.size() - before <= 8 + uses(id).size();
        if (!fits)
            types.resize(before);
        return isDeclared && fits;
    };
    for (NodeId id = 0; id < idLimit(); ++id) {
        if (!m_isUpdate)
            fetchAhead(m_graph.nodes, id);
        const Node* node = m_graph.nodes.find(id);
        if (node != nullptr && !m_isTouched[id] && earlier->hasKnownOutputs(id)) {
            std::ranges::copy(earlier->outputTypes(id), std::back_inserter(types));
        } else if (node != nullptr && declaresPorts) {
            std::ranges::copy(layer::outputTypes(*node), std::back_inserter(types));
        } else if (node != nullptr && node->role == NodeRole::Argument) {
            types.push_back(valueOr(node->attrs["T"].type(), DType::Unknown));
        } else if (node != nullptr && node->role == NodeRole::Operation && !appendDeclared(id)) {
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
    return is(consumer, OpKind::Merge) && is(producer, OpKind::NextIteration);
}

void GraphIndex::sortNodes()
{
    std::vector<int> pending(idLimit());
    std::vector<NodeId> exits;
    m_order.reserve(m_ids.size());
    const auto release = [&](NodeId id) { (is(id, OpKind::Exit) ? exits : m_order).push_back(id); };
    for (const NodeId id : m_ids) {
        const std::span<const Port> ports = inputs(id);
        const bool closesLoop = std::ranges::any_of(ports, [&](Port port) { return isBackEdge(port.node, id); });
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
    return m_names.find(name, m_graph.nodes);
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
    return id != kNoNode && slot >= 0 && slot < std::ssize(inputs(id)) ? inputs(id)[slot] : Port();
}

NodeId GraphIndex::source(NodeId id, int slot) const
{
    return skipIdentities(*this, input(id, slot)).node;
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

Port skipIdentities(const GraphIndex& index, Port port)
{
    constexpr int kLongestDetour = 64;
    for (int step = 0; step < kLongestDetour && index.op(port.node) == "Identity"; ++step)
        port = index.input(port.node, 0);
    return port;
}

std::string tensorName(const GraphIndex& index, Port port)
{
    return toString(Input{index[port.node].name, port.index});
}

} // namespace gm
