#pragma once

#include "analysis/analysis.h"
#include "analysis/effects.h"
#include "analysis/training.h"
#include "checks/check_list.h"
#include "checks/finding.h"
#include "targets/opsets.h"

#include <mutex>

namespace gm {

/// How the model is used for inference, which several checks ask.
class ModelUse {
public:
    explicit ModelUse(const Analysis& analysis);

    /// Worked out on first use, since it reads every function.
    const EffectAccount& effects() const;
    /// Whether an If with a constant predicate passes that function over. Worked out on first use too.
    bool isUntakenBranch(GraphId function) const;

    /// By node of the main graph: whether the outputs depend on it.
    std::vector<bool> isNeeded;
    /// The same by graph.
    std::vector<bool> isGraphNeeded;
    std::vector<TrainingFlag> allTrainingFlags;
    /// Those of them that no default switches on, each with its value for inference.
    std::map<NodeId, double> trainingFlags;
    /// By node of the main graph: inference runs it and, where the target folds constants, its values depend on what is
    /// fed.
    std::vector<bool> becomesLayer;
    /// By graph and by the number of an op: whether the target has it, or it is a function.
    std::vector<std::vector<bool>> hasOp;

private:
    const Analysis& m_analysis;
    mutable std::once_flag m_once;
    mutable std::optional<EffectAccount> m_effects;
    mutable std::once_flag m_onceForBranches;
    mutable std::vector<bool> m_isUntakenBranch;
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
    /// that it takes and on the functions, since after an edit it is run only where those have changed or had a fault,
    /// and where a function is named. isStricterOnNodes has to know all that it asks of the target.
    std::span<const NodeId> nodes;

    /// The result is valid until the next report.
    Finding& report(Severity severity, NodeId node, std::string message);

    template <typename First, typename... Args>
    Finding& report(Severity severity, NodeId node, fmt::format_string<First, Args...> format, First&& first,
                    Args&&... args)
    {
        return report(severity, node, fmt::format(format, std::forward<First>(first), std::forward<Args>(args)...));
    }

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

    /// OpenVINO builds only the layers that an output needs, so a fault in another is a warning.
    template <typename... Args>
    Finding& errorIfNeeded(NodeId node, fmt::format_string<Args...> format, Args&&... args)
    {
        return report(errorIf(isNeeded(node)), node, fmt::format(format, std::forward<Args>(args)...));
    }

    /// Those that the target reads, of this kind of model.
    const ReadVersions& versions() const { return target.versions.at(analysis.snapshot().dialect); }
    const Snapshot& snapshot() const { return analysis.snapshot(); }
    /// For IR. Before v10, layers have other types, and the reader goes by their ports.
    bool hasOpsets() const { return snapshot().versions.producer >= kFirstIrWithOpsets; }
    const std::string& nameOf(NodeId node) const { return index[node].name; }
    /// The op as the target declares it; null for an op that it lacks, and for arguments and results.
    const OpSignature* targetSignature(NodeId node) const
    {
        return use.hasOp[graph.id][index.opNumber(node)] ? index.signature(node) : nullptr;
    }
    bool isNeeded(NodeId node) const { return graph.id == kMainGraph ? use.isNeeded[node] : graph.isInUse; }
    std::vector<NodeId> needed(const std::vector<NodeId>& ids) const
    {
        return filtered(ids, [&](NodeId id) { return isNeeded(id); });
    }
    /// The nodes with one of these ops that the target turns into layers.
    std::vector<NodeId> convertedNodes(std::initializer_list<std::string_view> ops) const;
    bool becomesLayer(NodeId node) const { return node != kNoNode && use.becomesLayer[node]; }

    const Analysis& analysis;
    const Target& target;
    const GraphAnalysis& graph;
    const GraphIndex& index;
    const CheckOptions& options;
    const ModelUse& use;

private:
    std::string_view m_check;
    Findings& m_findings;
};

#define GRAPHMEDIC_DECLARATION(name, function, scope, dialect, properties) void function(CheckContext& context);
GRAPHMEDIC_CHECKS(GRAPHMEDIC_DECLARATION)

} // namespace gm
