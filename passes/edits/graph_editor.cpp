#include "edits/graph_editor.h"

#include "base/containers.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

Attributes attributesOfConstant(Tensor value)
{
    const DType type = value.dtype;
    return {{"dtype", Attr::ofType(type)}, {"value", Attr::ofTensor(std::move(value))}};
}

} // namespace

GraphEditor::GraphEditor(const GraphAnalysis& base, const OpLookup& ops, std::vector<GraphId>& editedGraphs)
    : m_base(base), m_ops(ops), m_nodes(base.index.graph().nodes), m_editedGraphs(editedGraphs),
      m_edges(base.index, m_nodes)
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

std::vector<NodeId> GraphEditor::withOp(const std::function<bool(std::string_view)>& test) const
{
    if (m_journal.empty())
        return m_base.index.withOp(test);
    return filtered(ids(), [&](NodeId id) { return test(m_nodes[id].op); });
}

NodeId GraphEditor::find(std::string_view name) const
{
    const auto bearsName = [&](NodeId id) { return has(id) && m_nodes[id].name == name; };
    if (const NodeId original = m_base.index.find(name); bearsName(original))
        return original;
    const std::vector<NodeId>* later = findIn(m_laterOwners, std::string(name));
    return later != nullptr ? valueOr(findIf(*later, bearsName), kNoNode) : kNoNode;
}

const OpSignature* GraphEditor::signature(NodeId id) const
{
    if (isUnchanged(id))
        return m_base.index.signature(id);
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
    if (isUnchanged(id) && m_base.index.hasKnownOutputs(id))
        return {m_base.index.outputTypes(id).begin(), m_base.index.outputTypes(id).end()};
    std::vector<DType> types;
    const Node& node = (*this)[id];
    if (m_ops.dialect().declaresPorts)
        return layer::outputTypes(node);
    if (node.role == NodeRole::Argument)
        types.push_back(valueOr(node.attrs["T"].type()));
    else if (const OpSignature* op = signature(id))
        op->appendTypes(op->outputs, node, types);
    return types;
}

DType GraphEditor::typeOf(Port port) const
{
    const auto itemOf = [&](std::span<const DType> types) {
        return port.index >= 0 && port.index < std::ssize(types) ? types[port.index] : DType::Unknown;
    };
    if (!has(port.node))
        return DType::Unknown;
    if (m_ops.dialect().declaresPorts)
        return layer::declaredType(m_nodes[port.node], layer::kOutputs, port.index);
    if (isUnchanged(port.node) && m_base.index.hasKnownOutputs(port.node))
        return itemOf(m_base.index.outputTypes(port.node));
    const OpSignature* op = signature(port.node);
    return op != nullptr ? op->typeAt(op->outputs, m_nodes[port.node], port.index) : itemOf(outputTypes(port.node));
}

DType GraphEditor::expectedType(NodeId id, int slot) const
{
    const Node& node = (*this)[id];
    if (const DType* type = node.attrs["T"].type(); node.role == NodeRole::Result && type != nullptr)
        return slot == 0 ? *type : DType::Unknown;
    const OpSignature* op = signature(id);
    return op != nullptr ? op->typeAt(op->inputs, node, slot) : DType::Unknown;
}

std::vector<Port> GraphEditor::inputs(NodeId id) const
{
    if (isUnchanged(id) &&
        std::ranges::all_of(m_base.index.inputs(id), [&](Port port) { return isUnchanged(port.node); }))
        return {m_base.index.inputs(id).begin(), m_base.index.inputs(id).end()};
    std::vector<Port> ports;
    for (const Input& input : (*this)[id].inputs) {
        if (!input.isControl())
            ports.push_back({find(input.node), input.port});
    }
    return ports;
}

int GraphEditor::positionOfSlot(NodeId id, int slot) const
{
    const std::vector<Input>& inputs = (*this)[id].inputs;
    if (const std::optional<int> count = m_edges.orderedDataCount(id))
        return slot >= 0 && slot < *count ? slot : -1;
    const auto found = std::ranges::find_if(inputs, [&](const Input& one) { return !one.isControl() && slot-- == 0; });
    return found == inputs.end() ? -1 : static_cast<int>(found - inputs.begin());
}

int GraphEditor::positionOfControl(NodeId id, NodeId source) const
{
    const std::vector<InputPlace> places = m_edges.placesOf((*this)[source].name, {kControlPort, id}, kControlPort, 1);
    return !places.empty() && places.front().consumer == id ? places.front().position : -1;
}

Port GraphEditor::input(NodeId id, int slot) const
{
    if (const Port known = isUnchanged(id) ? m_base.index.input(id, slot) : Port(); isUnchanged(known.node))
        return known;
    const int position = positionOfSlot(id, slot);
    return position < 0 ? Port() : Port{find(m_nodes[id].inputs[position].node), m_nodes[id].inputs[position].port};
}

int GraphEditor::inputCount(NodeId id) const
{
    const std::vector<Input>& inputs = (*this)[id].inputs;
    const std::optional<int> count = m_edges.orderedDataCount(id);
    return count ? *count : static_cast<int>(std::ranges::count(inputs, false, &Input::isControl));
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

std::vector<Use> GraphEditor::usesAt(NodeId id, InputPlace first, int lastPort) const
{
    if (m_journal.empty() && isUnchanged(id) && m_base.index.uses(id).size() < kWideNode)
        return filtered(m_base.index.uses(id),
                        [&](const Use& use) { return use.port >= first.port && use.port <= lastPort; });
    const std::string& name = (*this)[id].name;
    if (find(name) != id)
        return {};
    std::vector<InputPlace> places = m_edges.placesOf(name, first, lastPort);
    std::ranges::sort(places, {}, [](const InputPlace& place) { return std::pair(place.consumer, place.position); });
    std::vector<Use> found;
    for (const auto& [port, consumer, position] : places) {
        const std::span<const Input> ahead = std::span(m_nodes[consumer].inputs).first(position);
        if (port == kControlPort)
            found.push_back({consumer, kControlPort, port});
        else if (m_edges.orderedDataCount(consumer))
            found.push_back({consumer, position, port});
        else
            found.push_back({consumer, static_cast<int>(std::ranges::count(ahead, false, &Input::isControl)), port});
    }
    return found;
}

bool GraphEditor::isUsed(NodeId id) const
{
    const std::string& name = (*this)[id].name;
    return find(name) == id && !m_edges.placesOf(name, {INT32_MIN}, INT32_MAX, 1).empty();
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

Input GraphEditor::inputFor(Port source) const
{
    if (!(*this)[source.node].isAddressable() || source.index < 0)
        throw EditError((*this)[source.node].name + " has no such output");
    return {(*this)[source.node].name, source.index};
}

std::vector<Input> GraphEditor::inputsFor(std::span<const Port> sources, const Node& waiting) const
{
    std::vector<Input> inputs = mapped(sources, [&](Port source) { return inputFor(source); });
    std::ranges::copy_if(waiting.inputs, std::back_inserter(inputs), &Input::isControl);
    return inputs;
}

std::string GraphEditor::freeName(std::string_view wanted)
{
    std::string name(wanted);
    while (find(name) != kNoNode)
        name = fmt::format("{}_{}", wanted, ++m_lastSuffix[std::string(wanted)]);
    return name;
}

NodeId GraphEditor::add(std::string_view name, std::string op, std::span<const Port> inputs, Attributes attrs,
                        std::shared_ptr<const Provenance> provenance)
{
    Node node{freeName(name), std::move(op), inputsFor(inputs, {}), std::move(attrs)};
    node.provenance = std::move(provenance);
    const NodeId id = m_nodes.add({});
    m_nodes.put(id, nullptr);
    put(id, std::make_shared<const Node>(std::move(node)));
    return id;
}

NodeId GraphEditor::addConstant(std::string_view name, Tensor value, std::shared_ptr<const Provenance> provenance)
{
    return add(name, "Const", {}, attributesOfConstant(std::move(value)), std::move(provenance));
}

NodeId GraphEditor::addBeside(NodeId source, std::string_view suffix, std::string op, std::span<const Port> inputs,
                              Attributes attrs)
{
    return add(std::string((*this)[source].name).append(suffix), std::move(op), inputs, std::move(attrs),
               asSource(source));
}

std::shared_ptr<const Provenance> GraphEditor::asSource(NodeId id) const
{
    const Node& node = (*this)[id];
    return std::make_shared<const Provenance>(Provenance{m_base.index.graph().name, node.name, node.provenance});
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
    const std::vector<InputPlace> places = find(old) == id ? m_edges.placesOf(old) : std::vector<InputPlace>();
    edit(id, [&](Node& node) { node.name = name; });
    for (const InputPlace& place : places) {
        Input input = m_nodes[place.consumer].inputs[place.position];
        input.node = name;
        putInput(place.consumer, place.position, std::move(input));
    }
}

void GraphEditor::become(NodeId id, const std::string& op, std::span<const Port> inputs, const Attributes& attrs)
{
    // An attribute that only the target's op lacks stays, and becomes a finding: dropping it would change results.
    const auto declarationOf = [&](const std::string& name) -> const AttrSignature* {
        for (const OpSignature* known :
             {m_ops.findSignature(op), m_ops.dialect().declaresPorts ? nullptr : findNewestSignature(op)}) {
            if (const AttrSignature* declared = known != nullptr ? known->findAttr(name) : nullptr)
                return declared;
        }
        return nullptr;
    };
    const Node& was = (*this)[id];
    if (was.role != NodeRole::Operation)
        throw EditError("a function keeps its arguments and results");
    Node node{was.name, op, inputsFor(inputs, was), {}, was.device, was.role, was.source, true, was.provenance};
    const auto keep = [&](const Attribute& attribute) {
        const AttrSignature* declared = declarationOf(attribute.name);
        // An older runtime may not know an attribute that holds its default.
        const bool describesLayer =
            m_ops.dialect().declaresPorts && isOneOf(attribute.name, {layer::kId, layer::kVersion});
        if (attribute.name == kColocation || describesLayer ||
            (declared != nullptr && !(declared->defaultValue == attribute.value)))
            node.attrs.set(attribute);
    };
    std::ranges::for_each(was.attrs, keep);
    if (const OpSignature* oldOp = signature(id)) {
        for (const AttrSignature& old : oldOp->attrs) {
            if (old.defaultValue.isSet() && was.attrs.find(old.name) == nullptr)
                keep({old.name, old.defaultValue});
        }
    }
    for (const Attribute& attribute : attrs)
        node.attrs.set(attribute);
    if (node != was)
        put(id, std::make_shared<const Node>(std::move(node)));
}

void GraphEditor::becomeConstant(NodeId id, Tensor value)
{
    become(id, "Const", {}, attributesOfConstant(std::move(value)));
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
    const int position = positionOfSlot(id, slot);
    if (position < 0)
        throw EditError(fmt::format("{} has no input {}", m_nodes[id].name, slot));
    putInput(id, position, inputFor(source));
}

void GraphEditor::setInputs(NodeId id, std::span<const Port> sources)
{
    setInputsByName(id, inputsFor(sources, (*this)[id]));
}

void GraphEditor::setInputsByName(NodeId id, std::vector<Input> inputs)
{
    edit(id, [&](Node& node) { node.inputs = std::move(inputs); });
}

void GraphEditor::addControl(NodeId id, NodeId source)
{
    const Input control{(*this)[source].name, kControlPort};
    const std::vector<Input>& inputs = (*this)[id].inputs;
    const bool hasIt = inputs.size() < kWideNode ? contains(inputs, control) : positionOfControl(id, source) >= 0;
    if (id != source && !hasIt)
        putInput(id, static_cast<int>(inputs.size()), control);
}

void GraphEditor::addControls(NodeId id, const std::vector<NodeId>& sources)
{
    for (const NodeId source : sources)
        addControl(id, source);
}

std::vector<NodeId> GraphEditor::takeControls(NodeId id)
{
    std::vector<NodeId> sources = controls(id);
    for (const NodeId source : sources)
        removeControl(id, source);
    return sources;
}

void GraphEditor::removeControl(NodeId id, NodeId source)
{
    if ((*this)[id].inputs.size() < kWideNode || !m_edges.orderedDataCount(id))
        return edit(id, [&](Node& node) { std::erase(node.inputs, Input{(*this)[source].name, kControlPort}); });
    // The order of control inputs means nothing, so the last one fills the gap.
    for (int position = positionOfControl(id, source); position >= 0; position = positionOfControl(id, source)) {
        putInput(id, position, m_nodes[id].inputs.back());
        putInput(id, static_cast<int>(m_nodes[id].inputs.size()) - 1, std::nullopt);
    }
}

void GraphEditor::addAnchor(NodeId id, Port source)
{
    if (source.index == kControlPort || !opensBranch((*this)[source.node].op))
        return addControl(id, source.node);
    for (const Use& use : uses(source)) {
        if (use.node != id && (*this)[use.node].op == "Identity" && (*this)[use.node].inputs.size() == 1)
            return addControl(id, use.node);
    }
    addControl(id, addBeside(source.node, "/Identity", "Identity", std::span(&source, 1),
                             {{"T", Attr::ofType(baseType(typeOf(source)))}}));
}

void GraphEditor::addAnchorsUnlessTaken(NodeId id, std::span<const Port> sources)
{
    std::vector<Port> taken = inputs(id);
    std::ranges::sort(taken);
    for (const Port& source : sources) {
        if (source.exists() && !std::ranges::binary_search(taken, source))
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
