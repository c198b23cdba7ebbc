// The way between a graph as files hold it and as GraphEditor does.

#include "edits/graph_editor.h"

#include "base/stop.h"

#include <algorithm>

namespace gm {

void GraphEditor::numberOutputs()
{
    const GraphIndex& index = m_base.index;
    for (const NodeId id : index.ids()) {
        Node node = index[id];
        node.inputs.clear();
        for (const Input& input : index[id].inputs) {
            const NodeId producer = index.find(input.node);
            const bool isNamed =
                !input.outputName.empty() && producer != kNoNode && index.signature(producer) != nullptr;
            const std::optional<std::vector<Port>> ports = isNamed ? index.resolve(input) : std::nullopt;
            if (!ports) {
                node.inputs.push_back(input);
                continue;
            }
            for (const Port& port : *ports)
                node.inputs.push_back({input.node, port.index});
        }
        m_nodes.put(id, std::make_shared<const Node>(std::move(node)));
    }
}

void GraphEditor::nameOutputs(Node& node) const
{
    for (Input& input : node.inputs) {
        const NodeId producer = input.isControl() || !input.outputName.empty() ? kNoNode : find(input.node);
        const OpSignature* op = producer != kNoNode ? signature(producer) : nullptr;
        int port = input.port;
        for (std::size_t nth = 0; op != nullptr && nth < op->outputs.size(); ++nth) {
            const int length = op->lengthOf(op->outputs[nth], m_nodes[producer]).value_or(1);
            if (port < length) {
                input = {input.node, port, op->outputs[nth].name};
                break;
            }
            port -= length;
        }
    }
}

/// Colocation follows a node that was renamed, and goes with one that was removed.
void GraphEditor::followRenames(Node& node) const
{
    std::vector<Attr> entries;
    for (const Attr& item : node.attrs[kColocation].items()) {
        const std::optional<std::string_view> name = colocatedName(item);
        const NodeId original = name && find(*name) == kNoNode ? m_base.index.find(*name) : kNoNode;
        if (original == kNoNode)
            entries.push_back(item);
        else if (has(original))
            entries.push_back(Attr::ofString(std::string(kColocationPrefix) + m_nodes[original].name));
    }
    if (std::ranges::equal(entries, node.attrs[kColocation].items()))
        return;
    if (entries.empty())
        node.attrs.remove(kColocation);
    else
        node.attrs.set(kColocation, Attr::ofList(std::move(entries)));
}

std::shared_ptr<const Graph> GraphEditor::commit() const
{
    if (m_journal.empty())
        return nullptr;
    const Graph& original = m_base.index.graph();
    auto graph = std::make_shared<Graph>(original);
    graph->nodes = m_nodes;
    m_unshared.clear();
    graph->isEdited = true;
    bool hasChanged = false;
    std::vector<NodeId> candidates;
    std::ranges::set_union(editedNodes(), original.signature ? m_base.index.ids() : m_base.index.annotated(),
                           std::back_inserter(candidates));
    for (const NodeId id : candidates) {
        throwIfStopped();
        const Node* was = original.nodes.find(id);
        if (has(id) && (original.signature || m_nodes[id].attrs.find(kColocation) != nullptr)) {
            Node node = m_nodes[id];
            followRenames(node);
            if (original.signature)
                nameOutputs(node);
            node.isEdited = true;
            graph->nodes.put(id, std::make_shared<const Node>(std::move(node)));
        }
        const Node* is = graph->nodes.find(id);
        if (was == is)
            continue;
        // A node that ends as it began keeps its bytes.
        if (was != nullptr && is != nullptr && *was == *is)
            graph->nodes.put(id, original.nodes.share(id));
        else
            hasChanged = true;
    }
    return hasChanged ? graph : nullptr;
}

} // namespace gm
