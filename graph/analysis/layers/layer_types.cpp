#include "analysis/layers/layer_types.h"

#include "base/text.h"
#include "model/layer.h"
#include "ops/op_table.h"
#include "targets/opsets.h"

namespace gm {
namespace {

bool isAmong(DType type, LayerSignature::Types types)
{
    using enum LayerSignature::Types;
    const bool isSmallFloat = type == DType::Float8E4M3 || type == DType::Float8E5M2;
    const bool isReal = isFloat(type) || isSmallFloat;
    if (types == Floats || types == Integers)
        return type != DType::Bool && type != DType::String && isReal == (types == Floats);
    return types == Any || (type == DType::Bool) == (types == Booleans);
}

DType usualTypeAmong(LayerSignature::Types types)
{
    if (types == LayerSignature::Types::Booleans)
        return DType::Bool;
    return types == LayerSignature::Types::Integers ? DType::Int64 : DType::Float32;
}

/// A constant is the likelier one to be wrong, so the first operand that is none sets the type.
DType sharedType(const GraphAnalysis& graph, NodeId id, const LayerSignature& signature)
{
    DType ofConstant = DType::Unknown;
    for (int slot = 0; slot < std::ssize(graph.index.inputs(id)); ++slot) {
        const LayerSignature::Operand* operand = signature.operand(slot);
        const TensorFacts& facts = graph.inputFacts(id, slot);
        if (operand == nullptr || !operand->isShared || !isAmong(facts.dtype, operand->types))
            continue;
        if (facts.constant == nullptr)
            return facts.dtype;
        ofConstant = ofConstant == DType::Unknown ? facts.dtype : ofConstant;
    }
    return ofConstant;
}

/// Where outputs differ in their type: the attribute that names it, and the type without one.
std::optional<std::pair<std::string_view, DType>> typeOfFurtherOutput(std::string_view type, int output)
{
    if (type == "TopK" && output == 1)
        return {{"index_element_type", DType::Int32}};
    if (isOneOf(type, {"MaxPool", "AdaptiveMaxPool", "Unique"}) && output > 0)
        return {{output == 3 ? "count_element_type" : "index_element_type", DType::Int64}};
    if (type == "NonMaxSuppression")
        return {{output == 1 ? "" : "output_type", output == 1 ? DType::Float32 : DType::Int64}};
    if (type == "CTCGreedyDecoderSeqLen")
        return {{output == 0 ? "classes_index_type" : "sequence_length_type", DType::Int32}};
    if (type == "ExperimentalDetectronDetectionOutput" && output == 1)
        return {{"", DType::Int32}};
    return std::nullopt;
}

} // namespace

const LayerSignature* signatureOfLayer(const Node& node)
{
    const int opset = layer::opsetOf(node);
    return opset > 0 ? findLayerSignature(canonicalLayerType(node.op), opset) : nullptr;
}

DType layerOutputType(const Node& node, std::span<const TensorFacts* const> inputs, int output)
{
    const std::string_view type = canonicalLayerType(node.op);
    const OpKind kinds = irOps()[type].kinds;
    const auto named = [&](std::string_view attribute, DType fallback) {
        return node.attrs.find(attribute) != nullptr ? layer::parseElementType(layer::textOf(node.attrs[attribute]))
                                                     : fallback;
    };
    const auto like = [&](std::size_t slot) { return slot < inputs.size() ? inputs[slot]->dtype : DType::Unknown; };
    if (const auto further = typeOfFurtherOutput(type, output))
        return named(further->first, further->second);
    if (overlap(kinds, OpKind::Placeholder | OpKind::Constant))
        return named("element_type", DType::Unknown);
    if (type == "Convert")
        return named("destination_type", DType::Unknown);
    if (overlap(kinds, OpKind::Comparison) || isOneOf(type, {"IsNaN", "IsInf", "IsFinite"}))
        return DType::Bool;
    if (type.starts_with("PriorBox"))
        return DType::Float32;
    // Old releases gave f32 whatever it took, and newer ones keep the type.
    if (type == "DetectionOutput" && like(0) != DType::Float32)
        return DType::Unknown;
    if (isOneOf(type, {"Select", "ConvertLike", "OneHot"}))
        return like(type == "OneHot" ? 2 : 1);
    return named(type == "Multinomial" ? "convert_type" : "output_type",
                 isOneOf(type, {"ShapeOf", "NonZero", "Bucketize", "SearchSorted"}) ? DType::Int64 : like(0));
}

DType expectedOperandType(const GraphAnalysis& graph, NodeId id, int slot)
{
    const LayerSignature* signature = signatureOfLayer(graph.index[id]);
    const LayerSignature::Operand* operand = signature != nullptr && slot >= 0 ? signature->operand(slot) : nullptr;
    const DType actual = graph.inputFacts(id, slot).dtype;
    if (operand == nullptr || actual == DType::Unknown)
        return DType::Unknown;
    if (const DType shared = operand->isShared ? sharedType(graph, id, *signature) : DType::Unknown;
        shared != DType::Unknown)
        return shared;
    return isAmong(actual, operand->types) ? actual : usualTypeAmong(operand->types);
}

} // namespace gm
