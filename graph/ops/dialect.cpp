#include "ops/dialect.h"

#include "model/layer.h"
#include "ops/op_table.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

namespace gm {
namespace {

const OpRow& rowOfLayer(std::string_view type)
{
    const std::string_view canonical = canonicalLayerType(type);
    return irOps()[canonical.empty() ? type : canonical];
}

Dims integersInList(const Attr& list)
{
    return mapped(list.items(), [](const Attr& item) { return valueOr(item.integer()); });
}

std::uint64_t maskOfLayer(const Attr& mask)
{
    std::uint64_t bits = 0;
    const Dims entries = layer::integersIn(mask);
    for (std::size_t at = 0; at < std::min<std::size_t>(entries.size(), 63); ++at)
        bits |= entries[at] != 0 ? std::uint64_t{1} << at : 0;
    return bits;
}

constexpr DialectRules kTensorFlowRules{
    .title = "TensorFlow graphs",
    .subgraphs = "Functions",
    .ending = ".pb",
    .canonicalName = [](std::string_view op) { return op; },
    .defines = [](std::string_view op) { return findNewestSignature(op) != nullptr; },
    .rowOf = [](std::string_view op) -> const OpRow& { return tensorFlowOps()[op]; },
    .integersIn = integersInList,
    .maskIn = [](const Attr& mask) -> std::uint64_t { return static_cast<std::uint32_t>(valueOr(mask.integer())); },
    .windows = {.pool = "ksize",
                .patch = "ksizes",
                .firstListedAxis = 0,
                .sidesOfFilter = [](std::string_view, const Shape& filter) { return filter.slice(0, -2); },
                .paddingOf = [](int axis) { return PaddingPlaces{2 * axis, 1, (2 * axis) + 1}; }},
    .hasControlFlow = true,
    .hasCalls = true,
    .declaresEnds = false,
    .declaresPorts = false,
    .hasEvaluator = true,
    .namesAxes = false,
    .hasChannelsFirst = false,
    .mostTrackedReals = 1,
};

constexpr DialectRules kIrRules{
    .title = "IR",
    .subgraphs = "Bodies",
    .ending = ".xml",
    .canonicalName = canonicalLayerType,
    .defines = [](std::string_view type) { return firstOpsetOf(type) != 0; },
    .rowOf = rowOfLayer,
    .integersIn = layer::integersIn,
    .maskIn = maskOfLayer,
    .windows = {.pool = "kernel",
                .patch = "sizes",
                .firstListedAxis = 2,
                .sidesOfFilter = [](std::string_view op,
                                    const Shape& filter) { return filter.slice(op == "GroupConvolution" ? 3 : 2); },
                .paddingOf = [](int axis) { return PaddingPlaces{axis, 2, axis}; }},
    .hasControlFlow = false,
    .hasCalls = false,
    .declaresEnds = true,
    .declaresPorts = true,
    .hasEvaluator = false,
    .namesAxes = true,
    .hasChannelsFirst = true,
    .mostTrackedReals = 8,
};

} // namespace

const DialectRules& rulesOf(Dialect dialect)
{
    return dialect == Dialect::OpenVino ? kIrRules : kTensorFlowRules;
}

} // namespace gm
