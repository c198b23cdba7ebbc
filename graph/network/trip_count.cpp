#include "network/dataflow.h"

#include "analysis/layers/layer_inference.h"
#include "base/containers.h"
#include "base/text.h"

#include <algorithm>

namespace gm {
namespace {

/// The position of the argument that the tensor is, or the number of arguments.
std::size_t argumentAt(const GraphIndex& function, Port port)
{
    const std::vector<NodeId> arguments = nodesWithRole(function.graph(), NodeRole::Argument);
    return std::ranges::find(arguments, skipIdentities(function, port).node) - arguments.begin();
}

/// What the body adds to a loop variable in each step.
std::optional<double> stepOf(const GraphAnalysis& body, std::size_t variable)
{
    const std::vector<NodeId> results = nodesWithRole(body.index.graph(), NodeRole::Result);
    const NodeId sum = variable < results.size() ? body.index.source(results[variable], 0) : kNoNode;
    if (!body.index.is(sum, OpKind::Add) || argumentAt(body.index, body.index.input(sum, 0)) != variable)
        return std::nullopt;
    return body.inputFacts(sum, 1).singleValue();
}

} // namespace

std::optional<std::int64_t> tripsOfWhile(const Analysis& analysis, NodeRef loop, const Call& call)
{
    constexpr int kMostTests = 16;
    const GraphAnalysis& condition = analysis.graph(call.functions.back());
    const GraphIndex& index = condition.index;
    std::vector<Port> open =
        mapped(nodesWithRole(index.graph(), NodeRole::Result), [&](NodeId result) { return index.input(result, 0); });
    std::optional<std::int64_t> fewest;
    for (int count = 0; !open.empty(); ++count) {
        const NodeId test = skipIdentities(index, takeLast(open)).node;
        if (count > kMostTests || !isOneOf(index.op(test), {"Less", "LogicalAnd"}))
            return std::nullopt;
        if (index.op(test) == "LogicalAnd") {
            append(open, index.inputs(test));
            continue;
        }
        const std::size_t variable = argumentAt(index, index.input(test, 0));
        const std::optional<double> start =
            analysis.graph(loop.graph).inputFacts(loop.node, static_cast<int>(variable)).singleValue();
        const std::optional<double> step = stepOf(analysis.graph(call.functions.front()), variable);
        const std::optional<double> bound = condition.inputFacts(test, 1).singleValue();
        if (!start || !step || !bound || *step <= 0)
            return std::nullopt;
        fewest = std::min(fewest.value_or(INT64_MAX), toInteger(std::max(std::ceil((*bound - *start) / *step), 0.0)));
    }
    return fewest;
}

std::optional<std::int64_t> tripsOfLayer(const GraphAnalysis& graph, NodeId loop)
{
    const Node& node = graph.index[loop];
    if (node.op == "Loop") {
        const std::optional<double> count = graph.inputFacts(loop, 0).singleValue();
        return count && *count >= 0 ? std::optional(toInteger(*count)) : std::nullopt;
    }
    for (const layer::Record& entry : layer::recordsOf(node, layer::kBodies.front().portMap)) {
        const std::optional<std::int64_t> axis = entry.integer("axis");
        const std::int64_t slot = entry.integer("external_port_id").value_or(-1);
        if (entry.tag != "input" || !axis || slot < 0 || slot >= std::ssize(graph.index.inputs(loop)))
            continue;
        if (const Dim steps = stepsOfSlicing(entry, graph.inputFacts(loop, static_cast<int>(slot)).shape.dim(*axis));
            steps >= 0)
            return steps;
    }
    return std::nullopt;
}

} // namespace gm
