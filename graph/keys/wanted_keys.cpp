#include "keys/wanted_keys.h"

#include "analysis/calls.h"
#include "analysis/endpoints.h"
#include "analysis/loops.h"
#include "analysis/roots.h"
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

/// Other restores serve a warm start, moving averages or a file that the caller names, and not the model's checkpoint.
/// Only a file without a `saver_def` leaves all of them in question.
std::vector<std::pair<GraphId, NodeId>> nodesOfSaver(const Analysis& analysis)
{
    const Snapshot& snapshot = analysis.snapshot();
    const GraphIndex& main = analysis.main().index;
    const std::vector<NodeId> roots = rootsOf(snapshot, main, Root::Kind::Restore);
    const std::vector<bool> isRun = upstreamOf(main, roots.empty() ? main.ids() : roots);
    std::vector<std::pair<GraphId, NodeId>> nodes;
    for (const NodeId id : main.ids()) {
        if (isRun[id])
            nodes.emplace_back(kMainGraph, id);
    }
    std::set<GraphId> seen;
    for (std::size_t next = 0; snapshot.graphs.size() > 1 && next < nodes.size(); ++next) {
        const Node& node = analysis.graph(nodes[next].first).index[nodes[next].second];
        for (const GraphId function : functionsUsedBy(node, analysis.ops())) {
            for (const NodeId id :
                 seen.insert(function).second ? analysis.graph(function).index.ids() : std::vector<NodeId>())
                nodes.emplace_back(function, id);
        }
    }
    return nodes;
}

} // namespace

std::vector<WantedKey> findWantedKeys(const Analysis& analysis)
{
    std::vector<WantedKey> wanted;
    for (const auto& [graph, id] : nodesOfSaver(analysis)) {
        if (isOneOf(analysis.graph(graph).index.op(id), {"RestoreV2", "Restore", "RestoreSlice"}))
            addRestoredKeys(analysis, analysis.graph(graph), id, wanted);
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
