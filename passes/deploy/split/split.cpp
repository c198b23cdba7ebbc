#include "deploy/split/split.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "deploy/split/description.h"
#include "deploy/split/empty_rows.h"
#include "deploy/split/parts.h"
#include "deploy/split/whole.h"
#include "edits/nodes/provenance.h"

#include <cmath>

namespace gm {
namespace {

bool standsInTheWay(const Finding& finding)
{
    return (finding.severity == Severity::Error || finding.isUncertain) && !finding.is(CheckProperty::AboutFormat);
}

/// The node itself, or those of the main graph that lead to its function.
std::vector<NodeId> nodesInMainFor(const Analysis& model, NodeRef node)
{
    if (node.graph == kMainGraph)
        return std::vector<NodeId>(node.exists() ? 1 : 0, node.node);
    const GraphIndex& index = model.main().index;
    return filtered(index.callers(), [&](NodeId id) -> bool {
        return graphsCalledFrom(model, functionsUsedBy(index[id], model.ops()))[node.graph];
    });
}

std::vector<Port> outputsOf(const Split& split)
{
    return mapped(split.outputs, [&](const auto& name) { return split.whole.analysis->main().index.findTensor(name); });
}

/// Repairs what is to run in the target, and gives the host what still fails there, until nothing does.
class CutSearch {
public:
    CutSearch(Split& split, TargetPtr target, const ScriptLimits& limits)
        : m_split(split), m_whole(*split.whole.analysis), m_index(m_whole.main().index), m_target(std::move(target)),
          m_limits(limits), m_outputs(outputsOf(split)), m_partitioner(m_whole, m_outputs)
    {
    }

    Result<> run(const std::vector<std::string>& cuts)
    {
        constexpr int kMostTrials = 40;
        std::vector<Port> asked;
        for (const std::string& name : std::views::reverse(cuts)) {
            const Result<Port> tensor = findCut(name);
            if (!tensor)
                return failure(tensor);
            if (cutAt(*tensor))
                asked.push_back(*tensor);
        }
        barSuppressions();
        for (int trial = 0; trial < kMostTrials; ++trial) {
            placeNodes();
            const PartMaker maker(m_split, m_partitioner, m_stages);
            const Result<bool> loads = tryTarget(maker);
            if (!loads)
                return failure(loads);
            if (const Port* missed = findIf(asked, [&](Port tensor) { return *loads && !maker.crosses(tensor); }))
                return fail("the cut cannot go through {}: it lies in a loop, a branch or a weight, or {} computes "
                            "neither side of it",
                            tensorName(m_index, *missed), m_target->title);
            if (!*loads)
                continue;
            EmptyRows rows = findEmptyRows(m_split.whole.analysis, m_outputs, m_stages);
            if (rows.forHost.empty())
                return rows.axes.empty() ? addHost(maker) : addHostThatPads(rows.axes);
            m_cause = "it fails where nothing is selected";
            m_placement.onHost.merge(rows.forHost);
        }
        return fail("{} fails on ever more of it", m_target->title);
    }

    /// Unrolling frees the layers in a loop of the host's. Where no loop has any, it costs little, and sizes that a
    /// loop over the batch has handed on become constants.
    bool mayGainByUnrolling() const
    {
        const std::vector<NodeId> inLoops = filtered(m_index.ids(), [&](NodeId id) {
            return m_index.is(id, OpKind::While) || m_whole.main().frames.of(id) != kRootFrame;
        });
        const std::vector<NodeId> layers = filtered(inLoops, [&](NodeId id) { return m_partitioner.isLayer(id); });
        const auto isOnHost = [&](NodeId id) { return m_stages[id] >= 0 && !isInTarget(m_stages[id]); };
        return !m_stages.empty() && !inLoops.empty() && (layers.empty() || std::ranges::any_of(layers, isOnHost));
    }

    void notePlaces(const Analysis& model)
    {
        for (const NodeId id : m_index.ids()) {
            if (const NodeRef source = findSource(model, m_index[id]); source.exists() && m_stages[id] >= 0)
                m_split.places.push_back({source, m_index[id].name, isInTarget(m_stages[id])});
        }
    }

private:
    /// It spares a trial of all that lies behind them, which in a detector is most of the nodes.
    void barSuppressions()
    {
        const Diagnosis& whole = m_split.whole;
        if (m_index.withKind(OpKind::Suppression).empty() && m_index.callers().empty())
            return;
        for (const NodeRef node :
             suppressionsForHost(diagnose(m_whole.forTarget(m_target), whole.options, whole.library))) {
            for (const NodeId id : nodesInMainFor(m_whole, node))
                m_placement.onHost.insert(id);
        }
    }

    /// Inlining has put the names of the calls before that of a node, and the user may leave those out.
    Result<Port> findCut(const std::string& name) const
    {
        if (const Port tensor = m_index.findTensor(name); tensor.exists())
            return tensor;
        const std::vector<Port> alike = filtered(m_index.tensors(), [&](Port tensor) {
            return tensorName(m_index, tensor).ends_with("/" + name) ||
                   fmt::format("{}:{}", m_index[tensor.node].name, tensor.index).ends_with("/" + name);
        });
        if (alike.size() == 1)
            return alike.front();
        if (alike.empty())
            return fail("it computes no tensor {} from its inputs", name);
        return fail("{} may be any of {}", name,
                    joinFirst(mapped(alike, [&](Port tensor) { return tensorName(m_index, tensor); })));
    }

    /// The host gets the side that has less work. Returns false, and does nothing, where that end of the network has
    /// been moved along the same path already.
    bool cutAt(Port tensor)
    {
        std::vector<NodeId> consumers;
        for (const Use& use : m_index.uses(tensor.node)) {
            if (use.port == tensor.index)
                consumers.push_back(use.node);
        }
        const std::vector<Stage> stages = m_partitioner.copiedNodes({});
        const auto sideOf = [&](const std::vector<bool>& marks) {
            std::pair<std::int64_t, std::vector<NodeId>> side;
            side.second = filtered(m_index.ids(), [&](NodeId id) { return marks[id] && stages[id] >= 0; });
            for (const NodeId id : side.second)
                side.first += m_partitioner.worthOf(id);
            return side;
        };
        const auto before = sideOf(upstreamOf(m_index, {tensor.node}, Follow::Data));
        const auto behind = sideOf(downstreamOf(m_index, consumers, Along::DataEdges));
        const bool isInput = before.first < behind.first;
        const auto isMoved = [&](NodeId id) { return m_movedEnds.contains({id, isInput}); };
        if (std::ranges::any_of(before.second, isMoved) || std::ranges::any_of(behind.second, isMoved))
            return false;
        m_movedEnds.emplace(tensor.node, isInput);
        const std::vector<NodeId>& forHost = isInput ? before.second : behind.second;
        m_placement.onHost.insert(forHost.begin(), forHost.end());
        for (const NodeId id : isInput ? consumers : std::vector{tensor.node})
            m_placement.wantedInTarget.insert(id);
        return true;
    }

    /// Stages that have nothing between them become one.
    void placeNodes()
    {
        m_stages = m_partitioner.stagesFor(m_placement);
        std::map<Stage, Stage> joined;
        for (const Stage stage : filtered(m_stages, [](Stage one) { return one >= 0; }))
            joined[stage] = stage;
        m_order.clear();
        for (auto& [stage, into] : joined) {
            if (m_order.empty() || isInTarget(m_order.back()) != isInTarget(stage))
                m_order.push_back(stage);
            into = m_order.back();
        }
        for (Stage& stage : m_stages)
            stage = valueOr(findIn(joined, stage), stage);
    }

    /// Returns whether all its parts load.
    Result<bool> tryTarget(const PartMaker& maker)
    {
        if (std::ranges::none_of(m_order, isInTarget))
            return fail("no layer of it would be left for {}{}", m_target->title,
                        m_cause.empty() ? "" : ": " + m_cause);
        m_split.parts.assign(m_order.size(), {});
        m_suspects.clear();
        bool loads = true;
        for (std::size_t nth = 0; nth < m_order.size(); ++nth) {
            if (!isInTarget(m_order[nth]))
                continue;
            Result<ModelPart> part = maker.partOf(m_order[nth], m_target, m_limits);
            if (!part)
                return failure(part);
            loads = !suspectNodesOf(*part, m_order[nth]) && loads;
            m_split.parts[nth] = *std::move(part);
        }
        if (loads)
            return true;
        if (m_suspects.empty())
            return fail("no cut helps: {}", m_cause);
        m_placement.onHost.merge(m_suspects.begin()->second);
        return false;
    }

    /// Returns whether anything stands in the way.
    bool suspectNodesOf(const ModelPart& part, Stage stage)
    {
        const Analysis& repaired = *part.model.analysis;
        const Findings obstacles = filtered(part.model.findings, standsInTheWay);
        std::set<NodeRef> seen;
        for (const Finding& finding : obstacles) {
            if (!seen.insert({finding.graph, finding.graph == kMainGraph ? finding.node : kNoNode}).second)
                continue;
            for (const NodeId inPart : nodesInMainFor(repaired, {finding.graph, finding.node})) {
                for (const NodeId id : nodesInMainFor(m_whole, sourceOf(repaired.main().index, inPart)))
                    suspect(id, stage, finding.repairs.empty() ? Suspicion::Lacking : Suspicion::Declined);
            }
        }
        if (!obstacles.empty())
            m_cause = obstacles.front().cause;
        return !obstacles.empty();
    }

    /// A node that was renamed goes by its first consumer.
    NodeRef sourceOf(const GraphIndex& part, NodeId id) const
    {
        NodeRef source = findSource(m_whole, part[id]);
        for (std::size_t steps = 0; !source.exists() && !part.uses(id).empty() && steps < part.ids().size(); ++steps) {
            id = part.uses(id).front().node;
            source = findSource(m_whole, part[id]);
        }
        return source;
    }

    /// One fault brings others with it: an unknown size, a loop that stays. So the likeliest causes go first, and the
    /// rest is tried again without them.
    enum class Suspicion : std::uint8_t { Lacking, Declined, Input, Layer };

    void suspect(NodeId id, Stage stage, Suspicion suspicion)
    {
        const bool isComputed = m_stages[id] == stage || (m_stages[id] == kAnyStage && !m_index.inputs(id).empty() &&
                                                          !m_index.is(id, OpKind::Placeholder | OpKind::Identity));
        if (isComputed && !m_placement.onHost.contains(id)) {
            m_suspects[m_partitioner.isLayer(id) ? Suspicion::Layer : suspicion].insert(id);
            return;
        }
        // The target cannot take this input, constant or table.
        for (const Use& use : m_index.uses(id)) {
            if (!use.isControl() && (m_stages[use.node] == stage || m_stages[use.node] == kAnyStage))
                suspect(use.node, stage, std::max(suspicion, Suspicion::Input));
        }
    }

    /// The target's parts are made again, since their tensors get other names.
    Result<> addHostThatPads(const std::vector<EmptyAxis>& axes)
    {
        const Diagnosis& whole = m_split.whole;
        std::vector<Stage> stages = m_stages;
        const std::size_t partCount = m_order.size();
        const Split padded{.whole = diagnose(withPaddedRows(whole.analysis, m_outputs, axes, stages, m_order),
                                             m_whole.options(), whole.options, whole.library),
                           .outputs = m_split.outputs};
        const Partitioner partitioner(*padded.whole.analysis, outputsOf(padded));
        const PartMaker maker(padded, partitioner, stages);
        const Result<bool> loads = tryTarget(maker);
        if (!loads || !*loads)
            return fail("{} would fail behind the host's padding: {}", m_target->title,
                        loads ? m_cause : loads.error().message);
        Result<> done = addHost(maker);
        if (m_order.size() > partCount)
            m_split.parts.back().duties = {"a slice"};
        return done;
    }

    Result<> addHost(const PartMaker& maker)
    {
        if (m_order.size() == 1)
            return fail("{} computes all of it, once it is frozen and its calls are inlined", m_target->title);
        for (std::size_t nth = 0; nth < m_order.size(); ++nth) {
            const Stage stage = m_order[nth];
            if (isInTarget(stage))
                continue;
            Result<ModelPart> part = maker.partOf(stage, m_whole.options().target, m_limits);
            if (!part)
                return failure(part);
            if (part->model.hasErrors())
                return fail("the host's part would fail in TensorFlow: {}", part->model.findings.front().cause);
            part->duties = dutiesOf(m_whole, filtered(m_index.ids(), [&](NodeId id) { return m_stages[id] == stage; }),
                                    m_placement.onHost);
            m_split.parts[nth] = *std::move(part);
        }
        for (const ModelPart& part : m_split.parts) {
            append(m_split.steps, part.steps);
            append(m_split.reports, part.reports);
        }
        const WorkShare work = shareOfTarget(m_split.whole.analysis, m_stages);
        if (work.share == 0)
            return fail("no layer of it would be left for {}: {}", m_target->title, m_cause);
        m_split.main = indexOf(m_order, work.busiest);
        m_split.share = work.share;
        m_split.shareInWords = work.text;
        return {};
    }

    Split& m_split;
    const Analysis& m_whole;
    const GraphIndex& m_index;
    TargetPtr m_target;
    ScriptLimits m_limits;
    std::vector<Port> m_outputs;
    Partitioner m_partitioner;
    SideChoices m_placement;
    /// The nodes that the user cuts at, and whether the network starts there.
    std::set<std::pair<NodeId, bool>> m_movedEnds;
    /// By node; and those that have any.
    std::vector<Stage> m_stages;
    std::vector<Stage> m_order;
    std::map<Suspicion, std::set<NodeId>> m_suspects;
    /// Of the last trial.
    std::string m_cause;
};

/// Then the fewest tensors that cross.
std::pair<Split::Merit, std::ptrdiff_t> meritOf(const Split& split)
{
    std::ptrdiff_t tensors = 0;
    for (const ModelPart& part : split.parts)
        tensors += std::ssize(part.outputs);
    return {split.merit(), -tensors};
}

} // namespace

Split::Merit Split::merit() const
{
    return {std::min(std::lround(100 * share), kBestMerit.first),
            -std::ranges::count(parts, true, &ModelPart::runsInTarget)};
}

std::vector<NodeRef> suppressionsForHost(const Diagnosis& model)
{
    std::vector<NodeRef> nodes;
    for (const Finding& finding : model.findings) {
        if (finding.severity == Severity::Error && finding.isUnsupportedOp && !finding.rule && finding.kinds.empty() &&
            finding.wantedRepairs.empty() &&
            model.analysis->graph(finding.graph).index.is(finding.node, OpKind::Suppression))
            nodes.push_back({finding.graph, finding.node});
    }
    return nodes;
}

bool maySplit(const Diagnosis& model)
{
    const Dialect dialect = model.snapshot().dialect;
    return dialect == Dialect::TensorFlow && !model.analysis->target().isReferenceFor(dialect) &&
           std::ranges::any_of(model.findings, standsInTheWay);
}

Result<Split> splitModel(const Diagnosis& model, const std::vector<std::string>& cuts, const ScriptLimits& limits)
{
    const TargetPtr& target = model.analysis->options().target;
    if (model.snapshot().dialect != Dialect::TensorFlow)
        return fail("only a TensorFlow model has parts that TensorFlow can run");
    if (target->isReferenceFor(Dialect::TensorFlow))
        return fail("the target is TensorFlow itself");
    Result<Split> best = fail("");
    for (const LoopsAre loops : {LoopsAre::Kept, LoopsAre::Unrolled}) {
        Result<Split> split = prepareWhole(model, loops, limits);
        if (!split)
            return loops == LoopsAre::Kept ? split : best;
        split->cuts = cuts;
        CutSearch search(*split, target, limits);
        const Result<> found = search.run(cuts);
        if (found && (!best || meritOf(*split) > meritOf(*best))) {
            search.notePlaces(*model.analysis);
            best = *split;
        } else if (!found && loops == LoopsAre::Kept) {
            best = failure(found);
        }
        if (!search.mayGainByUnrolling())
            break;
    }
    return best;
}

} // namespace gm
