#include "checks/check_context.h"

#include "analysis/liveness.h"
#include "ops/dialect.h"

namespace gm {
namespace {

/// From the node where a tensor got its shape, to the tensor's own.
std::vector<NodeId> pathOfShape(const GraphAnalysis& graph, Port port)
{
    constexpr std::size_t kLongestPath = 256;
    std::vector<NodeId> path;
    while (port.exists() && path.size() < kLongestPath) {
        const NodeId id = port.node;
        path.push_back(id);
        const Shape& shape = graph.facts(port).shape;
        port = valueOr(findIf(graph.index.inputs(id), [&](Port input) {
            const TensorFacts& facts = graph.facts(input);
            const bool holdsIt = facts.dtype == DType::Resource && graph.index.op(id) == "ReadVariableOp";
            return input.exists() && !graph.index.isBackEdge(input.node, id) && (facts.shape == shape || holdsIt);
        }));
    }
    std::ranges::reverse(path);
    return path;
}

void report(CheckContext& context, const ShapeProblem& problem, Severity severity)
{
    constexpr int kMostShown = 4;
    const Node& node = context.index[problem.node];
    const int blamed = problem.conflict.slot;
    std::vector<std::string> descriptions;
    std::vector<NodeId> chain;
    for (int slot = 0; slot < std::ssize(problem.inputShapes); ++slot) {
        const std::vector<NodeId> path = pathOfShape(context.graph, context.index.input(problem.node, slot));
        if (path.empty() || (slot >= kMostShown && slot != blamed))
            continue;
        descriptions.push_back(fmt::format("input {} is {}, from {}", slot, toString(problem.inputShapes[slot]),
                                           context.nameOf(path.front())));
        if (slot == std::max(blamed, 0))
            chain = path;
    }
    Finding& finding =
        context.report(severity, problem.node, "{} ({}) {}{}{}", node.name, node.op, problem.conflict.reason,
                       descriptions.empty() ? "" : ": ", join(descriptions, "; "));
    finding.input = descriptions.empty() ? -1 : std::max(blamed, 0);
    chain.push_back(problem.node);
    finding.chain = std::move(chain);
}

} // namespace

void checkShapeConflict(CheckContext& context)
{
    for (const ShapeProblem& problem : context.graph.imported.problems)
        report(context, problem, errorIf(!context.analysis.dialect().declaresEnds || context.isNeeded(problem.node)));
    if (context.graph.deep.problems.empty())
        return;
    const std::vector<bool> isConditional = conditionalNodes(context.index);
    for (const ShapeProblem& problem : context.graph.deep.problems) {
        // The importer lets these through, so they are certain only where every run gets to them.
        const bool isCertain =
            context.isNeeded(problem.node) && !isConditional[problem.node] && context.graph.isAlwaysCalled;
        report(context, problem, errorIf(isCertain));
    }
}

} // namespace gm
