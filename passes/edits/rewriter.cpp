#include "edits/rewriter.h"

#include "analysis/calls.h"
#include "analysis/dependence.h"
#include "analysis/liveness.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "base/containers.h"
#include "edits/serving/serving.h"
#include "ops/dialect.h"

namespace gm {
namespace {

void recordRenames(const GraphIndex& before, const GraphEditor& after, Snapshot& snapshot)
{
    std::map<std::string_view, std::string_view> newNames;
    for (const NodeId id : after.editedNodes()) {
        // A name that another node has taken over still means that node.
        if (!after.isNew(id) && after.has(id) && after[id].name != before[id].name &&
            after.find(before[id].name) == kNoNode)
            newNames[before[id].name] = after[id].name;
    }
    for (auto& [nameInFile, present] : snapshot.renames) {
        if (const auto renamed = newNames.find(present); renamed != newNames.end()) {
            present = renamed->second;
            newNames.erase(renamed);
        }
    }
    for (const auto& [old, present] : newNames)
        snapshot.renames.emplace(old, present);
}

/// `varyingArguments` are those of a function that a call is known to hand something that varies.
std::vector<bool> varyingNodesIn(Rewriter& rewriter, GraphId id, Varying how, const std::set<NodeId>& varyingArguments)
{
    using enum OpKind;
    const GraphAnalysis& graph = rewriter.analysis().graph(id);
    const GraphIndex& index = graph.index;
    const auto starts = [&](NodeId node) {
        if (index[node].role == NodeRole::Argument)
            return varyingArguments.contains(node) || (how == Varying::AtAll && rewriter.callersOf(id).empty());
        return index.is(node, Placeholder) ||
               (how == Varying::AtAll && (index.inputs(node).empty() || index.is(node, NextIteration | While) ||
                                          rewriter.effects().of(index[node]).drawsRandom));
    };
    return varyingNodes(index, starts, [&](NodeId node) {
        return index.is(node, how == Varying::AtAll ? Constant | Variable : Measure) ||
               (index.outputTypes(node).size() == 1 && graph.facts({node, 0}).hasAllValues());
    });
}

/// By graph and node. A graph is looked at again when more of what it is handed turns out to vary.
std::vector<std::vector<bool>> varyingNodesOfModel(Rewriter& rewriter, Varying how)
{
    const Analysis& model = rewriter.analysis();
    std::vector<std::vector<bool>> varies(model.snapshot().graphs.size());
    std::vector<std::set<NodeId>> arguments(varies.size());
    const auto hasMark = [&](GraphId graph, NodeId id) {
        return id >= 0 && id < std::ssize(varies[graph]) && varies[graph][id];
    };
    const std::vector<GraphId> all = model.snapshot().graphIds();
    for (std::set<GraphId> open(all.begin(), all.end()); !open.empty();) {
        const GraphId id = open.extract(open.begin()).value();
        varies[id] = varyingNodesIn(rewriter, id, how, arguments[id]);
        // Its own calls, and its callers, which may be loops that hand its results back to it.
        auto calls = rewriter.callersOf(id);
        for (const NodeId caller : model.graph(id).index.callers())
            calls.emplace_back(id, caller);
        for (const auto& [graph, caller] : calls) {
            const GraphIndex& index = model.graph(graph).index;
            const Call call = callOf(index[caller], model.ops()).value_or(Call());
            const auto isCarried = [&](int at) {
                if (call.kind != CallKind::Loop || call.functions[0] == kNoGraph)
                    return false;
                const std::vector<NodeId>& results = rewriter.endsOf(call.functions[0], NodeRole::Result);
                return how == Varying::AtAll || (at < std::ssize(results) && hasMark(call.functions[0], results[at]));
            };
            for (const GraphId function : filtered(call.functions, [](GraphId one) { return one != kNoGraph; })) {
                for (int at = 0; const NodeId argument : rewriter.endsOf(function, NodeRole::Argument)) {
                    if ((isCarried(at) || hasMark(graph, index.input(caller, call.firstArgumentSlot + at).node)) &&
                        arguments[function].insert(argument).second)
                        open.insert(function);
                    ++at;
                }
            }
        }
    }
    return varies;
}

} // namespace

Rewriter::Rewriter(std::shared_ptr<const Analysis> base)
    : m_base(std::move(base)), m_latest(m_base),
      m_variables(std::make_shared<const Variables>(m_base->snapshot().variables)),
      m_metadata(m_base->snapshot().metadata)
{
}

GraphEditor& Rewriter::graph(GraphId id)
{
    if (GraphEditor* open = findIn(m_editors, id))
        return *open;
    return m_editors.try_emplace(id, m_base->graph(id), m_base->ops(), m_editedGraphs).first->second;
}

std::vector<GraphId> Rewriter::graphIds() const
{
    const std::set<GraphId> removed(m_removedFunctions.begin(), m_removedFunctions.end());
    return filtered(m_base->snapshot().graphIds(), [&](GraphId id) { return !removed.contains(id); });
}

std::vector<GraphId> Rewriter::graphsWithKnownCallers() const
{
    return m_base->snapshot().hasObjectGraph() ? std::vector{kMainGraph} : graphIds();
}

void Rewriter::removeUnusedFunctions()
{
    if (m_base->snapshot().graphs.size() == m_removedFunctions.size() + 1)
        return;
    const Snapshot snapshot = commit();
    if (snapshot.hasObjectGraph())
        return;
    const std::vector<bool> isReachable = reachableGraphs(snapshot, OpLookup(snapshot));
    std::ranges::copy_if(snapshot.graphIds(), std::back_inserter(m_removedFunctions),
                         [&](GraphId id) { return !isReachable[id]; });
}

void Rewriter::editMetadata(const std::function<void(Metadata&)>& edit)
{
    Metadata edited = m_metadata ? *m_metadata : Metadata();
    edited.before = m_metadata ? m_metadata : std::make_shared<const Metadata>();
    edit(edited);
    m_metadata = std::make_shared<const Metadata>(std::move(edited));
}

void Rewriter::refresh()
{
    setLatest(std::make_shared<const Analysis>(commit(), m_base->options(), m_latest.get()));
}

void Rewriter::setLatest(std::shared_ptr<const Analysis> analysis)
{
    if (analysis != m_latest)
        m_derived = std::make_unique<Derived>();
    m_latest = std::move(analysis);
}

std::unique_ptr<const Analysis> Rewriter::analyseStrictly(const std::function<void(AnalysisOptions&)>& adjust) const
{
    AnalysisOptions options{.target = m_base->options().target, .trustsNotes = false};
    if (adjust)
        adjust(options);
    return std::make_unique<const Analysis>(commit(), std::move(options));
}

TensorFacts Rewriter::facts(GraphId graph, Port port)
{
    TensorFacts facts = analysedFacts(graph, port);
    facts.dtype = typeOf(graph, port);
    return facts;
}

const TensorFacts& Rewriter::analysedFacts(GraphId graph, Port port) const
{
    static const TensorFacts unknown;
    return m_latest->snapshot().graphs[graph] ? m_latest->graph(graph).facts(port) : unknown;
}

DType Rewriter::typeOf(GraphId graphId, Port port)
{
    const DType inferred = m_base->dialect().declaresPorts ? analysedFacts(graphId, port).dtype : DType::Unknown;
    return inferred != DType::Unknown ? inferred : graph(graphId).typeOf(port);
}

bool Rewriter::isGuarded(GraphId graphId, NodeId node)
{
    const GraphAnalysis& graph = m_latest->graph(graphId);
    if (graph.index.graph().nodes.find(node) == nullptr)
        return true;
    return graph.frames.ofOutputs(node) != kRootFrame || guardDepth(graphId, node) > 0;
}

bool Rewriter::varies(GraphId graphId, Port port, Varying how)
{
    std::vector<std::vector<bool>>& marks = m_derived->varying[how];
    if (marks.empty())
        marks = varyingNodesOfModel(*this, how);
    if (port.node >= std::ssize(marks[graphId]))
        return !isConstant(graph(graphId)[port.node].op);
    return marks[graphId][port.node] && !analysedFacts(graphId, port).hasAllValues();
}

int Rewriter::guardDepth(GraphId graph, NodeId node)
{
    const auto [entry, isNew] = m_derived->depths.try_emplace(graph);
    if (isNew)
        entry->second = guardDepths(m_latest->graph(graph).index);
    return node >= 0 && node < std::ssize(entry->second) ? entry->second[node] : 0;
}

const EffectAccount& Rewriter::effects()
{
    return m_derived->effects ? *m_derived->effects : m_derived->effects.emplace(*m_latest);
}

const EffectOrder& Rewriter::order(GraphId graph)
{
    return m_derived->orders.try_emplace(graph, m_latest->graph(graph).index, effects()).first->second;
}

const std::vector<std::pair<GraphId, NodeId>>& Rewriter::callersOf(GraphId function)
{
    if (m_derived->callers.empty()) {
        m_derived->callers.resize(m_latest->snapshot().graphs.size());
        for (const GraphId id : m_latest->snapshot().graphIds()) {
            const GraphIndex& index = m_latest->graph(id).index;
            for (const NodeId caller : index.callers()) {
                for (const GraphId called : functionsUsedBy(index[caller], m_latest->ops()))
                    m_derived->callers[called].emplace_back(id, caller);
            }
        }
    }
    return m_derived->callers[function];
}

const std::vector<NodeId>& Rewriter::endsOf(GraphId function, NodeRole role)
{
    const auto [entry, isNew] = m_ends.try_emplace({function, role});
    if (isNew)
        entry->second = nodesWithRole(*m_base->snapshot().graphs[function], role);
    return entry->second;
}

void Rewriter::keepWaiting(GraphId graphId, NodeId node, Port source)
{
    if (source.exists() && order(graphId).mustWait(node, source.node))
        graph(graphId).addAnchor(node, source);
}

std::vector<Port> Rewriter::awaitedInputs(GraphId graphId, NodeId node)
{
    const GraphIndex& analysed = m_latest->graph(graphId).index;
    const std::vector<Port> inputs = graph(graphId).inputs(node);
    // The analysis knows more of what an input stands for than of the node that has taken its place.
    const bool isKnown = analysed.graph().nodes.find(node) != nullptr && analysed.inputs(node).size() == inputs.size();
    std::vector<Port> awaited;
    for (int slot = 0; slot < std::ssize(inputs); ++slot) {
        if (order(graphId).mustWait(node, (isKnown ? analysed.input(node, slot) : inputs[slot]).node))
            awaited.push_back(inputs[slot]);
    }
    return awaited;
}

bool Rewriter::isPublic(GraphId graph, NodeId node)
{
    if (!m_publicNodes) {
        m_publicNodes.emplace();
        for (const std::vector<NodeId>& nodes : {endpoints().inputs, nodesOf(endpoints().outputs)})
            m_publicNodes->insert(nodes.begin(), nodes.end());
        for (const LocatedRoot& root : rootsOf(m_base->snapshot(), m_base->main().index))
            m_publicNodes->insert(root.node);
    }
    return graph == kMainGraph && m_publicNodes->contains(node);
}

void Rewriter::checkUncheckedEdits()
{
    if (m_checked == m_editedGraphs.size())
        return;
    std::map<GraphId, std::size_t> counts;
    for (std::size_t edit = m_checked; m_isGuarding && edit < m_editedGraphs.size(); ++edit)
        ++counts[m_editedGraphs[edit]];
    for (const auto& [id, count] : counts) {
        if (m_latest->snapshot().graphs[id])
            requireExact(*this, id, graph(id).mark() - count);
    }
    m_checked = m_editedGraphs.size();
}

void Rewriter::trust(const std::function<void()>& primitive)
{
    checkUncheckedEdits();
    const bool wasGuarding = std::exchange(m_isGuarding, false);
    try {
        primitive();
    } catch (...) {
        m_isGuarding = wasGuarding;
        throw;
    }
    m_isGuarding = wasGuarding;
    m_checked = m_editedGraphs.size();
}

std::optional<std::string> Rewriter::attempt(const std::function<void()>& edits)
{
    checkUncheckedEdits();
    const std::size_t editCount = m_editedGraphs.size();
    const std::size_t removedCount = m_removedFunctions.size();
    const std::size_t noteCount = m_notes.size();
    const std::size_t caveatCount = m_caveats.size();
    const std::shared_ptr<const Analysis> latest = m_latest;
    const std::tuple besideGraphs(m_variables, m_metadata, m_endsWithSweep);
    try {
        edits();
        // A rewrite that owns up to not being exact is as free as a pass that does.
        if (m_caveats.size() > caveatCount)
            m_checked = m_editedGraphs.size();
        checkUncheckedEdits();
        return std::nullopt;
    } catch (const Declined& declined) {
        for (; m_editedGraphs.size() > editCount; m_editedGraphs.pop_back())
            graph(m_editedGraphs.back()).undoLast();
        m_checked = editCount;
        m_removedFunctions.resize(removedCount);
        m_notes.resize(noteCount);
        m_caveats.resize(caveatCount);
        std::tie(m_variables, m_metadata, m_endsWithSweep) = besideGraphs;
        setLatest(latest);
        return declined.reason;
    }
}

Snapshot Rewriter::commit() const
{
    Snapshot snapshot = m_base->snapshot();
    snapshot.variables = *m_variables;
    snapshot.metadata = m_metadata;
    for (const auto& [id, editor] : m_editors) {
        std::shared_ptr<const Graph> graph = editor.commit();
        if (graph && id == kMainGraph)
            recordRenames(m_base->main().index, editor, snapshot);
        if (graph)
            snapshot.graphs[id] = std::move(graph);
    }
    for (const GraphId id : m_removedFunctions)
        snapshot.graphs[id] = nullptr;
    return snapshot;
}

Snapshot Rewriter::finish()
{
    for (auto& [id, editor] : m_editors)
        editor.completeProvenance();
    followCutsInSignatures(*this);
    if (m_endsWithSweep)
        removeUnusedFunctions();
    return commit();
}

void Rewriter::dismantle()
{
    for (auto& [id, editor] : m_editors)
        editor.dismantle();
}

} // namespace gm
