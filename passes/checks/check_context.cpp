#include "checks/check_context.h"

#include "analysis/calls.h"
#include "analysis/dependence.h"
#include "analysis/interface.h"
#include "analysis/liveness.h"
#include "ops/dialect.h"

namespace gm {

namespace {

std::vector<bool> nodesThatBecomeLayers(const GraphAnalysis& graph, const ModelUse& use)
{
    const Liveness liveness(graph, use.trainingFlags);
    const GraphIndex& index = graph.index;
    const auto isSkipped = [&](NodeId id) {
        return !use.isNeeded[id] || liveness.isDead(id) || index.is(id, OpKind::Measure);
    };
    const auto isNeverFolded = [&](NodeId id) {
        // The converter puts in the default of a flag.
        if (index.op(id) == "PlaceholderWithDefault")
            return graph.inputFacts(id, 0).shape.rank() != 0;
        return index.is(id, OpKind::Placeholder | OpKind::Merge) || index.op(id) == "RandomUniform";
    };
    return varyingNodes(index, isNeverFolded, isSkipped);
}

} // namespace

ModelUse::ModelUse(const Analysis& analysis) : m_analysis(analysis)
{
    const GraphIndex& index = analysis.main().index;
    std::vector<NodeId> roots = nodesOf(interfaceOf(analysis).outputs);
    if (analysis.dialect().declaresEnds)
        append(roots, index.withOp({"Result", "Assign", "Parameter"}));
    else
        allTrainingFlags = listTrainingFlags(analysis);
    trainingFlags = inferenceValuesOf(allTrainingFlags);
    isNeeded = upstreamOf(index, std::move(roots));
    isGraphNeeded = graphsCalledBy(analysis, isNeeded);
    becomesLayer =
        analysis.target().constantOps == ConstantOps::Folded ? nodesThatBecomeLayers(analysis.main(), *this) : isNeeded;
    hasOp.resize(analysis.snapshot().graphs.size());
    for (const GraphId id : analysis.snapshot().graphIds())
        hasOp[id] = analysis.graph(id).index.markOpNumbers([&](std::string_view op) {
            return analysis.target().findOp(op) != nullptr || analysis.ops().findFunction(op) != kNoGraph;
        });
}

const EffectAccount& ModelUse::effects() const
{
    std::call_once(m_once, [this] { m_effects.emplace(m_analysis); });
    return *m_effects;
}

bool ModelUse::isUntakenBranch(GraphId function) const
{
    std::call_once(m_onceForBranches, [this] {
        m_isUntakenBranch.resize(isGraphNeeded.size());
        for (const GraphId id : m_analysis.snapshot().graphIds()) {
            const GraphAnalysis& graph = m_analysis.graph(id);
            for (const NodeId choice : graph.index.withOp(isIf)) {
                const std::optional<double> predicate = graph.inputFacts(choice, 0).singleValue();
                const std::optional<Call> call = callOf(graph.index[choice], m_analysis.ops());
                // The branch for true is listed first.
                if (const GraphId other = predicate && call ? call->functions[*predicate != 0 ? 1 : 0] : kNoGraph;
                    other != kNoGraph)
                    m_isUntakenBranch[other] = true;
            }
        }
    });
    return m_isUntakenBranch[function];
}

std::vector<NodeId> CheckContext::convertedNodes(std::initializer_list<std::string_view> ops) const
{
    if (graph.id != kMainGraph)
        return {};
    return filtered(index.withOp(ops), [&](NodeId id) { return becomesLayer(id); });
}

Finding& CheckContext::report(Severity severity, NodeId node, std::string message)
{
    // No runtime builds a function that nothing calls.
    if (!graph.isInUse)
        severity = std::max(severity, Severity::Warning);
    Finding& finding = m_findings.emplace_back(Finding{.check = std::string(m_check),
                                                       .severity = severity,
                                                       .graph = graph.id,
                                                       .node = node,
                                                       .message = std::move(message)});
    if (node != kNoNode)
        finding.chain = {node};
    return finding;
}

} // namespace gm
