#include "authoring/pass_suggestions.h"

#include "analysis/interface.h"
#include "deploy/verify/feeds.h"
#include "ops/op_kinds.h"
#include "script/run_pass.h"

#include <algorithm>

namespace gm {

PassArguments suggestArguments(const Diagnosis& diagnosis, const Finding& finding, const Pass& pass)
{
    const bool isAboutInput = std::ranges::count(pass.parameters, "shape", &PassParameter::kind) > 0;
    const GraphAnalysis& graph = diagnosis.analysis->graph(isAboutInput ? kMainGraph : finding.graph);
    NodeId node = finding.graph == graph.id ? finding.node : kNoNode;
    if (isAboutInput && (node == kNoNode || !isPlaceholder(graph.index.op(node)))) {
        const std::vector<NodeId>& inputs = interfaceOf(*diagnosis.analysis).inputs;
        const auto open =
            std::ranges::find_if(inputs, [&](NodeId id) { return !graph.facts({id, 0}).shape.isFullyKnown(); });
        node = open != inputs.end() ? *open : kNoNode;
    }
    PassArguments arguments;
    if (node == kNoNode)
        return arguments;
    for (const PassParameter& parameter : pass.parameters) {
        if (parameter.isRequired && isOneOf(parameter.name, {"name", "node", "nodes", "from"}))
            arguments[parameter.name] = graph.index[node].name;
        else if (parameter.name == "graph" && graph.id != kMainGraph)
            arguments[parameter.name] = graph.index.graph().name;
        else if (parameter.kind == "shape" && graph.facts({node, 0}).shape.hasRank())
            arguments[parameter.name] = toString(seededShape(graph, node));
    }
    return arguments;
}

bool mayApply(const Diagnosis& diagnosis, const Pass& pass, const ScriptLimits& limits)
{
    const auto replacesSome = [&](const auto& entry) { return pass.replacesOp(entry.first); };
    if (!pass.replaces.empty() && !pass.parameters.empty())
        return std::ranges::any_of(countOps(diagnosis.snapshot()), replacesSome);
    // What such a pass does is up to the nodes that the user names.
    if (std::ranges::any_of(pass.parameters, [](const PassParameter& parameter) {
            return parameter.isRequired || parameter.kind == "list";
        }))
        return true;
    const Result<PassResult> tried =
        runPass(diagnosis.analysis, {.pass = &pass, .findings = diagnosis.findings, .limits = limits});
    return !tried || !tried->report.changes.empty() || !tried->report.declined.empty() || !tried->report.output.empty();
}

} // namespace gm
