#include "checks/check_context.h"

#include "analysis/endpoints.h"
#include "analysis/training.h"

namespace gm {

ModelUse::ModelUse(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    std::vector<NodeId> roots = nodesOf(findEndpoints(analysis).outputs);
    if (analysis.ops().isIr())
        std::ranges::copy_if(index.ids(), std::back_inserter(roots),
                             [&](NodeId id) { return isOneOf(index.op(id), {"Result", "Assign", "Parameter"}); });
    else
        trainingFlags = findTrainingFlags(analysis);
    isNeeded = upstreamOf(index, std::move(roots));
}

Finding& CheckContext::report(Severity severity, NodeId node, std::string message)
{
    // No runtime builds a function that nothing calls.
    if (!graph.isInUse)
        severity = std::max(severity, Severity::Warning);
    Finding& finding = m_findings.emplace_back(Finding{
        .check = m_check, .severity = severity, .graph = graph.id, .node = node, .message = std::move(message)});
    if (node != kNoNode)
        finding.chain = {node};
    return finding;
}

const OpSignature* CheckContext::targetSignature(NodeId node) const
{
    const OpSignature* signature = index.signature(node);
    if (signature == nullptr)
        return nullptr;
    const auto [entry, isNew] = m_isOfTarget.try_emplace(signature);
    if (isNew)
        entry->second =
            target.findOp(signature->name) != nullptr || analysis.ops().findFunction(signature->name) != kNoGraph;
    return entry->second ? signature : nullptr;
}

} // namespace gm
