#include "isolate/disguise.h"

#include "base/temporary_folder.h"
#include "base/text.h"
#include "edits/nodes/layer_edits.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "model/layer.h"
#include "model/rounding.h"
#include "model/statistics.h"
#include "openvino/ir_extras.h"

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

/// Made anew, so that it takes nothing from the file.
Node plainCopyOf(const Node& node, std::map<std::string, std::string>& labels)
{
    Node plain{.name = node.name, .op = node.op, .inputs = node.inputs, .role = node.role};
    for (const Attribute& attribute : node.attrs) {
        const std::string* text = attribute.value.string();
        if (text != nullptr && !text->empty() &&
            isOneOf(attribute.name, {"frame_name", "shared_name", "tensor_array_name", "container"}))
            plain.attrs.set(attribute.name,
                            Attr::ofString(labels.try_emplace(*text, fmt::format("s{}", labels.size())).first->second));
        else if (!attribute.name.starts_with('_') || attribute.value.boolean() != nullptr)
            plain.attrs.set(attribute.name, attribute.value);
    }
    return plain;
}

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
    Rewriter rewriter(part);
    int number = 0;
    for (const GraphId graphId : rewriter.graphIds()) {
        GraphEditor& graph = rewriter.graph(graphId);
        for (const NodeId id : graph.ids()) {
            while (graph.find(fmt::format("n{}", number)) != kNoNode)
                ++number;
            if (graph[id].role == NodeRole::Operation)
                graph.rename(id, fmt::format("n{}", number));
        }
    }
    Snapshot snapshot = rewriter.commit();
    snapshot.origin = std::make_shared<const Origin>();
    std::map<std::string, std::string> labels;
    for (const GraphId graphId : snapshot.graphIds()) {
        Graph plain = *snapshot.graphs[graphId];
        for (const NodeId id : plain.nodes.ids())
            plain.nodes.put(id, std::make_shared<const Node>(plainCopyOf(plain.nodes[id], labels)));
        plain.source = plain.isFunction() ? plain.source : Bytes();
        plain.isEdited = true;
        snapshot.graphs[graphId] = std::make_shared<const Graph>(std::move(plain));
    }
    return encodeModel(snapshot, Format())
        .and_then([](const Encoded& file) { return openBytes(Bytes(file.content.flatten()), "The part"); })
        .map([&](Snapshot reread) { return analysedLike(std::move(reread), *part); });
}

} // namespace gm
