#include "deploy/isolate/reduce.h"

#include "analysis/liveness.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/temporary_folder.h"
#include "deploy/isolate/anonymize.h"
#include "deploy/isolate/inner_tensors.h"
#include "deploy/verify/feeds.h"
#include "edits/nodes/provenance.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <ranges>

namespace gm {
namespace {

/// Beyond so many, trying each alone would take too long.
constexpr std::size_t kMostSingles = 24;

int sizeOf(const Analysis& model)
{
    int count = 0;
    for (const GraphId graph : model.snapshot().graphIds())
        count += model.snapshot().graphs[graph]->nodes.count();
    return count;
}

/// By halving, among 1 to `most`; 0 if none does.
std::size_t lastThatHolds(std::size_t most, const std::function<bool(std::size_t)>& holds)
{
    const auto counts = std::views::iota(1, static_cast<int>(most) + 1);
    return static_cast<std::size_t>(std::ranges::partition_point(counts, holds) - counts.begin());
}

/// A tensor of each node that a part can end at, in order. For a node without outputs, it stands for the node.
std::vector<Port> endsOf(const GraphAnalysis& graph)
{
    const GraphIndex& index = graph.index;
    const std::vector<bool> isFetchable = markFetchable(graph);
    const std::vector<int> depths = guardDepths(index);
    const std::vector<NodeId> roots = filtered(index.ids(), [&](NodeId id) { return index.uses(id).empty(); });
    std::vector<Port> ends;
    for (const NodeId id : orderOfUse(index, roots)) {
        const std::string& op = index.op(id);
        const auto use = std::ranges::find_if(index.uses(id), [&](const Use& one) {
            const int number = one.isControl() ? -1 : index.tensorNumber({id, one.port});
            return number >= 0 && (isFetchable[number] || !index.hasKnownOutputs(id));
        });
        const bool isOutside = depths[id] == 0 && graph.frames.ofOutputs(id) == kRootFrame;
        const bool isLeaf = isPlaceholder(op) || isConstant(op);
        if (!isOutside || op == "Result" || (isLeaf && !index.uses(id).empty()))
            continue;
        if (use != index.uses(id).end())
            ends.push_back({id, use->port});
        else if (index.uses(id).empty())
            ends.push_back({id, 0});
    }
    return ends;
}

/// Those that no later one needs.
std::vector<Port> lastOf(const GraphIndex& index, std::span<const Port> ends)
{
    std::vector<NodeId> sources;
    for (const Port& end : ends) {
        append(sources, nodesOf(index.inputs(end.node)));
        append(sources, index.controls(end.node));
    }
    const std::vector<bool> isNeeded = upstreamOf(index, sources);
    const std::vector<Port> last = filtered(ends, [&](Port end) { return !isNeeded[end.node]; });
    // On a cycle, each needs the other.
    return last.empty() && !ends.empty() ? std::vector{ends.back()} : last;
}

/// The tensors that can become inputs, in order.
std::vector<std::pair<Port, Shape>> feedableTensorsOf(const Analysis& model, const std::vector<Port>& outputs)
{
    AnalysisOptions options = model.options();
    for (const NodeId id : model.main().index.withOp(isPlaceholder))
        options.inputShapes[model.main().index[id].name] = seededShape(model.main(), id);
    const Analysis sized(model.snapshot(), options);
    std::vector<std::pair<Port, Shape>> tensors;
    for (const Port& port : innerTensorsOf(model.main(), outputs)) {
        // An open batch may be the very fault.
        const Shape& own = model.main().facts(port).shape;
        const Shape& shape = own.hasRank() && own.slice(1).isFullyKnown() ? own : sized.main().facts(port).shape;
        if (shape.hasRank() && !contains(outputs, port.node, &Port::node))
            tensors.emplace_back(port, shape);
    }
    return tensors;
}

class Reducer {
public:
    Reducer(const Analysis& whole, const ReduceOptions& options) : m_whole(whole), m_options(options) {}

    Result<Reduction> run()
    {
        m_best.wholeNodes = sizeOf(m_whole);
        const Result<AnalysisPtr> bare = bareModel(m_whole, m_options.library);
        if (!bare)
            return failure(bare);
        const bool isOtherFile = m_options.triesOwnFormat && &(*bare)->snapshot() != &m_whole.snapshot();
        const Result<std::optional<Failure>> own = attempt(isOtherFile ? m_whole : **bare);
        if (!own || !*own)
            return own.map([&](const auto&) { return m_best; });
        const Result<std::optional<Failure>> frozen = isOtherFile ? attempt(**bare) : own;
        if (!frozen || !*frozen)
            return frozen ? fail("The model fails only in its own format, and not as a frozen GraphDef, so no part of "
                                 "it can.")
                          : failure(frozen);
        m_failure = **frozen;
        if (!m_failure.isLike(**own))
            m_best.notes.push_back("The part fails as the frozen model does. In its own format: " + (*own)->text);
        keep(*bare, m_failure);
        for (AnalysisPtr before; maySearch() && std::exchange(before, m_best.part) != m_best.part;) {
            cutOutputs();
            cutInputs();
            if (const AnalysisPtr inlined = afterPass("inline-calls"))
                fails(inlined);
            // What sets up a loop is mostly arithmetic on sizes.
            if (const AnalysisPtr folded = before == m_best.part ? afterPass("fold-constants") : nullptr;
                folded && sizeOf(*folded) < sizeOf(*m_best.part))
                fails(folded);
        }
        if (m_options.anonymizes && maySearch())
            anonymizeBest();
        return m_done.map([&] { return m_best; });
    }

private:
    bool maySearch() const { return m_done && (m_options.stop == nullptr || !*m_options.stop); }

    Result<std::optional<Failure>> attempt(const Analysis& model)
    {
        ++m_best.runs;
        return m_options.trial(model);
    }

    AnalysisPtr afterPass(const char* name) const
    {
        return afterSteps(m_best.part, m_options.library, {{Step::Kind::Pass, name}});
    }

    void keep(const AnalysisPtr& part, const Failure& failure)
    {
        const Result<AnalysisPtr> packed = withOwnWeightsOnly(part, *m_best.folder);
        m_best.part = packed.value_or(part);
        m_best.failure = failure.text;
        if (!m_isAnonymized) {
            m_best.nodes.clear();
            for (const NodeId id : part->main().index.order()) {
                if (const NodeRef node = findSource(m_whole, part->main().index[id]);
                    node.exists() && !isPlaceholder(part->main().index.op(id)))
                    m_best.nodes.push_back(node);
            }
        }
        m_done = packed.and_then([&](const AnalysisPtr&) { return m_options.report(m_best, true); });
    }

    /// Makes it the best if it does.
    bool fails(const AnalysisPtr& part)
    {
        if (!maySearch())
            return false;
        const Result<std::optional<Failure>> outcome = attempt(*part);
        if (outcome && *outcome && (*outcome)->isLike(m_failure) && maySearch()) {
            keep(part, **outcome);
            return true;
        }
        m_done = outcome.and_then([&](const auto&) { return m_options.report(m_best, false); });
        return false;
    }

    bool failsCut(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed = {})
    {
        const AnalysisPtr part = cutOut(model, outputs, fed);
        const GraphIndex& index = part->main().index;
        std::vector<std::string> nodes =
            mapped(index.ids(), [&](NodeId id) { return index.op(id) + " " + index[id].name; });
        std::ranges::sort(nodes);
        const auto [tried, isNew] = m_tried.try_emplace(std::hash<std::string>()(join(nodes)));
        // One that is no smaller than the best needs no run.
        if (isNew && sizeOf(*part) < sizeOf(*m_best.part))
            tried->second = fails(part);
        return tried->second;
    }

    void cutOutputs()
    {
        const AnalysisPtr model = m_best.part;
        const GraphIndex& index = model->main().index;
        const std::vector<Port> ends = endsOf(model->main());
        if (ends.empty())
            return;
        const auto upTo = [&](std::size_t count) { return lastOf(index, std::span(ends).first(count)); };
        std::vector<Port> outputs =
            upTo(1 + lastThatHolds(ends.size() - 1, [&](std::size_t count) { return !failsCut(model, upTo(count)); }));
        if (failsCut(model, {outputs.back()}))
            return;
        failsCut(model, outputs);
        if (outputs.size() > kMostSingles)
            return;
        for (const Port& dropped : std::vector(outputs)) {
            std::vector<Port> rest = outputs;
            std::erase(rest, dropped);
            outputs = !rest.empty() && failsCut(model, rest) ? rest : outputs;
        }
    }

    void cutInputs()
    {
        const AnalysisPtr model = m_best.part;
        const std::vector<Port> outputs = lastOf(model->main().index, endsOf(model->main()));
        const std::vector<std::pair<Port, Shape>> tensors = feedableTensorsOf(*model, outputs);
        const auto firstOf = [&](std::size_t count) {
            const auto first = std::span(tensors).first(count);
            return std::map(first.begin(), first.end());
        };
        const std::size_t count =
            lastThatHolds(tensors.size(), [&](std::size_t one) { return failsCut(model, outputs, firstOf(one)); });
        // Halving stops at the first tensor that the fault needs, and branches beside it are left.
        std::map<Port, Shape> fed = firstOf(count);
        const auto rest = std::span(tensors).subspan(count);
        for (const auto& [port, shape] : rest.last(std::min(rest.size(), kMostSingles)) | std::views::reverse) {
            fed[port] = shape;
            if (!failsCut(model, outputs, fed))
                fed.erase(port);
        }
    }

    void anonymizeBest()
    {
        m_isAnonymized = true;
        const auto keepIfFailing = [&](const AnalysisPtr& part) { return fails(part) ? m_best.part : nullptr; };
        append(m_best.notes, anonymize(m_best.part, keepIfFailing, *m_best.folder));
    }

    const Analysis& m_whole;
    const ReduceOptions& m_options;
    Failure m_failure;
    Reduction m_best{.folder = std::make_shared<const TemporaryFolder>()};
    std::map<std::size_t, bool> m_tried;
    bool m_isAnonymized = false;
    Result<> m_done;
};

} // namespace

std::string Reduction::summary() const
{
    return fmt::format("{} of {} still fail, after {}", sizeOf(*part), counted(wholeNodes, "node"),
                       counted(runs, "run"));
}

Result<Reduction> reduceModel(const Analysis& model, const ReduceOptions& options)
{
    return Reducer(model, options).run();
}

} // namespace gm
