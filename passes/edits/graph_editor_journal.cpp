// How GraphEditor makes a change, and takes it back.

#include "edits/graph_editor.h"

#include "base/containers.h"
#include "base/stop.h"

namespace gm {
namespace {

/// Past the end it appends, and nothing takes the last one away. Returns what undoes that.
std::optional<Input> exchangeInput(Node& node, int position, std::optional<Input> input)
{
    if (position == std::ssize(node.inputs)) {
        node.inputs.push_back(*std::move(input));
        return std::nullopt;
    }
    std::optional<Input> old = std::move(node.inputs[position]);
    if (input)
        node.inputs[position] = *std::move(input);
    else
        node.inputs.pop_back();
    return old;
}

} // namespace

std::shared_ptr<const Node> GraphEditor::swapIn(NodeId id, std::shared_ptr<const Node> node)
{
    std::shared_ptr<const Node> before = m_nodes.share(id);
    if (node && node->isAddressable() && (!before || before->name != node->name))
        m_laterOwners[node->name].push_back(id);
    m_nodes.put(id, std::move(node));
    m_edges.noteNode(id, before.get());
    m_unshared.erase(id);
    return before;
}

Node& GraphEditor::unshared(NodeId id)
{
    Node*& node = m_unshared[id];
    if (node == nullptr) {
        const auto copy = std::make_shared<Node>(m_nodes[id]);
        copy->isEdited = true;
        node = copy.get();
        m_discarded.push_back(m_nodes.share(id));
        m_nodes.put(id, copy);
        m_copied.insert(id);
    }
    return *node;
}

void GraphEditor::record(JournalEntry entry)
{
    m_journal.push_back(std::move(entry));
    m_editedGraphs.push_back(id());
    throwIfStopped();
}

std::optional<Input> GraphEditor::swapInput(NodeId id, int position, std::optional<Input> input)
{
    Node& node = unshared(id);
    std::optional<Input> old = exchangeInput(node, position, std::move(input));
    if (position < std::ssize(node.inputs))
        m_edges.noteInput(id, position);
    return old;
}

void GraphEditor::put(NodeId id, std::shared_ptr<const Node> node)
{
    record({id, swapIn(id, std::move(node))});
}

void GraphEditor::putInput(NodeId id, int position, std::optional<Input> input)
{
    const Node& present = (*this)[id];
    if (position < std::ssize(present.inputs) && present.inputs[position] == input)
        return;
    if (present.inputs.size() < kWideNode) {
        auto node = std::make_shared<Node>(present);
        exchangeInput(*node, position, std::move(input));
        node->isEdited = true;
        return put(id, std::move(node));
    }
    record({id, nullptr, std::make_unique<InputEdit>(position, swapInput(id, position, std::move(input)))});
}

void GraphEditor::setItem(NodeId id, std::string_view list, int position, Attr value)
{
    const Attr& present = (*this)[id].attrs[list];
    if (present.items()[position] == value)
        return;
    if (present.items().size() < kWideNode) {
        Attr changed = present;
        changed.exchangeItem(position, std::move(value));
        return setAttr(id, list, std::move(changed));
    }
    ItemEdit edit{std::string(list), position, unshared(id).attrs.exchangeItem(list, position, std::move(value))};
    record({.id = id, .item = std::make_unique<ItemEdit>(std::move(edit))});
}

void GraphEditor::undoLast()
{
    JournalEntry& entry = m_journal.back();
    if (entry.input)
        swapInput(entry.id, entry.input->position, std::move(entry.input->before));
    else if (entry.item)
        unshared(entry.id).attrs.exchangeItem(entry.item->list, entry.item->position, std::move(entry.item->before));
    else
        m_discarded.push_back(swapIn(entry.id, std::move(entry.before)));
    m_journal.pop_back();
}

void GraphEditor::dismantle()
{
    clearUnlessStopped(m_journal);
    clearUnlessStopped(m_laterOwners);
    m_edges.dismantle();
}

std::vector<NodeId> GraphEditor::editedNodes() const
{
    std::vector<bool> isEdited(m_nodes.idLimit());
    for (const NodeId id : m_copied)
        isEdited[id] = true;
    for (const JournalEntry& entry : m_journal)
        isEdited[entry.id] = true;
    return filtered(std::views::iota(0, m_nodes.idLimit()), [&](NodeId id) -> bool { return isEdited[id]; });
}

void GraphEditor::completeProvenance()
{
    const auto lacksSource = [&](NodeId id) { return has(id) && isNew(id) && !m_nodes[id].provenance; };
    const auto inherit = [&](NodeId id, NodeId neighbour) {
        if (!lacksSource(id) || neighbour == kNoNode || lacksSource(neighbour))
            return;
        auto node = std::make_shared<Node>(m_nodes[id]);
        node->provenance = asSource(neighbour);
        put(id, std::move(node));
    };
    // A node is mostly added after its inputs, so in these orders a chain of new nodes hands its source along.
    const std::vector<NodeId> added =
        filtered(std::views::iota(m_base.index.idLimit(), m_nodes.idLimit()), lacksSource);
    for (const NodeId id : std::views::reverse(added))
        std::ranges::for_each(uses(id), [&](const Use& use) { inherit(id, use.node); });
    for (const NodeId id : added)
        std::ranges::for_each(m_nodes[id].inputs, [&](const Input& input) { inherit(id, find(input.node)); });
}

EarlierNode GraphEditor::partBefore(NodeId id, std::span<const InputEdit* const> edits) const
{
    const Node& present = m_nodes[id];
    Node part{.name = present.name, .op = present.op, .attrs = present.attrs, .role = present.role};
    std::vector<Input> gained;
    std::set<int> seen;
    for (const InputEdit* edit : edits) {
        if (!seen.insert(edit->position).second)
            continue;
        if (edit->before)
            part.inputs.push_back(*edit->before);
        if (edit->position < std::ssize(present.inputs))
            gained.push_back(present.inputs[edit->position]);
    }
    return {std::make_shared<const Node>(std::move(part)), std::move(gained)};
}

std::map<NodeId, EarlierNode> GraphEditor::nodesAt(std::size_t mark) const
{
    std::map<NodeId, EarlierNode> nodes;
    std::map<NodeId, std::vector<const InputEdit*>> inputEdits;
    for (const JournalEntry& entry : std::span(m_journal).subspan(std::min(mark, m_journal.size()))) {
        if (!entry.input && !entry.item)
            nodes.try_emplace(entry.id, EarlierNode{entry.before});
        else if (entry.input && !nodes.contains(entry.id))
            inputEdits[entry.id].push_back(entry.input.get());
        else if (!nodes.contains(entry.id))
            inputEdits.try_emplace(entry.id);
    }
    for (const auto& [id, edits] : inputEdits) {
        if (!nodes.contains(id)) {
            nodes[id] = partBefore(id, edits);
            continue;
        }
        auto whole = std::make_shared<Node>(*nodes[id].node);
        for (const InputEdit* edit : std::views::reverse(edits))
            exchangeInput(*whole, edit->position, edit->before);
        nodes[id].node = std::move(whole);
    }
    return nodes;
}

} // namespace gm
