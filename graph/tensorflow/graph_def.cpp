
#include "base/containers.h"
#include "base/parallel.h"
#include "tensorflow/codec.h"

#include <set>
#include <utility>

namespace gm {
namespace {

using GraphFields = fields::GraphDef;

constexpr int kNodesPerBatch = 4096;

void readVersions(std::string_view message, Versions& versions)
{
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number == fields::Versions::kProducer)
            versions.producer = field.int32();
        else if (field.number == fields::Versions::kMinConsumer)
            versions.minConsumer = field.int32();
        else if (field.number == fields::Versions::kBadConsumers)
            append(versions.badConsumers, field.varints());
    }
}

struct GraphParts {
    std::vector<std::string_view> nodes;
    std::vector<wire::Field> others;
};

/// Counts before anything is decoded, so that a refusal takes little memory.
GraphParts partsWithinLimits(std::string_view graphDef)
{
    GraphParts parts;
    std::size_t nodes = 0;
    std::size_t functions = 0;
    const auto countNode = [&](const wire::Field& field, int number) {
        if (field.number == number && ++nodes > kMostNodes)
            throw wire::PastLimit("it has more than 2 million nodes", field.whole.data());
    };
    for (const wire::Field& field : wire::Fields(graphDef)) {
        countNode(field, GraphFields::kNode);
        if (field.number == GraphFields::kNode)
            parts.nodes.push_back(field.whole);
        else if (field.number == GraphFields::kLibrary || field.number == GraphFields::kVersions)
            parts.others.push_back(field);
        for (const wire::Field& entry : wire::Fields(field.number == GraphFields::kLibrary ? field.bytes() : "")) {
            if (entry.number != fields::Library::kFunction)
                continue;
            if (++functions > kMostFunctions)
                throw wire::PastLimit("it has more than 100,000 functions", entry.whole.data());
            for (const wire::Field& part : wire::Fields(entry))
                countNode(part, fields::FunctionDef::kNode);
        }
    }
    return parts;
}

void readLibrary(const Bytes& message, Snapshot& snapshot)
{
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == fields::Library::kFunction)
            snapshot.graphs.push_back(std::make_shared<const Graph>(decodeFunction(message.share(field.bytes()))));
        else if (field.number == fields::Library::kGradient)
            snapshot.gradients.emplace(wire::findBytes(field.bytes(), fields::Gradient::kFunction),
                                       wire::findBytes(field.bytes(), fields::Gradient::kGradient));
        else if (field.number == fields::Library::kRegisteredGradient)
            snapshot.gradients.emplace("", wire::findBytes(field.bytes(), fields::Gradient::kRegisteredFunction));
    }
}

void readNodes(const Bytes& message, const std::vector<std::string_view>& fields, NodeTable& table)
{
    std::vector<std::shared_ptr<const Node>> nodes(fields.size());
    forEachInParallel((fields.size() / kNodesPerBatch) + 1, fields.size() > kNodesPerBatch, [&](std::size_t batch) {
        // An owner per batch keeps the threads from fighting over one reference count.
        const Bytes owned(std::make_shared<const Bytes>(message), message.view());
        KnownAttributes known;
        for (std::size_t at = batch * kNodesPerBatch; at < std::min(fields.size(), (batch + 1) * kNodesPerBatch); ++at)
            nodes[at] = std::make_shared<const Node>(decodeNode(owned.share(fields[at]), InputSyntax::Graph, &known));
    });
    for (std::shared_ptr<const Node>& node : nodes)
        table.put(table.idLimit(), std::move(node));
}

/// Ids follow the order of the file, so a walk over the original fields meets nodes and functions in id order.
class GraphDefWriter {
public:
    explicit GraphDefWriter(const Snapshot& snapshot) : m_snapshot(snapshot), m_source(snapshot.main().source) {}

    Rope write()
    {
        NodeId nodesInFile = 0;
        for (const wire::Field& field : wire::Fields(m_source.view()))
            nodesInFile += field.number == GraphFields::kNode ? 1 : 0;

        // New nodes follow the last of the file.
        const NodeId idLimit = m_snapshot.main().nodes.idLimit();
        NodeId met = 0;
        for (const wire::Field& field : wire::Fields(m_source.view())) {
            if (field.number == GraphFields::kNode) {
                met = met + 1 == nodesInFile ? idLimit : met + 1;
                continue;
            }
            writeNodesBefore(met);
            if (field.number == GraphFields::kLibrary)
                wire::putMessage(m_out, field.number, rewriteLibrary(field));
            else
                m_out.append(m_source.share(field.whole));
        }
        writeNodesBefore(idLimit);
        return std::move(m_out);
    }

private:
    void writeNodesBefore(NodeId end)
    {
        const NodeId first = std::exchange(m_nextNode, end);
        std::vector<Rope> batches((end - first + kNodesPerBatch - 1) / kNodesPerBatch);
        forEachInParallel(batches.size(), batches.size() > 1, [&](std::size_t batch) {
            const NodeId start = first + (static_cast<int>(batch) * kNodesPerBatch);
            Rope encoded;
            for (NodeId id = start; id < std::min(end, start + kNodesPerBatch); ++id) {
                if (const Node* node = m_snapshot.main().nodes.find(id))
                    encodeNode(encoded, GraphFields::kNode, *node);
            }
            batches[batch] = std::move(encoded);
        });
        for (Rope& batch : batches)
            m_out.append(std::move(batch));
    }

    Rope rewriteLibrary(const wire::Field& original)
    {
        Rope library;
        std::set<std::string_view> present;
        for (const GraphId id : m_snapshot.graphIds())
            present.insert(m_snapshot.graphs[id]->name);
        for (const wire::Field& field : wire::Fields(original)) {
            // A gradient goes with its function.
            if (field.number == fields::Library::kGradient &&
                !present.contains(wire::findBytes(field.bytes(), fields::Gradient::kFunction)))
                continue;
            if (field.number != fields::Library::kFunction)
                library.append(field.whole);
            else if (const auto& function = m_snapshot.graphs[m_nextFunction++])
                wire::putMessage(library, field.number, encodeFunction(*function));
        }
        return library;
    }

    const Snapshot& m_snapshot;
    const Bytes& m_source;
    Rope m_out;
    NodeId m_nextNode = 0;
    GraphId m_nextFunction = kMainGraph + 1;
};

} // namespace

Snapshot decodeGraphDef(const Bytes& message)
{
    const GraphParts parts = partsWithinLimits(message.view());
    auto main = std::make_shared<Graph>(Graph{.source = message, .isEdited = false});
    Snapshot snapshot{.graphs = {main}};
    for (const wire::Field& field : parts.others) {
        if (field.number == GraphFields::kLibrary)
            readLibrary(message.share(field.bytes()), snapshot);
        else
            readVersions(field.bytes(), snapshot.versions);
    }
    readNodes(message, parts.nodes, main->nodes);
    return snapshot;
}

Rope encodeGraphDef(const Snapshot& snapshot)
{
    return snapshot.isEdited() ? GraphDefWriter(snapshot).write() : Rope(snapshot.main().source);
}

} // namespace gm
