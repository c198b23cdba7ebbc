#include "keys/key_matching.h"

#include "analysis/calls.h"
#include "analysis/loops.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "base/containers.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

/// Follows the outputs of one restore op to the variables that they fill.
class RestoreTargets {
public:
    RestoreTargets(const Analysis& analysis, const GraphAnalysis& graph, NodeId restore)
        : m_main(analysis.main().index), m_graph(graph),
          m_uses(graph.index.uses(restore).begin(), graph.index.uses(restore).end())
    {
        std::ranges::stable_sort(m_uses, {}, &Use::port);
        if (graph.id == kMainGraph)
            return;
        m_arguments = nodesWithRole(graph.index.graph(), NodeRole::Argument);
        const auto callsIt = [&](NodeId id) {
            const std::optional<Call> call = callOf(m_main[id], analysis.ops());
            return call && call->kind == CallKind::Plain && call->functions.front() == graph.id;
        };
        m_caller = valueOr(findIf(m_main.callers(), callsIt), kNoNode);
    }

    NodeId variableFor(int output) const
    {
        constexpr std::size_t kMostVisited = 16;
        std::vector<std::span<const Use>> open{std::ranges::equal_range(m_uses, output, {}, &Use::port)};
        for (std::size_t next = 0; next < std::min(open.size(), kMostVisited); ++next) {
            for (const Use& use : std::span(open[next])) {
                const std::string& op = m_graph.index.op(use.node);
                if (!use.isControl() && opIs(op, OpKind::Overwrite))
                    return variableBehind(m_graph.index.input(use.node, 0));
                if (!use.isControl() && op == "Identity")
                    open.push_back(m_graph.index.uses(use.node));
            }
        }
        return kNoNode;
    }

private:
    /// TensorFlow 2 restores in a function, which gets the variables as arguments.
    NodeId variableBehind(Port handle) const
    {
        handle = skipIdentities(m_graph.index, handle);
        if (m_graph.id != kMainGraph) {
            const auto argument = std::ranges::lower_bound(m_arguments, handle.node);
            if (m_caller == kNoNode || argument == m_arguments.end() || *argument != handle.node)
                return kNoNode;
            handle = skipIdentities(m_main, m_main.input(m_caller, static_cast<int>(argument - m_arguments.begin())));
        }
        return handle.exists() && isVariable(m_main[handle.node].op) ? handle.node : kNoNode;
    }

    const GraphIndex& m_main;
    const GraphAnalysis& m_graph;
    /// By output.
    std::vector<Use> m_uses;
    std::vector<NodeId> m_arguments;
    NodeId m_caller = kNoNode;
};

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
    const RestoreTargets targets(analysis, graph, restore);
    for (int at = 0; names != nullptr && at < std::min(std::ssize(names->strings), std::ssize(types)); ++at) {
        WantedKey key{.key = names->strings[at],
                      .dtype = types[at],
                      .graph = graph.id,
                      .restore = restore,
                      .variable = targets.variableFor(at)};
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
std::vector<WantedKey> keysOfSaver(const Analysis& analysis)
{
    const GraphIndex& main = analysis.main().index;
    const std::vector<NodeId> roots = rootsOf(analysis.snapshot(), main, Root::Kind::Restore);
    const std::vector<bool> isRun = upstreamOf(main, roots.empty() ? main.ids() : roots);
    const std::vector<bool> isCalled = graphsCalledBy(analysis, isRun);
    std::vector<WantedKey> wanted;
    for (const GraphId graph : analysis.snapshot().graphIds()) {
        for (const NodeId id : analysis.graph(graph).index.withKind(OpKind::Restore)) {
            if (graph == kMainGraph ? isRun[id] : isCalled[graph])
                addRestoredKeys(analysis, analysis.graph(graph), id, wanted);
        }
    }
    return wanted;
}

} // namespace

std::vector<WantedKey> findWantedKeys(const Analysis& analysis)
{
    std::vector<WantedKey> wanted = keysOfSaver(analysis);
    const GraphAnalysis& main = analysis.main();
    // Beside a saver, a variable that it leaves out is local, and gets its value from the host.
    if (!wanted.empty())
        return wanted;
    for (const NodeId id : main.index.withKind(OpKind::Variable)) {
        const DType* type = main.index[id].attrs["dtype"].type();
        if (type != nullptr)
            wanted.push_back(
                {.key = main.index[id].name, .dtype = *type, .shape = shapeOfVariable(main, id), .variable = id});
    }
    return wanted;
}

} // namespace gm
