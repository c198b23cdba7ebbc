#include "openvino/ir_source.h"

#include "base/containers.h"
#include "base/text.h"
#include "model/layer.h"
#include "openvino/xml_edits.h"

#include <unordered_map>

namespace gm {
namespace {

using Lines = std::vector<std::string>;
using Fields = std::vector<std::pair<std::string, std::string>>;

std::string startTag(std::string_view name, const Fields& fields, bool closesItself)
{
    std::string tag = fmt::format("<{}", name);
    for (const auto& [key, value] : fields)
        tag += fmt::format(" {}=\"{}\"", key, escapeXml(value));
    return tag + (closesItself ? "/>" : ">");
}

Lines wrapped(const std::string& name, const Fields& fields, const Lines& content)
{
    Lines lines{startTag(name, fields, content.empty())};
    for (const std::string& line : content)
        lines.push_back("\t" + line);
    if (!content.empty())
        lines.push_back("</" + name + ">");
    return lines;
}

std::string itemText(const Node& node, std::string_view list, int position)
{
    return layer::textOf(layer::itemOf(node, list, position));
}

/// The name that `rename` has given to the tensor of an output; empty if it keeps those that it has.
std::string tensorNameOf(const Node& node, const layer::Side& side, int port)
{
    const std::string* name = node.attrs[fmt::format("_tensor_name_{}", port)].string();
    // A comma stands between two names.
    return name != nullptr && side.ids == layer::kOutputs.ids ? join(split(*name, ','), "\\,") : "";
}

Lines dimLines(const Dims& dims, std::size_t first = 0)
{
    Lines lines;
    for (std::size_t axis = first; axis < dims.size(); ++axis)
        lines.push_back(fmt::format("<dim>{}</dim>", std::max(dims[axis], kUnknownDim)));
    return lines;
}

Lines portLines(const Node& node, const layer::Side& side, int first = 0)
{
    Lines lines;
    for (int port = first; port < layer::portCount(node, side); ++port) {
        Fields fields{{"id", itemText(node, side.ids, port)}};
        if (std::string precision = itemText(node, side.precisions, port); !precision.empty())
            fields.emplace_back("precision", std::move(precision));
        if (std::string name = tensorNameOf(node, side, port); !name.empty())
            fields.emplace_back("names", std::move(name));
        append(lines, wrapped("port", fields, dimLines(layer::declaredShape(node, side, port).dims())));
    }
    return lines;
}

Fields dataOf(const Node& node)
{
    Fields fields;
    for (const Attribute& attribute : node.attrs) {
        if (!attribute.name.starts_with('_') && attribute.value.tensor() == nullptr &&
            attribute.value.function() == nullptr)
            fields.emplace_back(attribute.name, layer::textOf(attribute.value));
    }
    return fields;
}

Fields headOf(const Node& node)
{
    Fields fields{{"id", layer::textOf(node.attrs[layer::kId])}, {"name", node.name}, {"type", node.op}};
    if (node.attrs.find(layer::kVersion) != nullptr)
        fields.emplace_back("version", layer::textOf(node.attrs[layer::kVersion]));
    return fields;
}

class Writer {
public:
    Writer(std::string_view text, const IrFile& file)
        : m_edits(text), m_weights(file.weights ? file.weights->bytes : Bytes())
    {
    }

    void writeNetwork(const Graph& graph, const IrSource::Network& source)
    {
        Lines added;
        for (NodeId id = 0; id < graph.nodes.idLimit(); ++id) {
            const Node* before = source.original->nodes.find(id);
            const Node* after = graph.nodes.find(id);
            if (before != nullptr && after == nullptr)
                m_edits.remove(source.layers[id]);
            else if (before != nullptr && after != before)
                changeLayer(source.layers[id], *before, withWeightsStored(*after, before));
            else if (before == nullptr && after != nullptr)
                append(added, newLayer(withWeightsStored(*after, nullptr)));
        }
        m_edits.addChildren(source.element.child("layers"), added);
        writeEdges(graph, source);
    }

    EncodedIr finish() { return {m_edits.apply(), std::move(m_weights)}; }

private:
    /// Constants may share bytes, so new values are appended and nothing is overwritten.
    Node withWeightsStored(Node node, const Node* before)
    {
        const Tensor* tensor = node.attrs["value"].tensor();
        const Tensor* old = before != nullptr ? before->attrs["value"].tensor() : nullptr;
        if (tensor == nullptr || (old != nullptr && old->data == tensor->data))
            return node;
        const std::size_t offset = m_weights.size();
        m_weights.append(denseData(*tensor).value_or(tensor->data));
        node.attrs.set("offset", Attr::ofString(std::to_string(offset)));
        node.attrs.set("size", Attr::ofString(std::to_string(m_weights.size() - offset)));
        return node;
    }

    static Lines newLayer(const Node& node)
    {
        Lines content = dataOf(node).empty() ? Lines() : wrapped("data", dataOf(node), {});
        for (const layer::Side& side : {layer::kInputs, layer::kOutputs}) {
            if (layer::portCount(node, side) > 0)
                append(content, wrapped(side.element, {}, portLines(node, side)));
        }
        return wrapped("layer", headOf(node), content);
    }

    void changeFields(pugi::xml_node element, const Fields& before, const Fields& after)
    {
        for (const auto& field : after) {
            if (std::ranges::count(before, field) == 0)
                m_edits.setAttribute(element, field.first, field.second);
        }
        for (const auto& [key, value] : before) {
            if (std::ranges::count(after, key, &Fields::value_type::first) == 0)
                m_edits.removeAttribute(element, key);
        }
    }

    /// Calls `change` for the first `kept` of the elements, and removes the others. Returns how many there were.
    int changeOrRemove(const auto& elements, std::int64_t kept, const auto& change)
    {
        int position = 0;
        for (const pugi::xml_node element : elements) {
            if (element.type() != pugi::node_element)
                continue;
            if (position < kept)
                change(element, position);
            else
                m_edits.remove(element);
            ++position;
        }
        return position;
    }

    void changePort(pugi::xml_node port, const Node& before, const Node& after, const layer::Side& side, int position)
    {
        for (const auto& [name, list] : {std::pair("id", side.ids), std::pair("precision", side.precisions)}) {
            if (itemText(after, list, position) != itemText(before, list, position))
                m_edits.setAttribute(port, name, itemText(after, list, position));
        }
        if (const std::string name = tensorNameOf(after, side, position); !name.empty())
            m_edits.setAttribute(port, "names", name);
        const Shape old = layer::declaredShape(before, side, position);
        const Dims dims = layer::declaredShape(after, side, position).dims();
        const int rank = changeOrRemove(port.children("dim"), std::ssize(dims), [&](pugi::xml_node dim, int axis) {
            if (dims[axis] != old.dim(axis))
                m_edits.setText(dim, std::to_string(dims[axis]));
        });
        m_edits.addChildren(port, dimLines(dims, rank), rank == 0);
    }

    void changeSide(pugi::xml_node element, const Node& before, const Node& after, const layer::Side& side)
    {
        const pugi::xml_node ports = element.child(side.element);
        const int count = layer::portCount(after, side);
        if (ports.empty() && count > 0)
            return m_edits.addChildren(element, wrapped(side.element, {}, portLines(after, side)));
        if (count == 0 && layer::portCount(before, side) > 0)
            return m_edits.remove(ports);
        const auto change = [&](pugi::xml_node port, int position) { changePort(port, before, after, side, position); };
        m_edits.addChildren(ports, portLines(after, side, changeOrRemove(ports.children("port"), count, change)));
    }

    void changeRecords(pugi::xml_node parent, const Node& before, const Node& after, std::string_view list)
    {
        const std::vector<layer::Record> old = layer::recordsOf(before, list);
        const std::vector<layer::Record> records = layer::recordsOf(after, list);
        const auto fieldsOf = [](const layer::Record& record) {
            return Fields(record.fields.begin(), record.fields.end());
        };
        std::size_t position =
            changeOrRemove(parent.children(), std::ssize(records), [&](pugi::xml_node element, int at) {
                changeFields(element, fieldsOf(old[at]), fieldsOf(records[at]));
            });
        Lines added;
        for (; !parent.empty() && position < records.size(); ++position)
            added.push_back(startTag(records[position].tag, fieldsOf(records[position]), true));
        m_edits.addChildren(parent, added);
    }

    void changeLayer(pugi::xml_node element, const Node& before, const Node& after)
    {
        changeFields(element, headOf(before), headOf(after));
        if (const std::string name = tensorNameOf(after, layer::kOutputs, 0);
            !name.empty() && !element.attribute("output_names").empty())
            m_edits.setAttribute(element, "output_names", name);
        if (!element.child("data").empty())
            changeFields(element.child("data"), dataOf(before), dataOf(after));
        else if (!dataOf(after).empty())
            m_edits.addChildren(element, wrapped("data", dataOf(after), {}), true);
        changeSide(element, before, after, layer::kInputs);
        changeSide(element, before, after, layer::kOutputs);
        changeRecords(element.child("back_edges"), before, after, layer::kBackEdges);
        for (const layer::Body& body : layer::kBodies) {
            changeRecords(element.child(body.portMapElement), before, after, body.portMap);
            if (before.attrs.find(body.name) != nullptr && after.attrs.find(body.name) == nullptr)
                m_edits.remove(element.child(body.name));
        }
    }

    void writeEdges(const Graph& graph, const IrSource::Network& source)
    {
        std::unordered_map<std::string_view, const Node*> byName;
        for (const NodeId id : graph.nodes.ids())
            byName[graph.nodes[id].name] = &graph.nodes[id];
        auto unused = source.edges;
        Lines added;
        for (const NodeId id : graph.nodes.ids()) {
            const Node& node = graph.nodes[id];
            for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
                const Input& input = node.inputs[slot];
                if (input.isControl() || !byName.contains(input.node))
                    continue;
                const Node& producer = *byName[input.node];
                const Fields fields{{"from-layer", layer::textOf(producer.attrs[layer::kId])},
                                    {"from-port", itemText(producer, layer::kOutputs.ids, input.port)},
                                    {"to-layer", layer::textOf(node.attrs[layer::kId])},
                                    {"to-port", itemText(node, layer::kInputs.ids, slot)}};
                if (const auto old = unused.extract({id, slot}))
                    changeFields(old.mapped(), {}, fields);
                else
                    added.push_back(startTag("edge", fields, true));
            }
        }
        for (const auto& [end, edge] : unused)
            m_edits.remove(edge);
        for (const auto& [owner, edge] : source.strayEdges) {
            if (graph.nodes.find(owner) == nullptr || graph.nodes[owner].attrs.find(layer::kStrayEdges) == nullptr)
                m_edits.remove(edge);
        }
        const pugi::xml_node edges = source.element.child("edges");
        m_edits.addChildren(edges.empty() ? source.element : edges,
                            edges.empty() && !added.empty() ? wrapped("edges", {}, added) : added);
    }

    XmlEdits m_edits;
    Rope m_weights;
};

} // namespace

Result<EncodedIr> encodeIr(const Snapshot& snapshot, const TextFile& xml, const IrFile& file)
{
    Writer writer(xml.text.view(), file);
    for (const GraphId id : snapshot.graphIds()) {
        if (snapshot.graphs[id]->isEdited)
            writer.writeNetwork(*snapshot.graphs[id], file.source->networks[id]);
    }
    EncodedIr encoded = writer.finish();
    if (!file.weights && encoded.weights.size() > 0)
        return fail("new constants need the model's .bin, which is missing");
    // An attribute's name is the one thing that a script can give and XML cannot escape.
    if (snapshot.isEdited() && !pugi::xml_document().load_buffer(encoded.xml.data(), encoded.xml.size(),
                                                                 pugi::parse_minimal, pugi::encoding_utf8))
        return fail("the edits do not make well-formed XML");
    return encodeText(encoded.xml, xml.encoding).map([&](std::string text) {
        return EncodedIr{std::move(text), std::move(encoded.weights)};
    });
}

} // namespace gm
