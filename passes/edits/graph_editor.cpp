#include "edits/graph_editor.h"

#include "model/layer.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {

GraphEditor::GraphEditor(const GraphAnalysis& base, const OpLookup& ops)
    : m_base(base), m_ops(ops), m_nodes(base.index.graph().nodes)
{
    if (base.index.graph().signature)
        numberOutputs();
}

const Node& GraphEditor::operator[](NodeId id) const
{
    if (!has(id))
        throw EditError("the node does not exist, or has been removed");
    return m_nodes[id];
}

NodeId GraphEditor::find(std::string_view name) const
{
    const auto bearsName = [&](NodeId id) { return has(id) && m_nodes[id].name == name; };
    if (const NodeId original = m_base.index.find(name); bearsName(original))
        return original;
    const auto later = m_laterOwners.find(std::string(name));
    if (later == m_laterOwners.end())
        return kNoNode;
    const auto found = std::ranges::find_if(later->second, bearsName);
    return found == later->second.end() ? kNoNode : *found;
}

const OpSignature* GraphEditor::signature(NodeId id) const
{
    const Node& node = (*this)[id];
    return node.role == NodeRole::Operation ? m_ops.findSignature(node.op) : nullptr;
}

const Attr& GraphEditor::attr(NodeId id, std::string_view name) const
{
    const OpSignature* op = signature(id);
    return op != nullptr ? op->valueOf((*this)[id], name) : (*this)[id].attrs[name];
}

std::vector<DType> GraphEditor::outputTypes(NodeId id) const
{
    std::vector<DType> types;
    const Node& node = (*this)[id];
    if (m_ops.isIr())
        return layer::outputTypes(node);
    if (const DType* type = node.attrs["T"].type(); node.role == NodeRole::Argument)
        types.push_back(type != nullptr ? *type : DType::Unknown);
    else if (const OpSignature* op = signature(id))
        op->appendTypes(op->outputs, node, types);
    return types;
}

DType GraphEditor::typeOf(Port port) const
{
    const std::vector<DType> types = has(port.node) ? outputTypes(port.node) : std::vector<DType>();
    return port.index >= 0 && port.index < std::ssize(types) ? types[port.index] : DType::Unknown;
}

DType GraphEditor::expectedType(NodeId id, int slot) const
{
    const Node& node = (*this)[id];
    std::vector<DType> types;
    if (const DType* type = node.attrs["T"].type(); node.role == NodeRole::Result && type != nullptr)
        types.push_back(*type);
    else if (const OpSignature* op = signature(id))
        op->appendTypes(op->inputs, node, types);
    return slot >= 0 && slot < std::ssize(types) ? types[slot] : DType::Unknown;
}

std::vector<Port> GraphEditor::inputs(NodeId id) const
{
    std::vector<Port> ports;
    for (const Input& input : (*this)[id].inputs) {
        if (!input.isControl())
            ports.push_back({find(input.node), input.port});
    }
    return ports;
}

Port GraphEditor::input(NodeId id, int slot) const
{
    for (const Input& input : (*this)[id].inputs) {
        if (!input.isControl() && slot-- == 0)
            return {find(input.node), input.port};
    }
    return {};
}

std::vector<NodeId> GraphEditor::controls(NodeId id) const
{
    std::vector<NodeId> sources;
    for (const Input& input : (*this)[id].inputs) {
        if (const NodeId source = input.isControl() ? find(input.node) : kNoNode; source != kNoNode)
            sources.push_back(source);
    }
    return sources;
}

std::vector<Use> GraphEditor::uses(NodeId id) const
{
    const std::string& name = (*this)[id].name;
    if (find(name) != id)
        return {};
    std::vector<NodeId> candidates;
    if (const NodeId original = m_base.index.find(name); original != kNoNode) {
        for (const Use& use : m_base.index.uses(original))
            candidates.push_back(use.node);
    }
    if (const auto later = m_laterConsumers.find(name); later != m_laterConsumers.end())
        candidates.insert(candidates.end(), later->second.begin(), later->second.end());
    std::ranges::sort(candidates);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());

    std::vector<Use> found;
    for (const NodeId consumer : candidates) {
        int slot = 0;
        for (const Input& input : has(consumer) ? std::span(m_nodes[consumer].inputs) : std::span<const Input>()) {
            if (input.node == name)
                found.push_back({consumer, input.isControl() ? kControlPort : slot, input.port});
            slot += input.isControl() ? 0 : 1;
        }
    }
    return found;
}

std::vector<Use> GraphEditor::uses(Port port) const
{
    std::vector<Use> found = uses(port.node);
    std::erase_if(found, [&](const Use& use) { return use.port != port.index; });
    return found;
}

void GraphEditor::put(NodeId id, std::shared_ptr<const Node> node)
{
    const Node* before = m_nodes.find(id);
    if (node && node->isAddressable() && (before == nullptr || before->name != node->name))
        m_laterOwners[node->name].push_back(id);
    for (std::size_t at = 0; node && at < node->inputs.size(); ++at) {
        const std::string& source = node->inputs[at].node;
        if (before == nullptr || at >= before->inputs.size() || before->inputs[at].node != source)
            m_laterConsumers[source].push_back(id);
    }
    m_journal.emplace_back(id, m_nodes.share(id));
    m_nodes.put(id, std::move(node));
}

template <typename Edit>
void GraphEditor::edit(NodeId id, const Edit& change)
{
    Node node = (*this)[id];
    change(node);
    if (node == m_nodes[id])
        return;
    node.isEdited = true;
    put(id, std::make_shared<const Node>(std::move(node)));
}

void GraphEditor::rollBack(std::size_t mark)
{
    for (; m_journal.size() > mark; m_journal.pop_back()) {
        m_discarded.push_back(m_nodes.share(m_journal.back().first));
        m_nodes.put(m_journal.back().first, m_journal.back().second);
    }
}

std::vector<NodeId> GraphEditor::editedNodes() const
{
    std::vector<NodeId> nodes;
    nodes.reserve(m_journal.size());
    for (const auto& [id, before] : m_journal)
        nodes.push_back(id);
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    return nodes;
}

std::map<NodeId, const Node*> GraphEditor::nodesAt(std::size_t mark) const
{
    std::map<NodeId, const Node*> nodes;
    for (const auto& [id, before] : std::span(m_journal).subspan(std::min(mark, m_journal.size())))
        nodes.emplace(id, before.get());
    return nodes;
}

Input GraphEditor::inputFor(Port source) const
{
    if (!(*this)[source.node].isAddressable() || source.index < 0)
        throw EditError((*this)[source.node].name + " has no such output");
    return {(*this)[source.node].name, source.index};
}

std::string GraphEditor::freeName(std::string_view wanted)
{
    std::string name(wanted);
    while (find(name) != kNoNode)
        name = fmt::format("{}_{}", wanted, ++m_lastSuffix[std::string(wanted)]);
    return name;
}

NodeId GraphEditor::add(std::string_view name, std::string op, std::span<const Port> inputs, Attributes attrs)
{
    Node node{.name = freeName(name), .op = std::move(op), .attrs = std::move(attrs)};
    for (const Port& source : inputs)
        node.inputs.push_back(inputFor(source));
    const NodeId id = m_nodes.add({});
    m_nodes.put(id, nullptr);
    put(id, std::make_shared<const Node>(std::move(node)));
    return id;
}

NodeId GraphEditor::addConstant(std::string_view name, Tensor value)
{
    const DType type = value.dtype;
    return add(name, "Const", {}, {{"dtype", Attr::ofType(type)}, {"value", Attr::ofTensor(std::move(value))}});
}

void GraphEditor::remove(NodeId id)
{
    const NodeRole role = (*this)[id].role;
    if (role == NodeRole::Argument || role == NodeRole::Result)
        throw EditError("a function keeps its arguments and results");
    put(id, nullptr);
}

void GraphEditor::rename(NodeId id, const std::string& name)
{
    const std::string old = (*this)[id].name;
    if (name == old)
        return;
    if (name.empty() || find(name) != kNoNode)
        throw EditError(name.empty() ? "a node needs a name" : "the name " + name + " is taken");
    const std::vector<Use> consumers = uses(id);
    edit(id, [&](Node& node) { node.name = name; });
    for (const Use& use : consumers) {
        edit(use.node, [&](Node& node) {
            for (Input& input : node.inputs)
                input.node = input.node == old ? name : input.node;
        });
    }
}

void GraphEditor::become(NodeId id, const std::string& op, std::span<const Port> inputs, const Attributes& attrs)
{
    // An attribute that only the target's op lacks stays, and becomes a finding: dropping it would change results.
    const auto declarationOf = [&](const std::string& name) -> const AttrSignature* {
        for (const OpSignature* known : {m_ops.findSignature(op), m_ops.isIr() ? nullptr : findNewestSignature(op)}) {
            if (const AttrSignature* declared = known != nullptr ? known->findAttr(name) : nullptr)
                return declared;
        }
        return nullptr;
    };
    Attributes had = (*this)[id].attrs;
    const OpSignature* oldOp = signature(id);
    for (const AttrSignature& old : oldOp != nullptr ? std::span(oldOp->attrs) : std::span<const AttrSignature>()) {
        if (had.find(old.name) == nullptr && old.defaultValue.isSet())
            had.set(old.name, old.defaultValue);
    }
    Attributes kept;
    for (const Attribute& attribute : had) {
        const AttrSignature* declared = declarationOf(attribute.name);
        // An older runtime may not know an attribute that holds its default.
        const bool describesLayer = m_ops.isIr() && isOneOf(attribute.name, {layer::kId, layer::kVersion});
        if (attribute.name == kColocation || describesLayer ||
            (declared != nullptr && !(declared->defaultValue == attribute.value)))
            kept.set(attribute);
    }
    for (const Attribute& attribute : attrs)
        kept.set(attribute);
    setOp(id, op);
    edit(id, [&](Node& node) { node.attrs = kept; });
    setInputs(id, inputs);
}

void GraphEditor::setOp(NodeId id, std::string op)
{
    if ((*this)[id].role != NodeRole::Operation)
        throw EditError("a function keeps its arguments and results");
    edit(id, [&](Node& node) { node.op = std::move(op); });
}

void GraphEditor::setAttr(NodeId id, std::string_view name, Attr value)
{
    edit(id, [&](Node& node) { node.attrs.set(name, std::move(value)); });
}

void GraphEditor::removeAttr(NodeId id, std::string_view name)
{
    if ((*this)[id].attrs.find(name) != nullptr)
        edit(id, [&](Node& node) { node.attrs.remove(name); });
}

void GraphEditor::setDevice(NodeId id, std::string device)
{
    edit(id, [&](Node& node) { node.device = std::move(device); });
}

void GraphEditor::setInput(NodeId id, int slot, Port source)
{
    edit(id, [&](Node& node) {
        int rest = slot;
        const auto found =
            std::ranges::find_if(node.inputs, [&](const Input& input) { return !input.isControl() && rest-- == 0; });
        if (found == node.inputs.end())
            throw EditError(fmt::format("{} has no input {}", node.name, slot));
        *found = inputFor(source);
    });
}

void GraphEditor::setInputs(NodeId id, std::span<const Port> sources)
{
    std::vector<Input> inputs;
    for (const Port& source : sources)
        inputs.push_back(inputFor(source));
    std::ranges::copy_if((*this)[id].inputs, std::back_inserter(inputs), &Input::isControl);
    edit(id, [&](Node& node) { node.inputs = std::move(inputs); });
}

void GraphEditor::setInputsByName(NodeId id, std::vector<Input> inputs)
{
    edit(id, [&](Node& node) { node.inputs = std::move(inputs); });
}

void GraphEditor::addControl(NodeId id, NodeId source)
{
    const Input control{(*this)[source].name, kControlPort};
    if (id != source && std::ranges::count((*this)[id].inputs, control) == 0)
        edit(id, [&](Node& node) { node.inputs.push_back(control); });
}

void GraphEditor::removeControl(NodeId id, NodeId source)
{
    edit(id, [&](Node& node) { std::erase(node.inputs, Input{(*this)[source].name, kControlPort}); });
}

void GraphEditor::addAnchor(NodeId id, Port source)
{
    if (!opensBranch((*this)[source.node].op))
        return addControl(id, source.node);
    for (const Use& use : uses(source)) {
        if (use.node != id && (*this)[use.node].op == "Identity" && (*this)[use.node].inputs.size() == 1)
            return addControl(id, use.node);
    }
    addControl(id, add((*this)[source.node].name + "/Identity", "Identity", std::span(&source, 1),
                       {{"T", Attr::ofType(baseType(typeOf(source)))}}));
}

void GraphEditor::addAnchorsUnlessTaken(NodeId id, std::span<const Port> sources)
{
    for (const Port& source : sources) {
        if (source.exists() && std::ranges::count(inputs(id), source) == 0)
            addAnchor(id, source);
    }
}

void GraphEditor::redirect(Port from, Port to)
{
    for (const Use& use : uses(from)) {
        if (use.node != to.node)
            setInput(use.node, use.slot, to);
    }
}

} // namespace gm
