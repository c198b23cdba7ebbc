#include "deploy/verify/coverage.h"

#include "analysis/effects.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/text.h"
#include "edits/rewriter.h"
#include "model/layer.h"
#include "ops/dialect.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

/// A branch or a suppression. Its outcomes are numbered from 0.
struct Fork {
    GraphId graph = kMainGraph;
    NodeId node = kNoNode;
    int outcomes = 2;
    /// The outcomes are then: no box, some places filled, and all of them.
    bool selectsBoxes = false;
    /// All that choose by the same tensor. A run need not wait for any one of them.
    std::vector<NodeId> choosers;
};

/// The number of a fork, and of an outcome.
using Outcomes = std::set<std::pair<Dim, Dim>>;
constexpr Dim kPartlyFilled = 1;

int slotOfChoice(std::string_view op)
{
    return isSwitch(op) ? 1 : 0;
}

/// The failing side of an assertion is no branch to reach.
bool guardsAssertion(const Analysis& model, const GraphIndex& index, NodeId id)
{
    if (isSwitch(index.op(id)))
        return std::ranges::any_of(index.uses(id), [&](const Use& use) { return index.op(use.node) == "Assert"; });
    const auto asserts = [&](GraphId branch) {
        return branch != kNoGraph && !model.graph(branch).index.withOp({"Assert"}).empty();
    };
    return std::ranges::all_of(index.outputTypes(id), [](DType type) { return type == DType::Bool; }) &&
           std::ranges::any_of(functionsUsedBy(index[id], model.ops()), asserts);
}

std::vector<Fork> forksOf(const ValueFlow& flow, const Influences& influences)
{
    std::vector<Fork> forks;
    // The Switch nodes of one cond share their predicate.
    std::map<GraphPort, Fork> branches;
    std::set<GraphPort> assertions;
    for (const auto& [graph, id] : flow.nodes()) {
        const GraphIndex& index = graph.index;
        const std::string& op = index.op(id);
        if (opIs(op, OpKind::Suppression) && flow.model().dialect().hasControlFlow &&
            influences.on({graph.id, {id, 0}}).input)
            forks.push_back({graph.id, id, 3, true});
        if (!opIs(op, OpKind::Switch | OpKind::If | OpKind::Case))
            continue;
        const Port choice = skipIdentities(index, index.input(id, slotOfChoice(op)));
        const Influence influence = influences.on({graph.id, choice});
        if (!choice.exists() || index.op(choice.node) == "LoopCond" || !(influence.input || influence.shape) ||
            graph.facts(choice).singleValue() || (!isCase(op) && graph.facts(choice).dtype != DType::Bool))
            continue;
        const auto outcomes = static_cast<int>(isCase(op) ? index.attr(id, "branches").items().size() : 2);
        branches.try_emplace({graph.id, choice}, Fork{graph.id, id, outcomes}).first->second.choosers.push_back(id);
        if (guardsAssertion(flow.model(), index, id))
            assertions.insert({graph.id, choice});
    }
    for (const auto& [choice, fork] : branches) {
        if (!assertions.contains(choice))
            forks.push_back(fork);
    }
    return forks;
}

/// Adds nodes that write the outcome of each fork into one table. A table can be reached from every function and loop.
class Recorder {
public:
    Recorder(const Analysis& model, const std::vector<Fork>& forks)
        : m_rewriter(model.forTarget(model.options().target)), m_forkCount(std::ssize(forks))
    {
        for (Dim number = 0; number < m_forkCount; ++number)
            record(forks[number], number);
    }

    /// The model, and the tensor with all that has been recorded: outcome * forks + fork.
    std::pair<std::shared_ptr<const Analysis>, Port> finish(const std::vector<Port>& outputs)
    {
        m_graph = &m_rewriter.main();
        m_anchor = kNoNode;
        const Port keys = add("LookupTableExportV2", {table()}, {{"Tkeys", kKeyType}, {"Tvalues", kKeyType}});
        // TensorFlow leaves out what only the unused results of a call need. It keeps what an Assert takes.
        const Tensor truth = makeTensor(DType::Bool, Shape::scalar(), {{1.0}});
        const Port holds = add("Const", {}, {{"dtype", Attr::ofType(DType::Bool)}, {"value", Attr::ofTensor(truth)}});
        for (const Port output : outputs) {
            const DType type = baseType(m_rewriter.base().main().facts(output).dtype);
            const Port used = type == DType::Unknown
                                  ? output
                                  : add("Assert", {holds, output}, {{"T", Attr::ofList({Attr::ofType(type)})}});
            m_graph->addControl(keys.node, used.node);
        }
        for (const NodeId id : m_unawaited)
            m_graph->addControl(keys.node, id);
        return {std::make_shared<const Analysis>(m_rewriter.commit(), m_rewriter.base().options()), keys};
    }

private:
    inline static const Attr kKeyType = Attr::ofType(DType::Int64);

    Port add(const char* op, std::vector<Port> inputs, Attributes attrs = {{"T", kKeyType}})
    {
        const NodeId id = m_graph->add("graphmedic_record", op, inputs, std::move(attrs));
        // That puts it into the loop and the branch of the fork.
        if (inputs.empty() && m_anchor != kNoNode)
            m_graph->addControl(id, m_anchor);
        return {id, 0};
    }

    Port table()
    {
        return add(
            "MutableHashTableV2", {},
            {{"key_dtype", kKeyType}, {"value_dtype", kKeyType}, {"shared_name", Attr::ofString("graphmedic_record")}});
    }

    Port number(Dim value)
    {
        const Tensor tensor = makeTensor(DType::Int64, Shape::scalar(), {{static_cast<double>(value)}});
        return add("Const", {}, {{"dtype", kKeyType}, {"value", Attr::ofTensor(tensor)}});
    }

    Port asKey(Port value, DType type)
    {
        return add("Cast", {value}, {{"SrcT", Attr::ofType(type)}, {"DstT", kKeyType}});
    }

    Port outcomeOfSuppression(NodeId id)
    {
        const std::string op = (*m_graph)[id].op;
        const bool isCombined = op.starts_with("Combined");
        Port filled{id, 3};
        if (op.ends_with("V4") || op.ends_with("V5"))
            filled.index = op.ends_with("V4") ? 1 : 2;
        else if (!isCombined)
            filled =
                add("Size", {{id, 0}}, {{"T", Attr::ofType(DType::Int32)}, {"out_type", Attr::ofType(DType::Int32)}});
        filled = asKey(filled, DType::Int32);
        m_anchor = filled.node;
        const Port places = asKey(m_graph->input(id, isCombined ? 3 : 2), DType::Int32);
        return add("Add", {asKey(add("Greater", {filled, number(0)}), DType::Bool),
                           asKey(add("GreaterEqual", {filled, places}), DType::Bool)});
    }

    void record(const Fork& fork, Dim position)
    {
        m_graph = &m_rewriter.graph(fork.graph);
        std::vector<NodeId> waiting = fork.choosers;
        Port outcome;
        if (fork.selectsBoxes) {
            for (const Use& use : m_graph->uses(fork.node)) {
                if ((*m_graph)[use.node].role == NodeRole::Operation && !isMerge((*m_graph)[use.node].op))
                    waiting.push_back(use.node);
            }
            outcome = outcomeOfSuppression(fork.node);
        } else {
            const std::string& op = (*m_graph)[fork.node].op;
            outcome = asKey(m_graph->input(fork.node, slotOfChoice(op)), isCase(op) ? DType::Int32 : DType::Bool);
            m_anchor = outcome.node;
        }
        const Port key = add("Add", {add("Mul", {outcome, number(m_forkCount)}), number(position)});
        const Port write = add("LookupTableInsertV2", {table(), key, key}, {{"Tin", kKeyType}, {"Tout", kKeyType}});
        for (const NodeId id : waiting)
            m_graph->addControl(id, write.node);
        if (waiting.empty() && fork.graph == kMainGraph)
            m_unawaited.push_back(write.node);
    }

    Rewriter m_rewriter;
    Dim m_forkCount;
    GraphEditor* m_graph = nullptr;
    NodeId m_anchor = kNoNode;
    std::vector<NodeId> m_unawaited;
};

class ForkWatcher {
public:
    ForkWatcher(const Reference& reference, std::vector<Fork> forks) : m_reference(reference), m_forks(std::move(forks))
    {
        const Analysis& original = reference.pairing.original;
        // A recorder needs control edges. Without them, what the branches choose by is fetched itself.
        if (original.dialect().hasControlFlow) {
            m_fetched.emplace_back();
            std::tie(m_watched, m_fetched.front()) = Recorder(original, m_forks).finish(reference.pairing.fetched);
            return;
        }
        m_watched = original.forTarget(original.options().target);
        for (const Fork& fork : m_forks)
            m_fetched.push_back(original.main().index.input(fork.node, 0));
    }

    /// For each run, all that has been reached by its end; nothing for a run that fails.
    std::vector<std::optional<Outcomes>> watch(const std::vector<InputSet>& sets)
    {
        RunRequest request = m_reference.requestFor(sets);
        request.outputs = m_fetched;
        Outcomes all;
        const RunResult result = m_reference.runners.run(m_reference.launch, *m_watched, request);
        return mapped(result.outputs, [&](const std::vector<Tensor>& values) {
            for (Dim nth = 0; nth < std::ssize(values); ++nth)
                addOutcomes(all, values[nth], nth);
            return values.empty() ? std::nullopt : std::optional(all);
        });
    }

    bool isComplete(const Outcomes& reached) const
    {
        for (Dim number = 0; number < std::ssize(m_forks); ++number) {
            if (m_forks[number].selectsBoxes && !reached.contains({number, kPartlyFilled}))
                return false;
        }
        return gapsIn(reached).empty();
    }

    std::vector<std::string> gapsIn(const Outcomes& reached) const
    {
        std::vector<std::string> branches;
        std::vector<std::string> suppressions;
        bool isPartlyFilled = false;
        for (Dim number = 0; number < std::ssize(m_forks); ++number) {
            const Fork& fork = m_forks[number];
            const Node& node = m_reference.pairing.original.graph(fork.graph).index[fork.node];
            if (fork.selectsBoxes) {
                suppressions.push_back(node.name);
                isPartlyFilled = isPartlyFilled || reached.contains({number, kPartlyFilled});
                continue;
            }
            for (Dim outcome = 0; outcome < fork.outcomes; ++outcome) {
                const char* side = outcome == 0 ? "false" : "true";
                if (!reached.contains({number, outcome}))
                    branches.push_back(isCase(node.op) ? fmt::format("branch {} of {}", outcome, node.name)
                                                       : fmt::format("the {} branch of {}", side, node.name));
            }
        }
        std::vector<std::string> gaps;
        if (!branches.empty())
            gaps.push_back(fmt::format("No input reached {}.", joinFirst(branches)));
        if (!suppressions.empty() && !isPartlyFilled)
            gaps.push_back(fmt::format("No input left the places of {} partly empty.", joinFirst(suppressions)));
        return gaps;
    }

private:
    void addOutcomes(Outcomes& all, const Tensor& value, Dim position) const
    {
        const Dim count = std::ssize(m_forks);
        const bool isRecorded = m_watched->dialect().hasControlFlow;
        for (Dim at = 0; at < value.storedCount(); ++at) {
            const double key = value.numberAt(at);
            const Dim outcome = toInteger(isRecorded ? std::floor(key / static_cast<double>(count)) : key);
            const Dim fork =
                isRecorded ? toInteger(key - (static_cast<double>(outcome) * static_cast<double>(count))) : position;
            // A Case takes its last branch for any index that it does not have.
            if (fork >= 0 && fork < count)
                all.emplace(fork,
                            outcome >= 0 && outcome < m_forks[fork].outcomes ? outcome : m_forks[fork].outcomes - 1);
        }
    }

    const Reference& m_reference;
    std::vector<Fork> m_forks;
    std::shared_ptr<const Analysis> m_watched;
    std::vector<Port> m_fetched;
};

/// The magnitudes of the numbers that an op is given. A rewrite may turn their signs, or move them into attributes.
std::set<float> numbersOf(const GraphAnalysis& graph, NodeId id)
{
    // More are weights, or repeat these.
    constexpr Dim kMostElements = 16;
    constexpr float kBoundOfRelu6 = 6;
    std::set<float> numbers;
    const auto add = [&](double number) {
        if (number != 0 && std::abs(number) < std::numeric_limits<float>::max())
            numbers.insert(static_cast<float>(std::abs(number)));
    };
    for (const Port& input : graph.index.inputs(id)) {
        const TensorFacts& facts = graph.facts(input);
        if (!isFloat(facts.dtype))
            continue;
        if (facts.constant != nullptr) {
            for (Dim at = 0; at < std::min(facts.constant->storedCount(), kMostElements); ++at)
                add(facts.constant->numberAt(at));
        } else if (facts.values) {
            std::for_each_n(facts.values->begin(), std::min<Dim>(std::ssize(*facts.values), kMostElements), add);
        }
    }
    for (const char* name : {"min", "max", "eps"})
        add(parseNumber(layer::textOf(graph.index.attr(id, name))).value_or(0));
    if (isOneOf(graph.index.op(id), {"Relu6", "HSwish", "HSigmoid"}))
        numbers.insert(kBoundOfRelu6);
    return numbers;
}

/// A flow has all nodes of a function, also such as the step that Keras traces before its loop and then drops.
std::vector<FlowNode> nodesThatCount(const ValueFlow& flow)
{
    const EffectAccount account(flow.model());
    std::map<GraphId, std::vector<bool>> isLive;
    for (const GraphId function : flow.graphs() | std::views::drop(1)) {
        const GraphIndex& index = flow.model().graph(function).index;
        std::vector<NodeId> roots = filtered(index.ids(), [&](NodeId id) { return account.of(index[id]).mustRun(); });
        append(roots, nodesWithRole(index.graph(), NodeRole::Result));
        isLive[function] = upstreamOf(index, std::move(roots));
    }
    std::vector<FlowNode> nodes;
    for (const FlowNode& node : flow.nodes()) {
        if (node.graph.id == kMainGraph || isLive.at(node.graph.id)[node.id])
            nodes.push_back(node);
    }
    return nodes;
}

} // namespace

std::vector<InputSet> coverBranches(Reference& reference, const Influences& influences,
                                    const std::function<std::vector<InputSet>()>& extraSets)
{
    std::vector<Fork> forks = forksOf(*reference.pairing.flow, influences);
    if (forks.empty())
        return {};
    ForkWatcher watcher(reference, std::move(forks));
    std::vector<InputSet> added;
    std::optional<Outcomes> reached = watcher.watch(reference.sets).back();
    const std::vector<InputSet> candidates = reached && !watcher.isComplete(*reached) ? extraSets() : added;
    if (!candidates.empty()) {
        const std::vector<std::optional<Outcomes>> later = watcher.watch(candidates);
        Outcomes known = reached.value_or(Outcomes());
        for (std::size_t nth = 0; nth < candidates.size(); ++nth) {
            const std::size_t before = known.size();
            known.merge(later[nth].value_or(Outcomes()));
            if (known.size() > before)
                added.push_back(candidates[nth]);
        }
    }
    // A run that failed may have recorded something too, so only those that are kept count.
    if (!added.empty()) {
        std::vector<InputSet> all = reference.sets;
        append(all, added);
        reached = watcher.watch(all).back();
    }
    reference.gaps = reached ? watcher.gapsIn(*reached)
                             : std::vector<std::string>{"It is not known which branches the inputs reached."};
    return added;
}

std::vector<std::string> findLostClamps(const ValueFlow& original, const Influences& influences, const ValueFlow& model)
{
    std::map<float, std::vector<std::string>> clampsByBound;
    for (const auto& [graph, id] : nodesThatCount(original)) {
        const bool clamps = graph.index.is(id, OpKind::Clamp) || graph.index.op(id) == "Relu6";
        if (!clamps || !influences.on({graph.id, {id, 0}}).input)
            continue;
        for (const float bound : numbersOf(graph, id))
            clampsByBound[bound].push_back(graph.index[id].name);
    }
    if (clampsByBound.empty())
        return {};
    std::multiset<float> uses;
    for (const auto& [graph, id] : model.nodes())
        uses.merge(numbersOf(graph, id));
    std::vector<std::string> lost;
    for (const auto& [bound, names] : clampsByBound) {
        if (uses.count(bound) < names.size())
            lost.push_back(fmt::format("{} at {:g}", joinFirst(names), bound));
    }
    return lost;
}

} // namespace gm
