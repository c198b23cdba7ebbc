#include "checks/checks.h"

#include "base/embedded.h"
#include "checks/check_context.h"
#include "formats/origin.h"

#include <algorithm>
#include <array>

namespace gm {

EmbeddedFiles embeddedHelp();

namespace {

enum class Scope : std::uint8_t { MainGraph, EveryGraph };

struct Check {
    std::string_view name;
    void (*run)(CheckContext&);
    Scope scope = Scope::EveryGraph;
    /// Nothing for both.
    std::optional<Dialect> dialect = Dialect::TensorFlow;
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
    {"node-name", checkNodeName, Scope::MainGraph},
    {"duplicate-name", checkDuplicateName},
    {"missing-input", checkMissingInput},
    {"input-order", checkInputOrder},
    {"cycle", checkCycle, Scope::EveryGraph, {}},
    {"unknown-op", checkUnknownOp},
    {"removed-op", checkRemovedOp},
    {"unknown-attribute", checkUnknownAttribute},
    {"missing-attribute", checkMissingAttribute},
    {"attribute-value", checkAttributeValue},
    {"input-count", checkInputCount},
    {"input-dtype", checkInputDtype},
    {"constant-data", checkConstantData},
    {"function-call", checkFunctionCall},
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

} // namespace

Findings runChecks(const Analysis& analysis, const CheckOptions& options)
{
    Findings findings;
    const ModelUse use(analysis);
    const bool hasNoGraph = analysis.snapshot().origin->format.container == Container::Checkpoint;
    for (const Check& check : kChecks) {
        if (hasNoGraph && check.run != checkCheckpointKeys)
            continue;
        for (const GraphId graph : analysis.snapshot().graphIds()) {
            if ((graph != kMainGraph && check.scope == Scope::MainGraph) ||
                (check.dialect && check.dialect != analysis.snapshot().dialect))
                break;
            CheckContext context(check.name, analysis, graph, options, use, findings);
            check.run(context);
        }
    }
    for (Finding& finding : findings) {
        if (finding.cause.empty())
            finding.cause = finding.message;
    }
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
