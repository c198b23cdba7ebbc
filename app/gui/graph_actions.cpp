#include "gui/page_parts.h"

#include "authoring/rule_drafts.h"
#include "base/containers.h"
#include "base/text.h"
#include "canvas/canvas.h"
#include "dialogs/dialogs.h"
#include "editors/pass_editor.h"
#include "inspector/inspector.h"
#include "network/layer_extent.h"
#include "ops/dialect.h"

#include <QClipboard>
#include <QGuiApplication>

namespace gm {
namespace {

/// The commands for what is selected on the canvas. They are in its context menu too.
class GraphActions : public PagePart {
public:
    GraphActions(ModelPage& page, SharedActions& actions) : PagePart(page)
    {
        addEditsTo(actions.graphEdits);
        add(actions.graphEdits, "Split for the host here", Qt::Key_H, Needs::Node, [] {});
        actions.moveCut = actions.graphEdits.back();
        addLensesTo(actions.lenses);
        connect(&m_canvas, &Canvas::nodeSelected, this, &GraphActions::enableWhatFits);
        connect(&m_canvas, &Canvas::pictureChanged, this, &GraphActions::enableWhatFits);
        connect(&m_canvas, &Canvas::rewired, this, [this](Use edge, NodeId source) {
            if (has(edge.node) && has(source))
                m_document.perform(nodeOf(edge.node).edit(
                    "set-input", {{"input", std::to_string(edge.slot)}, {"source", nodeOf(source).node()->name}}));
        });
    }

private:
    enum class Needs : std::uint8_t { Node, MainNode, Edge, Model };

    void add(QList<QAction*>& menu, const QString& text, const QKeySequence& keys, Needs needs,
             const std::function<void()>& action)
    {
        QAction* added = m_canvas.addAction(text, keys, this, action);
        added->setShortcutContext(Qt::WidgetShortcut);
        added->setEnabled(false);
        menu << added;
        m_actions.emplace_back(added, needs);
    }

    void addEditsTo(QList<QAction*>& menu)
    {
        add(menu, "&Edit the node", Qt::Key_F2, Needs::Node, [this] { m_views.inspector->startEditing(); });
        add(menu, "&Copy name", QKeySequence::Copy, Needs::Node, [this] {
            QGuiApplication::clipboard()->setText(QString::fromStdString(namesOf(m_canvas.look().selection)));
        });
        add(menu, "&Add a node…", Qt::Key_A, Needs::Model, [this] { addNode({}); });
        add(menu, "Add a con&stant…", Qt::Key_C, Needs::Model, [this] { addNode("Const"); });
        add(menu, "&Insert on this edge…", Qt::Key_Insert, Needs::Edge, [this] { insert(false); });
        add(menu, "Insert be&hind the node…", QKeySequence("Shift+Insert"), Needs::Node, [this] { insert(true); });
        add(menu, "&New rule from this selection", Qt::Key_R, Needs::Node, [this] { draftRuleOfSelection(); });
        add(menu, "&Bypass", Qt::Key_B, Needs::Node, [this] { bypassSelection(); });
        add(menu, "&Delete", QKeySequence::Delete, Needs::Node, [this] { deleteSelection(); });
        add(menu, "Mark as inputs, and cut what feeds them", Qt::Key_I, Needs::MainNode,
            [this] { cutAtSelection("inputs"); });
        add(menu, "Mark as the outputs, and cut the rest", Qt::Key_O, Needs::MainNode,
            [this] { cutAtSelection("outputs"); });
    }

    void addLensesTo(QList<QAction*>& menu)
    {
        m_canvas.addAction(QString())->setSeparator(true);
        add(menu, "Trace its inputs", Qt::Key_U, Needs::Node, [this] { m_canvas.setLens(Lens::Kind::Inputs); });
        add(menu, "Trace its outputs", Qt::Key_D, Needs::Node, [this] { m_canvas.setLens(Lens::Kind::Outputs); });
        add(menu, "Focus on its neighbourhood", Qt::Key_N, Needs::Node,
            [this] { m_canvas.setLens(Lens::Kind::Neighbourhood); });
    }

    ShownNode nodeOf(NodeId id) const { return {m_document.diagnosis(), m_canvas.graph(), id}; }

    /// A preview also draws nodes that the model does not have.
    bool has(NodeId id) const { return nodeOf(id).node() != nullptr; }

    /// Of those that the model has, with commas between them.
    std::string namesOf(const auto& nodes) const
    {
        const std::vector<NodeId> present = filtered(nodes, [&](NodeId id) { return has(id); });
        return join(mapped(present, [&](NodeId id) { return nodeOf(id).node()->name; }), ",");
    }

    void enableWhatFits()
    {
        const bool hasNode = !namesOf(m_canvas.look().selection).empty();
        const std::array fits{hasNode, hasNode && m_canvas.graph() == kMainGraph,
                              hasNode || m_canvas.look().selectedWire != nullptr, m_document.diagnosis() != nullptr};
        for (const auto& [action, needs] : m_actions)
            action->setEnabled(fits[static_cast<int>(needs)]);
    }

    /// Of each selected node that the model has. Nothing, after a message, if one cannot be edited as a whole.
    std::optional<std::vector<LayerExtent>> extentsOf(const std::set<NodeId>& nodes) const
    {
        std::vector<LayerExtent> extents;
        for (const NodeId id : nodes) {
            if (!has(id))
                continue;
            Result<LayerExtent> extent =
                extentOf(m_canvas.picture().network.get(), *m_document.diagnosis()->analysis, {m_canvas.graph(), id});
            if (!extent) {
                emit m_document.queue().failed(extent.error().message);
                return std::nullopt;
            }
            extents.push_back(*std::move(extent));
        }
        return extents;
    }

    /// None, with a message, if one of them cannot be.
    std::vector<LayerExtent> layersToTakeOut() const
    {
        std::vector<LayerExtent> extents = extentsOf(m_canvas.look().selection).value_or(std::vector<LayerExtent>());
        if (std::ranges::none_of(extents, [](const LayerExtent& extent) { return extent.nodes.empty(); }))
            return extents;
        emit m_document.queue().failed("A loop, a branch or a group cannot be taken out as one. Cut at it with O or I, "
                                       "or select the layers in it.");
        return {};
    }

    void bypassSelection()
    {
        const std::vector<LayerExtent> extents = layersToTakeOut();
        if (extents.empty())
            return;
        const GraphIndex& index = m_document.diagnosis()->analysis->graph(m_canvas.graph()).index;
        std::vector<NodeId> nodes;
        std::vector<std::string> sources;
        for (const LayerExtent& extent : extents) {
            const Port source = has(extent.entry.node) ? index.input(extent.entry.node, extent.entry.slot) : Port();
            for (const NodeId id : extent.nodes) {
                if (!has(id) || contains(nodes, id))
                    continue;
                nodes.push_back(id);
                sources.push_back(source.exists() ? tensorName(index, source) : index[id].name);
            }
        }
        PassArguments arguments{{"nodes", namesOf(nodes)}};
        if (std::ranges::any_of(extents,
                                [](const LayerExtent& one) { return one.nodes.size() > 1 || one.entry.slot > 0; }))
            arguments["sources"] = join(sources, ",");
        m_document.perform(nodeOf(kNoNode).inGraph({Step::Kind::Pass, "bypass-nodes", std::move(arguments)}));
    }

    void deleteSelection()
    {
        std::set<NodeId> nodes;
        for (const LayerExtent& extent : layersToTakeOut())
            nodes.insert(extent.nodes.begin(), extent.nodes.end());
        if (!nodes.empty())
            m_document.perform(
                nodeOf(kNoNode).inGraph({Step::Kind::Pass, "delete-nodes", {{"nodes", namesOf(nodes)}}}));
    }

    void insert(bool isAfterNode)
    {
        // From the keyboard, the edge is the one into the selected layer, and for an input all that leave it.
        const Wire* wire = m_canvas.look().selectedWire;
        Use edge = wire != nullptr && wire->edge ? *wire->edge : Use{m_canvas.look().selectedNode};
        if (wire == nullptr || !wire->edge) {
            const std::optional<std::vector<LayerExtent>> extents = extentsOf({edge.node});
            if (!extents || extents->empty())
                return;
            const LayerExtent& layer = extents->front();
            edge = isAfterNode || layer.entry.node == kNoNode ? Use{layer.results.front().node} : layer.entry;
        }
        const ShownNode chosen = nodeOf(edge.node);
        if (chosen.node() == nullptr)
            return;
        const GraphAnalysis& graph = chosen.diagnosis->analysis->graph(chosen.graph);
        isAfterNode = isAfterNode || graph.index.inputs(edge.node).empty();
        const Port source = isAfterNode ? Port{edge.node, 0} : graph.index.input(edge.node, edge.slot);
        const std::string about =
            source.exists() ? tensorName(graph.index, source) + ", " + toString(graph.facts(source)) : "missing";
        const std::optional<std::string> text =
            askForExpression(&m_canvas, *chosen.diagnosis->analysis, about, m_lastExpression);
        if (!text)
            return;
        m_lastExpression = *text;
        const bool isOp = *text != "x" && std::ranges::all_of(*text, [](unsigned char symbol) {
            return std::isalnum(symbol) != 0 || symbol == '_';
        });
        if (isOp && !isAfterNode)
            m_document.perform(chosen.edit("insert-node", {{"input", std::to_string(edge.slot)}, {"op", *text}}));
        else
            m_document.perform(chosen.inGraph(stepToInsert(*text + (isOp ? "(x)" : ""), chosen.node()->name,
                                                           isAfterNode ? std::nullopt : std::optional(edge.slot))));
    }

    void addNode(const std::string& op)
    {
        if (const std::optional<Step> step = askForNode(&m_canvas, nodeOf(m_canvas.look().selectedNode), op))
            m_document.perform(*step);
    }

    void draftRuleOfSelection()
    {
        const Analysis& analysis = *m_document.diagnosis()->analysis;
        const std::shared_ptr<const Network>& network = m_canvas.picture().network;
        std::vector<NodeId> nodes;
        for (const NodeId id : m_canvas.look().selection) {
            // A stacked box is selected as a whole.
            const BoxId box = network ? network->boxOf({m_canvas.graph(), id}) : kNoBox;
            const bool isWholeBox =
                box != kNoBox && (*network)[box].head.node == id && (*network)[box].kind == NetworkBox::Kind::Layer;
            const std::vector<NodeRef> ops =
                isWholeBox ? (*network)[box].ops : std::vector{NodeRef{m_canvas.graph(), id}};
            for (const NodeRef& op : ops) {
                if (op.graph == m_canvas.graph() && has(op.node))
                    nodes.push_back(op.node);
            }
        }
        const Result<std::string> draft = draftRule(analysis.graph(m_canvas.graph()), nodes, analysis.dialect());
        if (!draft)
            return emit m_document.queue().failed(draft.error().message);
        m_views.passEditor->openDraft(*draft);
        m_workspace.showTab(m_views.passEditor);
    }

    void cutAtSelection(const std::string& side)
    {
        const GraphIndex& index = m_document.diagnosis()->analysis->main().index;
        std::vector<std::string> ends;
        for (const LayerExtent& extent : extentsOf(m_canvas.look().selection).value_or(std::vector<LayerExtent>())) {
            for (const Port& result : extent.results) {
                if (has(result.node))
                    ends.push_back(tensorName(index, result));
            }
        }
        if (!ends.empty())
            m_document.perform({Step::Kind::Pass, "extract", {{side, join(ends, ",")}}});
    }

    Canvas& m_canvas = *m_views.canvas;
    /// Comes again, so that a mistake in it can be mended.
    std::string m_lastExpression;
    std::vector<std::pair<QAction*, Needs>> m_actions;
};

} // namespace

void makeGraphActions(ModelPage& page, SharedActions& actions)
{
    new GraphActions(page, actions);
}

} // namespace gm
