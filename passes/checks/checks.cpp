#include "checks/checks.h"

#include "base/embedded.h"
#include "base/parallel.h"
#include "checks/check_context.h"
#include "formats/origin.h"

#include <algorithm>
#include <array>

namespace gm {

EmbeddedFiles embeddedHelp();

namespace {

enum class Scope : std::uint8_t { MainGraph, EveryGraph, EachMainNode, EachNode };

struct Check {
    std::string_view name;
    void (*run)(CheckContext&);
    Scope scope = Scope::EveryGraph;
    /// Nothing for both.
    std::optional<Dialect> dialect = Dialect::TensorFlow;

    bool takesNodes() const { return scope == Scope::EachMainNode || scope == Scope::EachNode; }
    bool appliesTo(const Snapshot& snapshot, GraphId graph) const
    {
        if (snapshot.origin->format.container == Container::Checkpoint)
            return run == checkCheckpointKeys;
        return dialect.value_or(snapshot.dialect) == snapshot.dialect &&
               (graph == kMainGraph || scope == Scope::EveryGraph || scope == Scope::EachNode);
    }
};

/// Causes come before what may follow from them.
constexpr auto kChecks = std::to_array<Check>({
    {"graph-version", checkGraphVersion, Scope::MainGraph},
    {"ir-version", checkIrVersion, Scope::EveryGraph, Dialect::OpenVino},
    {"ir-structure", checkIrStructure, Scope::EveryGraph, Dialect::OpenVino},
    {"ir-weights", checkIrWeights, Scope::EveryGraph, Dialect::OpenVino},
    {"ir-body", checkIrBody, Scope::EveryGraph, Dialect::OpenVino},
    {"ir-operands", checkIrOperands, Scope::EveryGraph, Dialect::OpenVino},
    {"input-shape", checkInputShape, Scope::MainGraph, {}},
    {"node-name", checkNodeName, Scope::EachMainNode},
    {"duplicate-name", checkDuplicateName, Scope::EachNode},
    {"missing-input", checkMissingInput, Scope::EachNode},
    {"input-order", checkInputOrder, Scope::EachNode},
    {"cycle", checkCycle, Scope::EveryGraph, {}},
    {"unknown-op", checkUnknownOp, Scope::EachNode},
    {"removed-op", checkRemovedOp, Scope::EachNode},
    {"unknown-attribute", checkUnknownAttribute, Scope::EachNode},
    {"missing-attribute", checkMissingAttribute, Scope::EachNode},
    {"attribute-value", checkAttributeValue, Scope::EachNode},
    {"input-count", checkInputCount, Scope::EachNode},
    {"input-dtype", checkInputDtype, Scope::EachNode},
    {"constant-data", checkConstantData, Scope::EachNode},
    {"function-call", checkFunctionCall, Scope::EachNode},
    {"shape-conflict", checkShapeConflict, Scope::EveryGraph, {}},
    {"ir-ports", checkIrPorts, Scope::EveryGraph, Dialect::OpenVino},
    {"myriad-limits", checkMyriadLimits, Scope::EveryGraph, Dialect::OpenVino},
    {"output-shapes", checkOutputShapes},
    {"colocation", checkColocation},
    {"loop-frames", checkLoopFrames},
    {"converter-op", checkConverterOp, Scope::MainGraph},
    {"converter-loop", checkConverterLoop, Scope::MainGraph},
    {"signature", checkSignature, Scope::MainGraph},
    {"pinned-device", checkPinnedDevice},
    {"checkpoint-keys", checkCheckpointKeys, Scope::MainGraph},
    {"variable-without-value", checkVariableWithoutValue, Scope::MainGraph},
    {"training-flag", checkTrainingFlag, Scope::MainGraph},
    {"training-mode", checkTrainingMode},
    {"input-pipeline", checkInputPipeline, Scope::MainGraph},
    {"python-callback", checkPythonCallback},
    {"non-finite-weights", checkNonFiniteWeights, Scope::EveryGraph, {}},
});

/// Either all checks of whole graphs on one graph, or all checks of single nodes on some of its nodes.
struct Batch {
    GraphId graph = kMainGraph;
    std::vector<NodeId> nodes;
    std::array<Findings, kChecks.size()> findings;
};

/// Each is small enough for its nodes to stay in the cache from one check to the next.
std::vector<Batch> batchesOf(const Analysis& analysis, const Findings* earlier)
{
    constexpr std::size_t kNodesPerBatch = 256;
    std::vector<Batch> batches;
    for (const GraphId graph : analysis.snapshot().graphIds()) {
        const GraphIndex& index = analysis.graph(graph).index;
        std::vector<bool> hadFault(index.idLimit(), earlier == nullptr);
        for (const Finding& finding :
             earlier != nullptr && index.isUpdate() ? std::span(*earlier) : std::span<const Finding>()) {
            if (finding.graph == graph && finding.node >= 0 && finding.node < index.idLimit())
                hadFault[finding.node] = true;
        }
        batches.push_back({graph});
        for (const NodeId id : index.ids()) {
            if (!hadFault[id] && !index.isTouched(id))
                continue;
            if (batches.back().nodes.size() % kNodesPerBatch == 0)
                batches.push_back({graph});
            batches.back().nodes.push_back(id);
        }
    }
    return batches;
}

} // namespace

Findings runChecks(const Analysis& analysis, const CheckOptions& options, const Findings* earlier)
{
    constexpr std::size_t kFewestBatchesForThreads = 16;
    const ModelUse use(analysis);
    std::vector<Batch> batches = batchesOf(analysis, earlier);
    forEachInParallel(batches.size(), batches.size() >= kFewestBatchesForThreads, [&](std::size_t number) {
        Batch& batch = batches[number];
        for (std::size_t nth = 0; nth < kChecks.size(); ++nth) {
            if (kChecks[nth].takesNodes() == batch.nodes.empty() ||
                !kChecks[nth].appliesTo(analysis.snapshot(), batch.graph))
                continue;
            CheckContext context(kChecks[nth].name, analysis, batch.graph, options, use, batch.findings[nth]);
            context.nodes = batch.nodes;
            kChecks[nth].run(context);
        }
    });
    Findings findings;
    for (std::size_t nth = 0; nth < kChecks.size(); ++nth) {
        for (Batch& batch : batches)
            std::ranges::move(batch.findings[nth], std::back_inserter(findings));
    }
    for (Finding& finding : findings) {
        if (finding.cause.empty())
            finding.cause = finding.message;
    }
    if (!std::ranges::is_sorted(findings, {}, &Finding::severity))
        std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

std::vector<std::string_view> checkNames()
{
    std::vector<std::string_view> names;
    names.reserve(kChecks.size());
    for (const Check& check : kChecks)
        names.push_back(check.name);
    return names;
}

std::string_view helpOn(std::string_view check)
{
    return embeddedContent(embeddedHelp(), std::string(check) + ".md");
}

} // namespace gm
