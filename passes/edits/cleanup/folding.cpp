#include "edits/cleanup/folding.h"

#include "analysis/calls.h"
#include "edits/cleanup/pruning.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

/// A result may outgrow its inputs up to here, so that a Fill does not become megabytes.
constexpr Dim kAlwaysSmallEnough = 64;
constexpr std::size_t kMostAnchors = 8;

class Folder {
public:
    Folder(Rewriter& rewriter, const Analysis& analysis, GraphId graph)
        : m_rewriter(rewriter), m_analysis(analysis), m_facts(analysis.graph(graph)), m_index(m_facts.index),
          m_graph(rewriter.graph(graph)), m_isKnown(m_index.idLimit()), m_anchors(m_index.idLimit())
    {
    }

    void run()
    {
        for (const NodeId id : m_index.order()) {
            m_anchors[id] = anchorsOf(id);
            m_isKnown[id] = isConstant(m_index[id].op) || (canFold(id) && m_anchors[id].size() <= kMostAnchors);
        }
        for (const NodeId id : m_index.order()) {
            if (m_isKnown[id] && !isConstant(m_index[id].op) && isWantedOutside(id))
                fold(id);
            else if (!m_isKnown[id] && m_index[id].op == "Reshape")
                foldTargetShape(id);
        }
        removeIfUnused(m_rewriter, m_graph.id(), std::move(m_loosened));
    }

private:
    bool canFold(NodeId id) const
    {
        const Node& node = m_index[id];
        const bool steersControlFlow =
            (isForwarder(node.op) && node.op != "Identity") || opensBranch(node.op) || node.op == "LoopCond";
        if (node.role != NodeRole::Operation || !m_rewriter.effects().of(node).isPure() || steersControlFlow ||
            isPlaceholder(node.op) || m_index.outputTypes(id).empty() || callOf(node, m_analysis.ops()))
            return false;
        // Folding an Identity would copy the weights behind it, or take a loop or a branch its pivot.
        if (node.op == "Identity" && (m_index.input(id, 0).node == kNoNode || !m_isKnown[m_index.input(id, 0).node]))
            return false;
        Dim inputSize = 0;
        for (const Port& port : m_index.inputs(id))
            inputSize += m_facts.facts(port).values ? std::ssize(*m_facts.facts(port).values) : 0;
        for (int output = 0; output < std::ssize(m_index.outputTypes(id)); ++output) {
            const TensorFacts& facts = m_facts.facts({id, output});
            if (!facts.hasAllValues() || std::ssize(*facts.values) > std::max(inputSize, kAlwaysSmallEnough) ||
                std::ranges::any_of(*facts.values, [](double value) { return std::abs(value) >= 0x1p53; }))
                return false;
        }
        return true;
    }

    /// What a constant in the node's place has to wait for, to run when and where the node did.
    std::set<Port> anchorsOf(NodeId id)
    {
        std::set<Port> anchors;
        for (const NodeId source : m_index.controls(id))
            anchors.insert({source, kControlPort});
        for (const Port& port : m_index.inputs(id)) {
            if (port.exists() && m_isKnown[port.node])
                anchors.insert(m_anchors[port.node].begin(), m_anchors[port.node].end());
            else if (port.exists() && (m_rewriter.isGuarded(m_graph.id(), port.node) ||
                                       m_rewriter.order(m_graph.id()).mustWait(id, port.node)))
                anchors.insert(port);
        }
        return anchors;
    }

    bool isWantedOutside(NodeId id)
    {
        const std::span<const Use> uses = m_index.uses(id);
        const bool onlyRenamesConstant =
            m_index[id].op == "Identity" && isConstant(m_index[m_index.input(id, 0).node].op);
        return !onlyRenamesConstant &&
               (m_rewriter.isPublic(m_graph.id(), id) ||
                std::ranges::any_of(uses, [&](const Use& use) { return !m_isKnown[use.node] || use.isControl(); }));
    }

    void anchor(NodeId constant, const std::set<Port>& anchors)
    {
        for (const Port& port : anchors) {
            if (port.index == kControlPort)
                m_graph.addControl(constant, port.node);
            else
                m_graph.addAnchor(constant, port);
        }
    }

    Tensor valueOf(Port port) const
    {
        const TensorFacts& facts = m_facts.facts(port);
        return makeTensor(facts.dtype, facts.shape, *facts.values);
    }

    void fold(NodeId id)
    {
        const auto outputs = static_cast<int>(m_index.outputTypes(id).size());
        const std::vector<NodeId> producers = nodesOf(m_graph.inputs(id));
        m_loosened.insert(m_loosened.end(), producers.begin(), producers.end());
        if (outputs == 1) {
            m_graph.become(
                id, "Const", {},
                {{"dtype", Attr::ofType(m_facts.facts({id, 0}).dtype)}, {"value", Attr::ofTensor(valueOf({id, 0}))}});
            return anchor(id, m_anchors[id]);
        }
        for (int output = 0; output < outputs; ++output) {
            if (m_graph.uses(Port{id, output}).empty())
                continue;
            const NodeId constant =
                m_graph.addConstant(fmt::format("{}/folded_{}", m_index[id].name, output), valueOf({id, output}));
            anchor(constant, m_anchors[id]);
            m_graph.redirect({id, output}, {constant, 0});
            m_loosened.push_back(constant);
        }
        m_loosened.push_back(id);
    }

    /// A Reshape works out one open size by itself, so the arithmetic that computes the batch size can go.
    void foldTargetShape(NodeId id)
    {
        const Port target = m_index.input(id, 1);
        const Dims& dims = m_facts.facts({id, 0}).shape.dims();
        if (!target.exists() || !m_index.input(id, 0).exists() || m_isKnown[target.node] || dims.empty() ||
            std::ranges::count(dims, kUnknownDim) > 1 || std::ranges::count(dims, 0) > 0 ||
            std::ranges::max(dims) > INT32_MAX)
            return;
        if (m_rewriter.guardDepth(m_graph.id(), target.node) >
            m_rewriter.guardDepth(m_graph.id(), m_index.input(id, 0).node))
            return;
        m_rewriter.keepWaiting(m_graph.id(), id, m_graph.input(id, 1));
        const Numbers sizes(dims.begin(), dims.end());
        const NodeId constant = m_graph.addConstant(
            m_index[id].name + "/sizes", makeTensor(m_facts.facts(target).dtype, Shape::of({std::ssize(dims)}), sizes));
        if (m_rewriter.isGuarded(m_graph.id(), id))
            m_graph.addAnchor(constant, m_graph.input(id, 0));
        m_loosened.push_back(m_graph.input(id, 1).node);
        m_graph.setInput(id, 1, {constant, 0});
    }

    Rewriter& m_rewriter;
    const Analysis& m_analysis;
    const GraphAnalysis& m_facts;
    const GraphIndex& m_index;
    GraphEditor& m_graph;
    std::vector<bool> m_isKnown;
    std::vector<std::set<Port>> m_anchors;
    std::vector<NodeId> m_loosened;
};

} // namespace

void foldConstants(Rewriter& rewriter)
{
    rewriter.refresh();
    const auto analysis = rewriter.analyseStrictly([](AnalysisOptions& options) { options.tracksLargeValues = true; });
    for (const GraphId graph : rewriter.graphsWithKnownCallers())
        Folder(rewriter, *analysis, graph).run();
}

} // namespace gm
