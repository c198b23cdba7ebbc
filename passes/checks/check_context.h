#pragma once

#include "analysis/analysis.h"
#include "checks/checks.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {

/// How the model is used for inference, which several checks ask.
struct ModelUse {
    explicit ModelUse(const Analysis& analysis);

    /// By node of the main graph: whether the outputs depend on it.
    std::vector<bool> isNeeded;
    std::map<NodeId, double> trainingFlags;
};

/// What one check sees of one graph, and where it reports. A check reads and never edits.
class CheckContext {
public:
    CheckContext(std::string_view check, const Analysis& whole, GraphId graphId, const CheckOptions& checkOptions,
                 const ModelUse& modelUse, Findings& findings)
        : analysis(whole), target(whole.target()), graph(whole.graph(graphId)), index(graph.index),
          options(checkOptions), use(modelUse), m_check(check), m_findings(findings)
    {
    }

    /// A check of single nodes looks at these alone. What it finds at one may depend only on that node, on those
    /// that it takes and on the functions, since after an edit it is run only where those have changed or had a fault.
    std::span<const NodeId> nodes;

    /// The result is valid until the next report.
    Finding& report(Severity severity, NodeId node, std::string message);

    template <typename... Args>
    Finding& error(NodeId node, fmt::format_string<Args...> format, Args&&... args)
    {
        return report(Severity::Error, node, fmt::format(format, std::forward<Args>(args)...));
    }

    template <typename... Args>
    Finding& warning(NodeId node, fmt::format_string<Args...> format, Args&&... args)
    {
        return report(Severity::Warning, node, fmt::format(format, std::forward<Args>(args)...));
    }

    const std::string& nameOf(NodeId node) const { return index[node].name; }
    /// The op as the target declares it; null for an op that it lacks, and for arguments and results.
    const OpSignature* targetSignature(NodeId node) const;
    bool isNeeded(NodeId node) const { return graph.id == kMainGraph ? use.isNeeded[node] : graph.isInUse; }

    const Analysis& analysis;
    const Target& target;
    const GraphAnalysis& graph;
    const GraphIndex& index;
    const CheckOptions& options;
    const ModelUse& use;

private:
    std::string_view m_check;
    Findings& m_findings;
    mutable std::unordered_map<const OpSignature*, bool> m_isOfTarget;
};

// One function per check, each in the file of its name.
void checkAttributeValue(CheckContext& context);
void checkCheckpointKeys(CheckContext& context);
void checkColocation(CheckContext& context);
void checkConstantData(CheckContext& context);
void checkConverterLoop(CheckContext& context);
void checkConverterOp(CheckContext& context);
void checkCycle(CheckContext& context);
void checkDuplicateName(CheckContext& context);
void checkFunctionCall(CheckContext& context);
void checkGraphVersion(CheckContext& context);
void checkInputCount(CheckContext& context);
void checkInputDtype(CheckContext& context);
void checkInputOrder(CheckContext& context);
void checkInputPipeline(CheckContext& context);
void checkInputShape(CheckContext& context);
void checkIrBody(CheckContext& context);
void checkIrOperands(CheckContext& context);
void checkIrPorts(CheckContext& context);
void checkIrStructure(CheckContext& context);
void checkIrVersion(CheckContext& context);
void checkIrWeights(CheckContext& context);
void checkLoopFrames(CheckContext& context);
void checkMissingAttribute(CheckContext& context);
void checkMissingInput(CheckContext& context);
void checkMyriadLimits(CheckContext& context);
void checkNodeName(CheckContext& context);
void checkNonFiniteWeights(CheckContext& context);
void checkOutputShapes(CheckContext& context);
void checkPinnedDevice(CheckContext& context);
void checkPythonCallback(CheckContext& context);
void checkRemovedOp(CheckContext& context);
void checkShapeConflict(CheckContext& context);
void checkSignature(CheckContext& context);
void checkTrainingFlag(CheckContext& context);
void checkTrainingMode(CheckContext& context);
void checkUnknownAttribute(CheckContext& context);
void checkUnknownOp(CheckContext& context);
void checkVariableWithoutValue(CheckContext& context);

} // namespace gm
