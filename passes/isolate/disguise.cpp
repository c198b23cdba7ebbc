#include "isolate/disguise.h"

#include "base/temporary_folder.h"
#include "base/text.h"
#include "edits/nodes/layer_edits.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "model/rounding.h"
#include "model/statistics.h"
#include "openvino/ir_extras.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <random>

namespace gm {
namespace {

AnalysisPtr analysedLike(Snapshot snapshot, const Analysis& part)
{
    snapshot.sources = part.snapshot().sources;
    return std::make_shared<const Analysis>(std::move(snapshot), part.options());
}

Result<AnalysisPtr> repacked(const Analysis& part, const TemporaryFolder& folder, Annotations annotations)
{
    const Origin& origin = *part.snapshot().origin;
    const std::filesystem::path stem = folder.path() / std::to_string(filesIn(folder.path(), ".xml").size());
    return encodeIr(part.snapshot(), origin.text, origin.ir)
        .and_then([&](const EncodedIr& whole) {
            const EncodedIr packed = packIr(whole, annotations);
            return writeNewFile(stem.string() + ".xml", Rope(Bytes(packed.xml))).and_then([&] {
                return writeNewFile(stem.string() + ".bin", packed.weights);
            });
        })
        .and_then([&] { return openModel(stem.string() + ".xml"); })
        .map([&](Snapshot snapshot) { return analysedLike(std::move(snapshot), part); });
}

/// Gives every name a number, the same wherever it is met.
class Renamer {
public:
    explicit Renamer(const Snapshot& snapshot)
    {
        for (const GraphId id : snapshot.graphIds())
            m_functions.insert(snapshot.graphs[id]->name);
    }

    Graph renamed(Graph graph)
    {
        for (const NodeId id : graph.nodes.ids())
            graph.nodes.put(id, std::make_shared<const Node>(renamed(graph.nodes[id])));
        graph.name = neutral(graph.name);
        graph.source = graph.isFunction() ? graph.source : withoutDebugInfo(graph.source);
        graph.isEdited = true;
        return graph;
    }

private:
    static Bytes withoutDebugInfo(const Bytes& graphDef)
    {
        Rope kept;
        for (const wire::Field& field : wire::Fields(graphDef.view())) {
            if (field.number == fields::GraphDef::kLibrary || field.number == fields::GraphDef::kVersions)
                kept.append(field.whole);
        }
        return Bytes(kept.flatten());
    }

    std::string neutral(const std::string& name)
    {
        return name.empty() ? name : m_names.try_emplace(name, fmt::format("n{}", m_names.size())).first->second;
    }

    Attr renamed(const Attr& attr)
    {
        if (const FunctionRef* function = attr.function())
            return Attr::ofFunction({neutral(function->name), function->attrs});
        std::vector<Attr> items;
        for (const Attr& item : attr.items())
            items.push_back(renamed(item));
        return items.empty() ? attr : Attr::ofList(std::move(items));
    }

    /// Made anew, so that it takes nothing from the file.
    Node renamed(const Node& node)
    {
        Node plain{.name = neutral(node.name),
                   .op = m_functions.contains(node.op) ? neutral(node.op) : node.op,
                   .inputs = node.inputs,
                   .role = node.role};
        for (Input& input : plain.inputs)
            input.node = neutral(input.node);
        for (const Attribute& attribute : node.attrs) {
            if (const std::string* text = attribute.value.string();
                text != nullptr &&
                isOneOf(attribute.name, {"frame_name", "shared_name", "tensor_array_name", "container"}))
                plain.attrs.set(attribute.name, Attr::ofString(neutral(*text)));
            else if (!attribute.name.starts_with('_') || attribute.value.boolean() != nullptr)
                plain.attrs.set(attribute.name, renamed(attribute.value));
        }
        return plain;
    }

    std::set<std::string> m_functions;
    std::map<std::string, std::string> m_names;
};

} // namespace

Result<AnalysisPtr> withOwnWeightsOnly(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder)
{
    return part->ops().isIr() && part->snapshot().isEdited() ? repacked(*part, *folder, Annotations::Keep) : part;
}

AnalysisPtr withNoiseForWeights(const AnalysisPtr& part)
{
    Rewriter rewriter(part);
    std::mt19937 random(part->main().index.ids().size());
    for (const GraphId graphId : rewriter.graphIds()) {
        GraphEditor& graph = rewriter.graph(graphId);
        for (const NodeId id : graph.ids()) {
            const Tensor* value = graph[id].attrs["value"].tensor();
            if (value == nullptr || !isFloat(value->dtype) || value->shape.elementCount() < 2 ||
                value->storedCount() < 2)
                continue;
            const double lowest = statisticsOf(*value).value_or(Statistics()).lowest < 0 ? -0.5 : 0.25;
            std::vector<double> numbers(value->shape.elementCount());
            for (double& number : numbers)
                number = lowest + std::ldexp(static_cast<double>(random()), -32);
            graph.setAttr(id, "value",
                          Attr::ofTensor(roundedTensor(value->dtype, value->shape, std::move(numbers))
                                             .value_or(Tensor{
                                                 .dtype = value->dtype, .shape = value->shape, .repeatsLast = true})));
        }
    }
    if (part->ops().isIr())
        completeLayers(rewriter);
    return analysedLike(rewriter.commit(), *part);
}

Result<AnalysisPtr> withNeutralNames(const AnalysisPtr& part, const std::shared_ptr<const TemporaryFolder>& folder)
{
    if (part->ops().isIr())
        return repacked(*part, *folder, Annotations::Drop);
    Snapshot snapshot = part->snapshot();
    Renamer renamer(snapshot);
    for (const GraphId id : snapshot.graphIds())
        snapshot.graphs[id] = std::make_shared<const Graph>(renamer.renamed(*snapshot.graphs[id]));
    return encodeModel(snapshot, Format())
        .and_then([](const Encoded& file) { return openBytes(Bytes(file.content.flatten()), "The part"); })
        .map([&](Snapshot reread) { return analysedLike(std::move(reread), *part); });
}

} // namespace gm
