#include "analysis/loops.h"

#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

constexpr int kMostTests = 64;

std::optional<LoopVariable> variableOf(const GraphIndex& index, NodeId merge, NodeId condition)
{
    LoopVariable variable{.merge = merge};
    for (const Port& port : index.inputs(merge)) {
        if (port.exists())
            (index.is(port.node, OpKind::NextIteration) ? variable.next : variable.enter) = port.node;
    }
    for (const Use& use : index.uses(merge)) {
        if (use.slot == 0 && index.is(use.node, OpKind::Switch) && index.producer(use.node, 1) == condition)
            variable.branch = use.node;
    }
    if (variable.branch == kNoNode || !index.is(variable.enter, OpKind::Enter) ||
        !index.input(variable.enter, 0).exists() || !index.input(variable.next, 0).exists())
        return std::nullopt;
    for (const Use& use : index.uses(variable.branch)) {
        if (use.port == 0 && index.is(use.node, OpKind::Exit))
            variable.exits.push_back(use.node);
    }
    return variable;
}

/// How often one comparison holds.
std::optional<std::int64_t> tripsAllowedBy(const GraphAnalysis& graph, const Loop& loop, NodeId comparison)
{
    const std::string& op = graph.index.op(comparison);
    if (!isOneOf(op, {"Less", "LessEqual", "Greater", "GreaterEqual"}))
        return std::nullopt;
    for (const int slot : {0, 1}) {
        const LoopVariable* variable = loop.variableAt(graph.index.source(comparison, slot));
        const std::optional<Counter> counter = variable != nullptr ? counterOf(graph, *variable) : std::nullopt;
        const std::optional<double> bound = graph.inputFacts(comparison, 1 - slot).singleValue();
        if (!counter || !bound)
            continue;
        const std::int64_t sign = op.starts_with("Less") == (slot == 0) ? 1 : -1;
        const std::int64_t distance = (sign * (toInteger(*bound) - counter->start)) + (op.ends_with("Equal") ? 1 : 0);
        if (distance <= 0)
            return 0;
        if (sign * counter->step > 0)
            return ((distance - 1) / (sign * counter->step)) + 1;
    }
    return std::nullopt;
}

} // namespace

const LoopVariable* Loop::variableAt(NodeId node) const
{
    return findIf(variables, [&](const LoopVariable& one) { return one.merge == node || one.branch == node; });
}

std::vector<Loop> findLoops(const GraphAnalysis& graph)
{
    const std::vector<Frame>& frames = graph.frames.all();
    std::vector<Loop> loops(frames.size());
    for (FrameId id = 1; id < std::ssize(frames); ++id) {
        const bool hasOneCondition =
            frames[id].conditions.size() == 1 && graph.index.input(frames[id].conditions.front(), 0).exists();
        loops[id] = {.frame = id, .condition = hasOneCondition ? frames[id].conditions.front() : kNoNode};
    }
    if (frames.size() <= 1)
        return {};
    for (const NodeId id : graph.index.order()) {
        for (FrameId frame = graph.frames.of(id); frame != kRootFrame; frame = frames[frame].parent)
            loops[frame].nodes.push_back(id);
        Loop& loop = loops[graph.frames.of(id)];
        const auto closesLoop = [&](Port port) { return graph.index.isBackEdge(port.node, id); };
        if (loop.condition == kNoNode || std::ranges::none_of(graph.index.inputs(id), closesLoop))
            continue;
        if (std::optional<LoopVariable> variable = variableOf(graph.index, id, loop.condition))
            loop.variables.push_back(*std::move(variable));
        else
            loop.condition = kNoNode;
    }
    std::erase_if(loops, [](const Loop& loop) { return loop.condition == kNoNode || loop.variables.empty(); });
    return loops;
}

std::optional<Counter> counterOf(const GraphAnalysis& graph, const LoopVariable& variable)
{
    const GraphIndex& index = graph.index;
    const TensorFacts& first = graph.inputFacts(variable.enter, 0);
    const std::optional<double> start = first.singleValue();
    const NodeId sum = index.source(variable.next, 0);
    if (!start || !isInteger(first.dtype) || first.shape.rank() != 0 || !index.is(sum, OpKind::Add | OpKind::Subtract))
        return std::nullopt;
    const bool subtracts = index.op(sum) == "Sub";
    for (int slot = 0; slot < (subtracts ? 1 : 2); ++slot) {
        const std::optional<double> step = graph.inputFacts(sum, 1 - slot).singleValue();
        if (step && *step != 0 && std::abs(*step) + std::abs(*start) < INT32_MAX &&
            skipIdentities(index, index.input(sum, slot)) == Port{variable.branch, 1})
            return Counter{toInteger(*start), toInteger(subtracts ? -*step : *step)};
    }
    return std::nullopt;
}

std::optional<std::int64_t> tripCount(const GraphAnalysis& graph, const Loop& loop)
{
    std::int64_t fewest = INT64_MAX;
    std::vector<Port> open{graph.index.input(loop.condition, 0)};
    for (int step = 0; !open.empty(); ++step) {
        const NodeId test = skipIdentities(graph.index, takeLast(open)).node;
        if (test == kNoNode || step > kMostTests)
            return std::nullopt;
        if (graph.index.op(test) == "LogicalAnd")
            append(open, graph.index.inputs(test));
        else if (const std::optional<std::int64_t> trips = tripsAllowedBy(graph, loop, test))
            fewest = std::min(fewest, *trips);
        else
            return std::nullopt;
    }
    return fewest;
}

} // namespace gm
