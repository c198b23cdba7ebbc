#include "network/layer_details.h"

#include "base/containers.h"
#include "base/text.h"
#include "model/layer.h"
#include "ops/op_kinds.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Parts = std::vector<std::string>;

std::string sizeText(Dim size)
{
    return size < 0 ? "?" : std::to_string(size);
}

std::string numberText(double number)
{
    if (std::isnan(number))
        return "?";
    return number == std::floor(number) && std::abs(number) < 1e9 ? std::to_string(toInteger(number))
                                                                  : fmt::format("{:.3g}", number);
}

std::string crossed(const Dims& sizes)
{
    return join(mapped(sizes, sizeText), "×");
}

/// Says nothing of a value that is `usual` along every axis.
void addPerAxis(Parts& parts, std::string_view name, const Dims& values, Dim usual)
{
    if (std::ranges::count(values, usual) == std::ssize(values))
        return;
    const bool isEven = std::ranges::count(values, values.front()) == std::ssize(values);
    parts.push_back(fmt::format("{} {}", name, isEven ? sizeText(values.front()) : crossed(values)));
}

/// Of a convolution or a pooling in TensorFlow, whose lists count the batch and the channels too.
Parts windowOfOp(const GraphAnalysis& graph, NodeId node)
{
    const GraphIndex& index = graph.index;
    const bool hasChannelsFirst = layer::textOf(index.attr(node, "data_format")).starts_with("NC");
    const auto spatial = [&](std::string_view name) {
        const Dims all = layer::integersIn(index.attr(node, name));
        const int first = hasChannelsFirst ? 2 : 1;
        return all.size() < 3 ? Dims() : Dims(all.begin() + first, all.end() - (2 - first));
    };
    const bool isPooling = index.attr(node, "ksize").isSet();
    Parts parts{crossed(isPooling ? spatial("ksize") : graph.inputShape(node, 1).slice(0, -2).dims())};
    addPerAxis(parts, "stride", spatial("strides"), 1);
    addPerAxis(parts, "dilation", spatial("dilations"), 1);
    const Dim channels = graph.inputShape(node, 0).dim(hasChannelsFirst ? 1 : -1);
    if (const Dim each = graph.inputShape(node, 1).dim(-2); index.op(node) == "Conv2D" && each > 0 && channels > each)
        parts.push_back(counted(channels / each, "group"));
    parts.push_back(layer::textOf(index.attr(node, "padding")));
    return parts;
}

Parts windowOfLayer(const GraphAnalysis& graph, NodeId node)
{
    const Attributes& attrs = graph.index[node].attrs;
    const Dims strides = layer::integersIn(attrs["strides"]);
    const Shape& kernel = graph.inputShape(node, 1);
    Parts parts{layer::textOf(attrs["pool-method"]),
                crossed(attrs["kernel"].isSet() ? layer::integersIn(attrs["kernel"])
                                                : kernel.slice(-std::ssize(strides)).dims())};
    addPerAxis(parts, "stride", strides, 1);
    addPerAxis(parts, "dilation", layer::integersIn(attrs["dilations"]), 1);
    const Dim groups = graph.index.op(node).starts_with("Group")
                           ? kernel.dim(0)
                           : parseInteger(layer::textOf(attrs["group"])).value_or(1);
    if (groups > 1)
        parts.push_back(counted(groups, "group"));
    if (const std::string padding = layer::textOf(attrs["auto_pad"]); padding.starts_with("same") || padding == "valid")
        parts.push_back(padding);
    else
        addPerAxis(parts, "pad", layer::integersIn(attrs["pads_begin"]), 0);
    return parts;
}

/// As Python writes it. Empty unless all bounds are known.
std::string sliceText(const GraphAnalysis& graph, NodeId node)
{
    constexpr std::size_t kMostAxes = 8;
    if (graph.index.op(node) != "StridedSlice" || graph.index[node].attrs["begin_mask"].string() != nullptr)
        return {};
    std::array<Numbers, 3> bounds;
    for (int slot = 1; slot <= 3; ++slot) {
        const TensorFacts& facts = graph.inputFacts(node, slot);
        if (!facts.hasAllValues() || facts.values->size() > kMostAxes ||
            (slot > 1 && facts.values->size() != bounds[0].size()))
            return {};
        bounds[slot - 1] = *facts.values;
    }
    Parts axes;
    for (std::size_t axis = 0; axis < bounds[0].size(); ++axis) {
        const auto isIn = [&](std::string_view mask) {
            return ((static_cast<std::uint64_t>(valueOr(graph.index.attr(node, mask).integer())) >> axis) & 1U) != 0;
        };
        if (isIn("ellipsis_mask") || isIn("new_axis_mask"))
            axes.emplace_back(isIn("ellipsis_mask") ? "..." : "None");
        else if (isIn("shrink_axis_mask"))
            axes.push_back(numberText(bounds[0][axis]));
        else
            axes.push_back((isIn("begin_mask") ? "" : numberText(bounds[0][axis])) + ":" +
                           (isIn("end_mask") ? "" : numberText(bounds[1][axis])) +
                           (bounds[2][axis] == 1 ? "" : ":" + numberText(bounds[2][axis])));
    }
    return "[" + join(axes) + "]";
}

Parts definingAttributes(const Node& node)
{
    constexpr std::size_t kMostAttributes = 2;
    Parts parts;
    for (const Attribute& attribute : node.attrs) {
        const std::string_view name = attribute.name;
        if (isOneOf(name, {"operation", "mode", "type", "direction", "equation", "rnn_mode"}))
            parts.push_back(layer::textOf(attribute.value));
        else if (isOneOf(name, {"DstT", "destination_type"}))
            parts.push_back("to " + toString(valueOr(attribute.value.type(),
                                                     layer::parseElementType(layer::textOf(attribute.value)))));
        else if (isOneOf(name, {"axis", "alpha", "order", "hidden_size", "num_classes", "num_split", "num_splits",
                                "block_size", "levels", "num_bits", "min", "max", "out-size", "negative_slope"}))
            parts.push_back(fmt::format("{} {}", name, layer::textOf(attribute.value)));
    }
    std::ranges::sort(parts);
    parts.resize(std::min(parts.size(), kMostAttributes));
    return parts;
}

} // namespace

std::string detailsOf(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    const Family family = familyOf(op);
    const Attr& strides = graph.index[node].attrs["strides"];
    const Shape& result = graph.outputShape(node);
    Parts parts;
    if (strides.isSet() && (family == Family::Convolution || family == Family::Pooling))
        parts = strides.isList() ? windowOfOp(graph, node) : windowOfLayer(graph, node);
    else if (family == Family::Dense && op != "Einsum" && result.dim(-1) >= 0 && graph.inputShape(node, 1).rank() <= 2)
        parts = {counted(result.dim(-1), "unit")};
    else
        parts = op == "StridedSlice" ? Parts{sliceText(graph, node)} : definingAttributes(graph.index[node]);
    if (isFusedBatchNorm(op) && graph.index.attr(node, "is_training") == Attr::ofBool(true))
        parts.emplace_back("is_training");
    std::erase(parts, "");
    return join(parts);
}

bool detailsCoverOperands(const GraphAnalysis& graph, NodeId node)
{
    return graph.index.op(node).starts_with("FakeQuant") || !sliceText(graph, node).empty();
}

std::string shortTypeOf(const TensorFacts& facts)
{
    const DType type = baseType(facts.dtype);
    if (type == DType::Float32 || type == DType::Unknown)
        return facts.shape.hasRank() ? toString(facts.shape) : "";
    return facts.shape.hasRank() ? toString(type) + " " + toString(facts.shape) : toString(type);
}

std::string shortValueOf(const TensorFacts& facts)
{
    constexpr Dim kMostElements = 8;
    const Dim count = facts.shape.elementCount();
    if (count == 1 && facts.constant != nullptr && !std::isnan(facts.constant->numberAt(0)))
        return "= " + numberText(facts.constant->numberAt(0));
    if (!facts.values || count < 0 || count > kMostElements || (isFloat(facts.dtype) && count > 1))
        return shortTypeOf({isFloat(facts.dtype) ? DType::Unknown : facts.dtype, facts.shape});
    return "= " + join(mapped(*facts.values, numberText));
}

} // namespace gm
