#include "analysis/wanted_keys.h"

#include "analysis/calls.h"
#include "analysis/endpoints.h"
#include "analysis/loops.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// TensorFlow 2 restores in a function, which gets the variables as arguments.
NodeId variableBehind(const Analysis& analysis, const GraphAnalysis& graph, Port handle)
{
    const GraphIndex& main = analysis.main().index;
    handle = skipIdentities(graph.index, handle);
    if (graph.id != kMainGraph) {
        const std::vector<NodeId> arguments = nodesWithRole(graph.index.graph(), NodeRole::Argument);
        const auto position = static_cast<int>(std::ranges::find(arguments, handle.node) - arguments.begin());
        const auto caller = std::ranges::find_if(main.ids(), [&](NodeId id) {
            const std::optional<Call> call = callOf(main[id], analysis.ops());
            return call && call->kind == CallKind::Plain && call->functions.front() == graph.id;
        });
        handle = caller == main.ids().end() ? Port() : skipIdentities(main, main.input(*caller, position));
    }
    return handle.exists() && isVariable(main[handle.node].op) ? handle.node : kNoNode;
}

NodeId variableRestoredFrom(const Analysis& analysis, const GraphAnalysis& graph, Port restored)
{
    constexpr std::size_t kMostVisited = 16;
    std::vector<Port> open{restored};
    for (std::size_t next = 0; next < std::min(open.size(), kMostVisited); ++next) {
        for (const Use& use : graph.index.uses(open[next].node)) {
            const std::string& op = graph.index.op(use.node);
            if (use.port == open[next].index && isOneOf(op, {"Assign", "AssignVariableOp"}))
                return variableBehind(analysis, graph, graph.index.input(use.node, 0));
            if (use.port == open[next].index && op == "Identity")
                open.push_back({use.node, 0});
        }
    }
    return kNoNode;
}

Shape shapeOfVariable(const GraphAnalysis& main, NodeId variable)
{
    const TensorFacts& facts = main.facts({variable, 0});
    return facts.contents ? facts.contents->shape : facts.shape;
}

void addRestoredKeys(const Analysis& analysis, const GraphAnalysis& graph, NodeId restore,
                     std::vector<WantedKey>& wanted)
{
    const Tensor* names = graph.inputFacts(restore, 1).constant;
    const Tensor* slices = graph.inputFacts(restore, 2).constant;
    const std::span<const DType> types = graph.index.outputTypes(restore);
    for (int at = 0; names != nullptr && at < std::min(std::ssize(names->strings), std::ssize(types)); ++at) {
        WantedKey key{.key = names->strings[at],
                      .dtype = types[at],
                      .graph = graph.id,
                      .restore = restore,
                      .variable = variableRestoredFrom(analysis, graph, {restore, at})};
        if (slices != nullptr && !slices->strings.empty())
            key.slice = slices->strings[std::min<std::size_t>(at, slices->strings.size() - 1)];
        const std::string sizes = join(split(key.slice.substr(0, key.slice.rfind(' ')), ' '), ",");
        key.shape =
            key.slice.empty() ? shapeOfVariable(analysis.main(), key.variable) : parseShape(sizes).value_or(Shape());
        wanted.push_back(std::move(key));
    }
}

} // namespace

std::vector<WantedKey> findWantedKeys(const Analysis& analysis)
{
    std::vector<WantedKey> wanted;
    for (const GraphId graphId : analysis.snapshot().graphIds()) {
        const GraphAnalysis& graph = analysis.graph(graphId);
        for (const NodeId id : graph.isInUse ? graph.index.ids() : std::vector<NodeId>()) {
            if (isOneOf(graph.index.op(id), {"RestoreV2", "Restore", "RestoreSlice"}))
                addRestoredKeys(analysis, graph, id, wanted);
        }
    }

    const GraphAnalysis& main = analysis.main();
    // Beside a saver, a variable that it leaves out is local, and gets its value from the host.
    const bool hasSaver = !wanted.empty();
    for (const NodeId id : hasSaver ? std::vector<NodeId>() : main.index.ids()) {
        const DType* type = isVariable(main.index.op(id)) ? main.index[id].attrs["dtype"].type() : nullptr;
        if (type != nullptr)
            wanted.push_back(
                {.key = main.index[id].name, .dtype = *type, .shape = shapeOfVariable(main, id), .variable = id});
    }
    return wanted;
}

} // namespace gm
