#include "ops/dialect.h"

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

constexpr DialectRules kTensorFlowRules{
    .key = "tensorflow",
    .title = "TensorFlow graphs",
    .subgraphs = "Functions",
    .ending = ".pb",
    .canonicalName = [](std::string_view op) { return op; },
    .defines = [](std::string_view op) { return findNewestSignature(op) != nullptr; },
    .rowOf = [](std::string_view op) -> const OpRow& { return tensorFlowOps()[op]; },
    .hasControlFlow = true,
    .hasCalls = true,
    .declaresEnds = false,
    .declaresPorts = false,
    .hasEvaluator = true,
    .hasChannelsFirst = false,
    .mostTrackedReals = 1,
};

constexpr DialectRules kIrRules{
    .key = "ir",
    .title = "IR",
    .subgraphs = "Bodies",
    .ending = ".xml",
    .canonicalName = canonicalLayerType,
    .defines = [](std::string_view type) { return firstOpsetOf(type) != 0; },
    .rowOf = rowOfLayer,
    .hasControlFlow = false,
    .hasCalls = false,
    .declaresEnds = true,
    .declaresPorts = true,
    .hasEvaluator = false,
    .hasChannelsFirst = true,
    .mostTrackedReals = 8,
};

} // namespace

const DialectRules& rulesOf(Dialect dialect)
{
    return dialect == Dialect::OpenVino ? kIrRules : kTensorFlowRules;
}

} // namespace gm
