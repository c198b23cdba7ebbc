#include "deploy/split/partition.h"

#include "analysis/calls.h"
#include "analysis/cost.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"
#include "deploy/split/minimum_cut.h"
#include "ops/op_table.h"

namespace gm {
namespace {

// What is lost where a node runs on the host, and what a tensor costs that crosses. No number of light ops makes up
// for one more tensor.
constexpr std::int64_t kCrossing = 1 << 20;
constexpr std::int64_t kWorthOfProduct = 6 * kCrossing;
constexpr std::int64_t kWorthOfConvolution = 96 * kCrossing;
constexpr std::int64_t kWorthOfAllWork = 1000 * kCrossing;
constexpr std::int64_t kCostOfPart = 48 * kCrossing;
constexpr int kMostPartsInTarget = 4;

/// Without the share of the work.
std::int64_t worthAsLayer(const GraphAnalysis& graph, NodeId id)
{
    if (graph.index.is(id, OpKind::Convolution | OpKind::TransposedConvolution))
        return kWorthOfConvolution;
    const TensorFacts& table = graph.inputFacts(id, 0);
    const bool isEmbedding = graph.index.is(id, OpKind::Gather) && table.constant != nullptr && isFloat(table.dtype) &&
                             table.shape.rank() > 1;
    return isEmbedding || graph.index.row(id).work != nullptr ? kWorthOfProduct : 0;
}

/// A stage of 0 to `last` for each node, as the number of its vertices that lie with the sink.
class StageProblem {
public:
    StageProblem(NodeId idLimit, Stage last) : m_last(last), m_first(idLimit) {}

    void addNode(NodeId id, std::int64_t costOnHost, std::int64_t costInTarget)
    {
        m_first[id] = m_problem.addVertices(m_last);
        for (Stage stage = 0; stage <= m_last; ++stage) {
            const int here = stage == 0 ? CutProblem::kSink : reaches(id, stage);
            const int next = stage == m_last ? CutProblem::kSource : reaches(id, stage + 1);
            m_problem.arcs.push_back({next, here, isInTarget(stage) ? costInTarget : costOnHost});
            if (stage > 0 && stage < m_last)
                m_problem.arcs.push_back({here, next, CutProblem::kForbidden});
        }
    }

    void keepInOrder(NodeId earlier, NodeId later)
    {
        for (Stage stage = 1; stage <= m_last; ++stage)
            m_problem.arcs.push_back({reaches(later, stage), reaches(earlier, stage), CutProblem::kForbidden});
    }

    /// The cost is paid once at each border, however many consumers lie beyond it.
    void addTensor(NodeId producer, const std::vector<NodeId>& consumers, std::int64_t cost)
    {
        for (Stage stage = 1; stage <= m_last && !consumers.empty(); ++stage) {
            const int any = consumers.size() == 1 ? reaches(consumers.front(), stage) : m_problem.addVertices(1);
            m_problem.arcs.push_back({reaches(producer, stage), any, cost});
            for (const NodeId consumer : std::span(consumers).subspan(consumers.size() == 1 ? 1 : 0))
                m_problem.arcs.push_back({any, reaches(consumer, stage), CutProblem::kForbidden});
        }
        for (const NodeId consumer : consumers)
            keepInOrder(producer, consumer);
    }

    std::int64_t solve(const std::vector<NodeId>& nodes, std::vector<Stage>& stages) const
    {
        const MinimumCut cut = minimumCutOf(m_problem);
        for (const NodeId id : nodes)
            stages[id] = static_cast<Stage>(
                std::count(cut.isWithSink.begin() + m_first[id], cut.isWithSink.begin() + m_first[id] + m_last, true));
        return cut.cost;
    }

private:
    int reaches(NodeId id, Stage stage) const { return m_first[id] + stage - 1; }

    Stage m_last;
    std::vector<int> m_first;
    CutProblem m_problem;
};

} // namespace

Partitioner::Partitioner(const Analysis& model, const std::vector<Port>& outputs)
    : m_model(model), m_index(model.main().index), m_effects(model), m_order(m_index, m_effects),
      m_depths(guardDepths(m_index)), m_worth(m_index.idLimit(), kWorthOfOp)
{
    for (const Port& output : outputs)
        m_outputs.insert(output.node);
    m_isNeeded = reachedFrom(nodesOf(outputs), m_index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        append(open, nodesOf(m_index.inputs(id)));
        append(open, filtered(m_index.controls(id), [&](NodeId source) { return isBinding(source, id); }));
    });
    weigh();
}

bool Partitioner::isBinding(NodeId source, NodeId waiting) const
{
    return source != kNoNode && (isGuarded(source) || m_order.mustWait(waiting, source));
}

bool Partitioner::isGuarded(NodeId id) const
{
    return m_depths[id] > 0 || m_model.main().frames.ofOutputs(id) != kRootFrame;
}

void Partitioner::weigh()
{
    std::vector<double> work(m_index.idLimit());
    double allWork = 0;
    for (const NodeId id : markedNodes(m_index, m_isNeeded)) {
        const auto count = [&](const GraphAnalysis& graph, NodeId node) {
            m_worth[id] += worthAsLayer(graph, node);
            work[id] += workOf(graph, node).multiplyAdds;
        };
        count(m_model.main(), id);
        if (std::vector<GraphId> functions = functionsUsedBy(m_index[id], m_model.ops()); !functions.empty()) {
            const std::vector<bool> isCalled = graphsCalledFrom(m_model, std::move(functions));
            for (const GraphId function : m_model.snapshot().graphIds()) {
                for (const NodeId node :
                     isCalled[function] ? m_model.graph(function).index.ids() : std::vector<NodeId>())
                    count(m_model.graph(function), node);
            }
        }
        allWork += work[id];
    }
    for (const NodeId id : m_index.ids())
        m_worth[id] += work[id] > 0 ? static_cast<std::int64_t>(work[id] / allWork * kWorthOfAllWork) : 0;
}

std::vector<Stage> Partitioner::copiedNodes(const SideChoices& placement) const
{
    std::vector<Stage> stages(m_index.idLimit(), kNotNeeded);
    for (const NodeId id : m_index.order()) {
        if (!m_isNeeded[id])
            continue;
        const bool isSameEverywhere =
            m_index.is(id, OpKind::Placeholder | OpKind::StaticTable) || m_effects.of(m_index[id]).isPure();
        const auto isCopied = [&](Port input) { return input.exists() && stages[input.node] == kAnyStage; };
        // What is computed from an input is computed once.
        const auto isInput = [&](Port input) { return m_index.is(input.node, OpKind::Placeholder); };
        const bool isFree =
            isSameEverywhere && !isGuarded(id) && !m_outputs.contains(id) && !placement.onHost.contains(id) &&
            std::ranges::all_of(m_index.inputs(id), isCopied) && std::ranges::none_of(m_index.inputs(id), isInput) &&
            std::ranges::none_of(m_index.controls(id), [&](NodeId source) { return isBinding(source, id); });
        stages[id] = isFree ? kAnyStage : 0;
    }
    return stages;
}

std::int64_t Partitioner::costOfCrossing(Port tensor) const
{
    const TensorFacts& facts = m_model.main().facts(tensor);
    if (isGuarded(tensor.node) || isRef(facts.dtype) || facts.dtype == DType::Unknown ||
        facts.dtype == DType::Resource || facts.dtype == DType::Variant)
        return CutProblem::kForbidden;
    // A consumer does better with sizes that it knows.
    if (!facts.shape.hasRank())
        return 3 * kCrossing;
    return facts.shape.slice(1).isFullyKnown() ? kCrossing : kCrossing * 3 / 2;
}

std::int64_t Partitioner::solve(const SideChoices& placement, int partsInTarget, std::vector<Stage>& stages) const
{
    const auto isPlaced = [&](NodeId id) { return id != kNoNode && stages[id] >= 0; };
    const std::vector<NodeId> nodes = filtered(m_index.ids(), isPlaced);
    StageProblem problem(m_index.idLimit(), 2 * partsInTarget);
    for (const NodeId id : nodes)
        problem.addNode(id, m_worth[id] + (placement.wantedInTarget.contains(id) ? kWorthOfConvolution : 0),
                        placement.onHost.contains(id) ? CutProblem::kForbidden : 0);
    for (const NodeId id : nodes) {
        std::map<int, std::vector<NodeId>> consumers;
        for (const Use& use : m_index.uses(id)) {
            if (isPlaced(use.node) && (!use.isControl() || isBinding(id, use.node)))
                consumers[use.port].push_back(use.node);
        }
        for (const auto& [port, takers] : consumers)
            problem.addTensor(id, takers, port == kControlPort ? CutProblem::kForbidden : costOfCrossing({id, port}));
    }
    return problem.solve(nodes, stages) + (partsInTarget * kCostOfPart);
}

std::vector<Stage> Partitioner::stagesFor(const SideChoices& placement) const
{
    std::vector<Stage> best = copiedNodes(placement);
    std::int64_t leastCost = solve(placement, 1, best);
    const auto isLeftOut = [&](NodeId id) {
        return best[id] >= 0 && !isInTarget(best[id]) && isLayer(id) && !placement.onHost.contains(id);
    };
    for (int parts = 2; parts <= kMostPartsInTarget && std::ranges::any_of(m_index.ids(), isLeftOut); ++parts) {
        std::vector<Stage> stages = best;
        const std::int64_t cost = solve(placement, parts, stages);
        if (cost >= leastCost)
            break;
        leastCost = cost;
        best = std::move(stages);
    }
    returnSideLines(placement, best);
    return best;
}

void Partitioner::returnSideLines(const SideChoices& placement, std::vector<Stage>& stages) const
{
    const auto isAnchor = [&](NodeId id) { return isLayer(id) || placement.wantedInTarget.contains(id); };
    const auto inTarget = [&](NodeId id) { return isInTarget(stages[id]); };
    const std::vector<NodeId> anchors =
        filtered(m_index.ids(), [&](NodeId id) { return inTarget(id) && isAnchor(id); });
    const std::vector<bool> isJoined =
        reachedFrom(anchors, m_index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
            std::vector<NodeId> beside = nodesOf(m_index.inputs(id));
            append(beside, m_index.controls(id));
            append(beside, mapped(m_index.uses(id), &Use::node));
            append(open,
                   filtered(beside, [&](NodeId other) { return other != kNoNode && stages[other] == stages[id]; }));
        });
    const std::set<Stage> taken(stages.begin(), stages.end());
    for (const NodeId id : anchors.empty() ? anchors : m_index.ids()) {
        if (!inTarget(id) || isJoined[id])
            continue;
        if (taken.contains(stages[id] + 1))
            ++stages[id];
        else if (taken.contains(stages[id] - 1))
            --stages[id];
    }
}

} // namespace gm
