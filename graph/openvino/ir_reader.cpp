#include "openvino/ir_source.h"

#include "base/containers.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/layer.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace gm {
namespace {

/// Inference recurses into bodies.
constexpr int kDeepestBody = 32;

std::int64_t integerAt(pugi::xml_node element, const char* name)
{
    return parseInteger(trimmed(element.attribute(name).value())).value_or(-1);
}

Attr recordOf(pugi::xml_node element)
{
    std::string text = element.name();
    for (const pugi::xml_attribute attribute : element.attributes())
        text += fmt::format(" {}={}", attribute.name(), trimmed(attribute.value()));
    return Attr::ofString(std::move(text));
}

void readRecords(Node& node, std::string_view list, pugi::xml_node parent)
{
    std::vector<Attr> records;
    for (const pugi::xml_node child : parent.children()) {
        if (child.type() == pugi::node_element)
            records.push_back(recordOf(child));
    }
    if (!parent.empty())
        node.attrs.set(list, Attr::ofList(std::move(records)));
}

void readPorts(Node& node, pugi::xml_node element, const layer::Side& side, const char* layerPrecision)
{
    std::vector<Attr> ids;
    std::vector<Attr> shapes;
    std::vector<Attr> precisions;
    for (const pugi::xml_node port : element.child(side.element).children("port")) {
        Dims dims;
        for (const pugi::xml_node dim : port.children("dim")) {
            const std::string_view text = trimmed(dim.child_value());
            // What is no size at all is kept below -1, for a check to find.
            dims.push_back(text.find("..") != std::string_view::npos ? kUnknownDim
                                                                     : parseInteger(text).value_or(kUnknownDim - 1));
        }
        ids.push_back(Attr::ofInt(integerAt(port, "id")));
        shapes.push_back(Attr::ofShape(Shape(std::move(dims))));
        precisions.push_back(Attr::ofString(port.attribute("precision").as_string(layerPrecision)));
    }
    node.attrs.set(side.ids, Attr::ofList(std::move(ids)));
    node.attrs.set(side.dims, Attr::ofList(std::move(shapes)));
    node.attrs.set(side.precisions, Attr::ofList(std::move(precisions)));
}

/// Where a port with some id stands in its layer.
class PortPositions {
public:
    PortPositions(const std::vector<Node>& nodes, const layer::Side& side) : m_nodes(nodes), m_list(side.ids) {}

    /// -1 if there is none.
    int of(NodeId node, std::int64_t id)
    {
        constexpr std::size_t kMostSearched = 16;
        const std::span<const Attr> ids =
            node == kNoNode ? std::span<const Attr>() : m_nodes[node].attrs[m_list].items();
        if (ids.size() <= kMostSearched)
            return indexOf(ids, Attr::ofInt(id));
        const auto [entry, isNew] = m_ofWideLayers.try_emplace(node);
        for (int position = 0; isNew && position < std::ssize(ids); ++position)
            entry->second.emplace(*ids[position].integer(), position);
        return valueOr(findIn(entry->second, id), -1);
    }

private:
    const std::vector<Node>& m_nodes;
    std::string_view m_list;
    std::unordered_map<NodeId, std::unordered_map<std::int64_t, int>> m_ofWideLayers;
};

class Reader {
public:
    Reader(IrSource& source, Bytes weights) : m_source(source), m_weights(std::move(weights)) {}

    Result<Snapshot> read(pugi::xml_node net)
    {
        m_snapshot.versions.producer =
            static_cast<int>(std::clamp<std::int64_t>(integerAt(net, "version"), 0, INT32_MAX));
        m_snapshot.dialect = Dialect::OpenVino;
        m_netPrecision = net.attribute("precision").value();
        m_pending.push_back({net, "", 0});
        // Bodies are appended while the list is walked.
        for (std::size_t next = 0; next < m_pending.size(); ++next) { // NOLINT(modernize-loop-convert)
            if (m_pending[next].depth > kDeepestBody)
                return fail("nests bodies more than {} deep", kDeepestBody);
            if (std::ranges::distance(m_pending[next].element.child("layers").children("layer")) >
                static_cast<std::ptrdiff_t>(kMostNodes))
                return fail("is past a limit of GraphMedic: it has more than 2 million layers");
            readNetwork(Pending(m_pending[next]));
        }
        if (m_snapshot.main().nodes.count() == 0)
            return fail("is OpenVINO IR without layers: convert the model again");
        return std::move(m_snapshot);
    }

private:
    struct Pending {
        pugi::xml_node element;
        std::string name;
        int depth;
    };

    void readWeights(Node& node, pugi::xml_node data) const
    {
        Tensor tensor{.dtype = layer::parseElementType(data.attribute("element_type").value()),
                      .shape = layer::parseShapeText(data.attribute("shape").value()).value_or(Shape())};
        const Dim bits = multiplyDims(tensor.shape.elementCount(), layer::bitsPerElement(tensor.dtype));
        const std::int64_t offset = integerAt(data, "offset");
        const Dim end = addDims(offset, (bits / 8) + (bits % 8 != 0 ? 1 : 0));
        if (layer::bitsPerElement(tensor.dtype) == 0 || bits < 0 || end < 0 || end > std::ssize(m_weights.view()))
            return;
        tensor.data = m_weights.share(m_weights.view().substr(offset, end - offset));
        tensor.packedBits = layer::bitsPerElement(tensor.dtype) % 8;
        node.attrs.set("value", Attr::ofTensor(std::move(tensor)));
    }

    /// Inputs go by name, so each layer gets one of its own.
    static std::vector<Node> nameLayers(const std::vector<pugi::xml_node>& elements)
    {
        std::vector<Node> nodes(elements.size());
        std::unordered_set<std::string_view> names(elements.size());
        for (std::size_t at = 0; at < nodes.size(); ++at) {
            std::string& name = nodes[at].name = elements[at].attribute("name").value();
            while (name.empty() || !names.insert(name).second)
                name += fmt::format("#{}", names.size());
        }
        return nodes;
    }

    void readLayer(pugi::xml_node element, Node& node) const
    {
        constexpr std::size_t kAttributesOfEachLayer = 8;
        node.op = element.attribute("type").value();
        node.isEdited = false;
        node.attrs.reserve(kAttributesOfEachLayer + std::ranges::distance(element.child("data").attributes()));
        node.attrs.set(layer::kId, Attr::ofInt(integerAt(element, "id")));
        if (const char* name = element.attribute("name").value(); node.name != name)
            node.attrs.set(layer::kSharedName, Attr::ofString(name));
        if (!element.attribute("version").empty())
            node.attrs.set(layer::kVersion, Attr::ofString(element.attribute("version").value()));
        for (const pugi::xml_attribute attribute : element.child("data").attributes())
            node.attrs.set(attribute.name(), Attr::ofString(attribute.value()));
        readPorts(node, element, layer::kInputs, "");
        readPorts(node, element, layer::kOutputs, element.attribute("precision").as_string(m_netPrecision));
        node.inputs.resize(layer::portCount(node, layer::kInputs));
        if (node.op == "Const")
            readWeights(node, element.child("data"));
        readBlobs(node, element);
        readRecords(node, layer::kBackEdges, element.child("back_edges"));
        for (const layer::Body& body : layer::kBodies)
            readRecords(node, body.portMap, element.child(body.portMapElement));
    }

    void noteBodies(pugi::xml_node element, const Pending& network, Node& node)
    {
        for (const layer::Body& body : layer::kBodies) {
            if (element.child(body.name).empty())
                continue;
            std::string name = fmt::format("{} ({})", node.name, body.name);
            while (!m_bodyNames.insert(name).second)
                name += fmt::format("#{}", m_pending.size());
            node.attrs.set(body.name, Attr::ofFunction({name}));
            m_pending.push_back({element.child(body.name), name, network.depth + 1});
        }
    }

    static void readBlobs(Node& node, pugi::xml_node element)
    {
        readRecords(node, layer::kBlobs, element.child("blobs"));
        std::vector<Attr> loose;
        for (const char* name : {"weights", "biases"}) {
            if (!element.child(name).empty())
                loose.push_back(recordOf(element.child(name)));
        }
        if (!loose.empty())
            node.attrs.set(layer::kBlobs, Attr::ofList(std::move(loose)));
    }

    static void readEdges(std::vector<Node>& nodes, IrSource::Network& network)
    {
        // Of two layers with one id, the runtime takes the later.
        std::unordered_map<std::int64_t, NodeId> byId(nodes.size());
        for (NodeId id = 0; id < std::ssize(nodes); ++id)
            byId[*nodes[id].attrs[layer::kId].integer()] = id;
        const auto layerAt = [&](pugi::xml_node edge, const char* end) {
            return valueOr(findIn(byId, integerAt(edge, end)), kNoNode);
        };
        PortPositions outputs(nodes, layer::kOutputs);
        PortPositions inputs(nodes, layer::kInputs);
        std::map<NodeId, std::vector<Attr>> strays;
        for (const pugi::xml_node edge : network.element.child("edges").children("edge")) {
            const NodeId from = layerAt(edge, "from-layer");
            const NodeId to = layerAt(edge, "to-layer");
            const int output = outputs.of(from, integerAt(edge, "from-port"));
            const int input = inputs.of(to, integerAt(edge, "to-port"));
            if (output >= 0 && input >= 0 && network.edges.try_emplace({to, input}, edge).second) {
                nodes[to].inputs[input] = {nodes[from].name, output};
            } else if (const NodeId owner = to != kNoNode ? to : from; owner != kNoNode) {
                strays[owner].push_back(recordOf(edge));
                network.strayEdges.emplace(owner, edge);
            }
        }
        for (auto& [owner, records] : strays)
            nodes[owner].attrs.set(layer::kStrayEdges, Attr::ofList(std::move(records)));
    }

    void readNetwork(const Pending& pending)
    {
        IrSource::Network network{.element = pending.element};
        append(network.layers, pending.element.child("layers").children("layer"));
        std::vector<Node> nodes = nameLayers(network.layers);
        forEachInBatches(nodes.size(), [&](std::size_t at) { readLayer(network.layers[at], nodes[at]); });
        for (std::size_t at = 0; at < nodes.size(); ++at)
            noteBodies(network.layers[at], pending, nodes[at]);
        readEdges(nodes, network);
        auto graph =
            std::make_shared<Graph>(Graph{.name = pending.name, .isEdited = false, .isBody = pending.depth > 0});
        for (Node& node : nodes)
            graph->nodes.add(std::move(node));
        network.original = graph;
        m_snapshot.graphs.push_back(std::move(graph));
        m_source.networks.push_back(std::move(network));
    }

    IrSource& m_source;
    Bytes m_weights;
    Snapshot m_snapshot;
    const char* m_netPrecision = "";
    std::vector<Pending> m_pending;
    std::set<std::string> m_bodyNames;
};

} // namespace

Result<Snapshot> decodeIr(const TextFile& xml, IrFile& file)
{
    const std::string_view text = xml.text.view();
    auto source = std::make_shared<IrSource>();
    const pugi::xml_parse_result parsed =
        source->document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed) {
        const std::string_view before = text.substr(0, parsed.offset);
        return fail("is malformed XML at line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                    before.size() - before.rfind('\n'), parsed.description());
    }
    const pugi::xml_node net = source->document.document_element();
    if (!isOneOf(net.name(), {"net", "Net"}))
        return fail("is XML, but no OpenVINO IR: check that it is the file you meant");
    file.source = source;
    return Reader(*source, file.weights ? file.weights->bytes : Bytes()).read(net);
}

} // namespace gm
