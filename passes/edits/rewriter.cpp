#include "edits/rewriter.h"

#include "analysis/liveness.h"

#include <algorithm>

namespace gm {
namespace {

void recordRenames(const GraphIndex& before, const GraphEditor& after, Snapshot& snapshot)
{
    std::map<std::string_view, std::string_view> newNames;
    for (const NodeId id : after.editedNodes()) {
        if (before.graph().nodes.find(id) == nullptr)
            continue;
        // A name that another node has taken over still means that node.
        if (after.has(id) && after[id].name != before[id].name && after.find(before[id].name) == kNoNode)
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

} // namespace

Rewriter::Rewriter(std::shared_ptr<const Analysis> base)
    : m_base(std::move(base)), m_latest(m_base), m_variables(m_base->snapshot().variables)
{
}

GraphEditor& Rewriter::graph(GraphId id)
{
    if (const auto open = m_editors.find(id); open != m_editors.end())
        return open->second;
    return m_editors.try_emplace(id, m_base->graph(id), m_base->ops()).first->second;
}

std::vector<GraphId> Rewriter::graphIds() const
{
    std::vector<GraphId> ids = m_base->snapshot().graphIds();
    std::erase_if(ids, [&](GraphId id) { return std::ranges::count(m_removedFunctions, id) > 0; });
    return ids;
}

std::vector<GraphId> Rewriter::graphsWithKnownCallers() const
{
    return m_base->snapshot().hasObjectGraph() ? std::vector{kMainGraph} : graphIds();
}

void Rewriter::refresh()
{
    m_latest = std::make_shared<const Analysis>(commit(), m_base->options(), m_latest.get());
    m_conditionalNodes.clear();
}

std::unique_ptr<const Analysis> Rewriter::analyseStrictly(const std::function<void(AnalysisOptions&)>& adjust) const
{
    AnalysisOptions options{.target = &m_base->target(), .trustsNotes = false};
    if (adjust)
        adjust(options);
    return std::make_unique<const Analysis>(commit(), std::move(options));
}

TensorFacts Rewriter::facts(GraphId graphId, Port port)
{
    TensorFacts facts = m_latest->snapshot().graphs[graphId] ? m_latest->graph(graphId).facts(port) : TensorFacts();
    if (!m_base->ops().isIr() || facts.dtype == DType::Unknown)
        facts.dtype = graph(graphId).typeOf(port);
    return facts;
}

bool Rewriter::isGuarded(GraphId graphId, NodeId node)
{
    const GraphAnalysis& graph = m_latest->graph(graphId);
    if (graph.index.graph().nodes.find(node) == nullptr)
        return true;
    const auto [entry, isNew] = m_conditionalNodes.try_emplace(graphId);
    if (isNew)
        entry->second = conditionalNodes(graph.index);
    return entry->second[node] || graph.frames.ofOutputs(node) != kRootFrame;
}

const Endpoints& Rewriter::endpoints()
{
    if (!m_endpoints)
        m_endpoints = findEndpoints(*m_base);
    return *m_endpoints;
}

std::vector<NodeId> Rewriter::loaderNodes()
{
    std::vector<NodeId> nodes;
    const Snapshot& snapshot = m_base->snapshot();
    for (const std::string& name : snapshot.metadata ? snapshot.metadata->loaderNodes : std::vector<std::string>())
        nodes.push_back(m_base->main().index.find(snapshot.presentName(parseInput(name).node)));
    std::erase(nodes, kNoNode);
    return nodes;
}

bool Rewriter::isPublic(GraphId graph, NodeId node)
{
    if (!m_publicNodes) {
        m_publicNodes.emplace();
        for (const std::vector<NodeId>& nodes : {endpoints().inputs, nodesOf(endpoints().outputs), loaderNodes()})
            m_publicNodes->insert(nodes.begin(), nodes.end());
        const Snapshot& snapshot = m_base->snapshot();
        for (const ServingSignature& signature :
             snapshot.metadata ? snapshot.metadata->signatures : std::vector<ServingSignature>()) {
            for (const SignatureTensor& input : signature.inputs)
                m_publicNodes->insert(m_base->main().index.find(snapshot.presentName(parseInput(input.tensor).node)));
        }
    }
    return graph == kMainGraph && m_publicNodes->contains(node);
}

std::optional<std::string> Rewriter::attempt(const std::function<void()>& edits)
{
    std::map<GraphId, std::size_t> marks;
    for (const auto& [id, editor] : m_editors)
        marks[id] = editor.mark();
    const std::size_t removedCount = m_removedFunctions.size();
    const std::shared_ptr<const Analysis> latest = m_latest;
    const Variables variables = m_variables;
    try {
        edits();
        return std::nullopt;
    } catch (const Declined& declined) {
        for (auto& [id, editor] : m_editors)
            editor.rollBack(marks[id]);
        m_removedFunctions.resize(removedCount);
        m_variables = variables;
        if (m_latest != latest)
            m_conditionalNodes.clear();
        m_latest = latest;
        return declined.reason;
    }
}

Snapshot Rewriter::commit() const
{
    Snapshot snapshot = m_base->snapshot();
    snapshot.variables = m_variables;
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

} // namespace gm
