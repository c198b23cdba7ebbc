#include "picture/dot.h"

#include "analysis/endpoints.h"
#include "base/system.h"
#include "base/text.h"
#include "model/op_kinds.h"
#include "picture/scope_tree.h"

#include <queue>
#include <set>

namespace gm {
namespace {

constexpr std::size_t kMostBoxes = 160;
constexpr std::size_t kMostAround = 40;
/// Graphviz takes minutes over a box that feeds every depth.
constexpr int kMostFanOut = 12;

/// Graphviz reads backslashes and entities in a label, so both are escaped.
std::string escaped(std::string_view text)
{
    constexpr std::size_t kLongestLabel = 90;
    std::string out;
    for (const char symbol : printable(
             text.size() > kLongestLabel ? "..." + std::string(text.substr(text.size() - kLongestLabel)) : text)) {
        out += symbol == '"' || symbol == '\\' ? "\\" : "";
        out += symbol == '&' ? "&amp;" : std::string(1, symbol);
    }
    return out;
}

const char* colorNameOf(Severity severity)
{
    return severity == Severity::Error ? "#cf222e" : "#b26a00";
}

class DotWriter {
public:
    DotWriter(const Diagnosis& diagnosis, GraphId graph)
        : m_graph(diagnosis.analysis->graph(graph)),
          m_behindCalls(faultsBehindCalls(*diagnosis.analysis, diagnosis.findings, graph)),
          m_boxOf(m_graph.index.idLimit())
    {
        for (const Finding& finding : diagnosis.findings) {
            if (finding.graph == graph && finding.severity != Severity::Note)
                m_findings.emplace(finding.node, &finding);
        }
    }

    bool hasFault(NodeId id) const { return m_findings.contains(id); }

    void addNode(NodeId id, std::string_view name)
    {
        FaultCount faults = m_behindCalls[id];
        std::string label = escaped(m_graph.index[id].op) + "\\n" + escaped(name);
        for (auto [entry, end] = m_findings.equal_range(id); entry != end; ++entry) {
            faults.add(entry->second->severity);
            label += fmt::format("\\n{}: {}", toString(entry->second->severity), entry->second->check);
        }
        m_boxOf[id] = fmt::format("n{}", id);
        addBox(m_boxOf[id], label, faults, "box");
    }

    void addScope(const ScopeTree& tree, ScopeId id, const std::set<ScopeId>& open,
                  const std::vector<FaultCount>& faults)
    {
        const Scope& scope = tree[id];
        if (!open.contains(id)) {
            addBox(fmt::format("s{}", id), escaped(scope.label) + "\\n" + counted(scope.nodeCount, "op"), faults[id],
                   "folder");
            return hideIn(tree, id, fmt::format("s{}", id));
        }
        m_text +=
            id == kRootScope ? "" : fmt::format("subgraph cluster{} {{\nlabel=\"{}\"\n", id, escaped(scope.label));
        for (const NodeId node : scope.nodes)
            addNode(node, tree.shortName(node));
        for (const ScopeId child : scope.children)
            addScope(tree, child, open, faults);
        m_text += id == kRootScope ? "" : "}\n";
    }

    std::string finish()
    {
        for (const NodeId id : m_graph.index.ids()) {
            for (const Use& use : m_boxOf[id].empty() ? std::span<const Use>() : m_graph.index.uses(id))
                addEdge(id, use);
        }
        return "digraph model {\ngraph [nslimit=4 ranksep=0.3 fontname=sans fontsize=11 labeljust=l color=\"#9aa4b2\" "
               "style=rounded]\n"
               "node [fontname=sans fontsize=10 style=\"filled,rounded\" color=\"#5b6675\" fillcolor=\"#f3f6fb\"]\n"
               "edge [fontname=sans fontsize=9 color=\"#5b6675\" arrowsize=0.7]\n" +
               m_text + "}\n";
    }

private:
    void addBox(const std::string& name, const std::string& label, FaultCount faults, std::string_view shape)
    {
        const std::string mark = faults.count == 0
                                     ? ""
                                     : fmt::format(R"( color="{0}" fontcolor="{0}" fillcolor="#fff5f5" peripheries=2)",
                                                   colorNameOf(faults.severity));
        m_text += fmt::format("{} [label=\"{}\" shape={}{}]\n", name, label, shape, mark);
    }

    void hideIn(const ScopeTree& tree, ScopeId id, const std::string& box)
    {
        for (const NodeId node : tree[id].nodes)
            m_boxOf[node] = box;
        for (const ScopeId child : tree[id].children)
            hideIn(tree, child, box);
    }

    void addEdge(NodeId producer, const Use& use)
    {
        const std::string& from = m_boxOf[producer];
        const std::string& to = m_boxOf[use.node];
        if (to.empty() || from == to || !m_edges.emplace(from, to).second)
            return;
        if (++m_fanOut[from] > kMostFanOut) {
            m_text += fmt::format("{0}_{1} [label=\"{2}\" shape=plain style=\"\"]\n{0}_{1} -> {1}\n", from, to,
                                  escaped(m_graph.index[producer].name));
            return;
        }
        std::string style = use.isControl()
                                ? "style=dashed"
                                : fmt::format("label=\" {}\"", escaped(toString(m_graph.facts({producer, use.port}))));
        for (auto [entry, end] = m_findings.equal_range(use.node); entry != end; ++entry) {
            if (!use.isControl() && entry->second->input == use.slot)
                style +=
                    fmt::format(R"( color="{0}" fontcolor="{0}" penwidth=2.5)", colorNameOf(entry->second->severity));
        }
        const bool isBack = m_graph.index.isBackEdge(producer, use.node);
        m_text +=
            fmt::format("{} -> {} [{}{}]\n", isBack ? to : from, isBack ? from : to, style, isBack ? " dir=back" : "");
    }

    const GraphAnalysis& m_graph;
    std::multimap<NodeId, const Finding*> m_findings;
    std::map<NodeId, FaultCount> m_behindCalls;
    /// By node; empty for one that is not drawn.
    std::vector<std::string> m_boxOf;
    std::set<std::pair<std::string_view, std::string_view>> m_edges;
    std::map<std::string_view, int> m_fanOut;
    std::string m_text;
};

} // namespace

std::string dotOfGraph(const Diagnosis& diagnosis, GraphId graph)
{
    const GraphIndex& index = diagnosis.analysis->graph(graph).index;
    DotWriter writer(diagnosis, graph);
    std::vector<bool> isLeftOut(index.idLimit());
    for (const NodeId id : index.ids().size() > kMostAround ? index.ids() : std::vector<NodeId>())
        isLeftOut[id] = isConstant(index[id].op) && !writer.hasFault(id) && !index.uses(id).empty();
    const ScopeTree tree(index, isLeftOut);
    std::set<ScopeId> open;
    std::size_t boxes = 0;
    for (std::queue<ScopeId> next({kRootScope}); !next.empty(); next.pop()) {
        const Scope& scope = tree[next.front()];
        const std::size_t members = scope.nodes.size() + scope.children.size();
        if (next.front() != kRootScope && boxes + members > kMostBoxes)
            continue;
        boxes += members;
        open.insert(next.front());
        for (const ScopeId child : scope.children)
            next.push(child);
    }
    writer.addScope(tree, kRootScope, open, tree.countFaults(*diagnosis.analysis, diagnosis.findings, graph));
    return writer.finish();
}

std::string dotAround(const Diagnosis& diagnosis, GraphId graph, const std::vector<NodeId>& nodes, int reach)
{
    const GraphIndex& index = diagnosis.analysis->graph(graph).index;
    DotWriter writer(diagnosis, graph);
    for (const NodeId id : neighbourhoodOf(index, nodes, reach, kMostAround))
        writer.addNode(id, index[id].name);
    return writer.finish();
}

Result<std::string> renderDot(const std::string& dot, const std::string& format)
{
    if (format == "dot")
        return dot;
    const Result<ProcessResult> drawn =
        runProcess({{helperProgram("graphmedic-layout"), format}, dot, std::chrono::seconds(60)});
    if (!drawn)
        return fail("Graphviz is needed, and {}.", drawn.error().message);
    if (!drawn->hasSucceeded() || drawn->output.empty())
        return fail("Graphviz {}. Draw less, with --around NODE.",
                    drawn->ending == ProcessResult::Ending::Stopped ? "took more than a minute" : "failed");
    return drawn->output;
}

} // namespace gm
