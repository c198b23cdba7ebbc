#include "gui/graph_actions.h"

#include "authoring/rule_drafts.h"
#include "base/text.h"
#include "canvas/canvas.h"
#include "dialogs/node_dialog.h"
#include "editors/pass_editor.h"
#include "gui/document.h"
#include "gui/workspace.h"
#include "inspector/inspector.h"
#include "ops/dialect.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace gm {

GraphActions::GraphActions(Document& document, Workspace& workspace)
    : QObject(workspace.views().canvas), m_document(document), m_workspace(workspace),
      m_canvas(*workspace.views().canvas)
{
    const Canvas& canvas = m_canvas;
    connect(&canvas, &Canvas::nodeSelected, this, &GraphActions::enableWhatFits);
    connect(&canvas, &Canvas::pictureChanged, this, &GraphActions::enableWhatFits);
    connect(&canvas, &Canvas::rewired, this, [this](Use edge, NodeId source) {
        if (nodeOf(edge.node).node() != nullptr && nodeOf(source).node() != nullptr)
            m_document.perform(nodeOf(edge.node).edit(
                "set-input", {{"input", std::to_string(edge.slot)}, {"source", nodeOf(source).node()->name}}));
    });
}

void GraphActions::add(QMenu& menu, const QString& text, const QKeySequence& keys, Needs needs,
                       const std::function<void()>& action)
{
    QAction* added = menu.addAction(text, keys, this, action);
    added->setShortcutContext(Qt::WidgetShortcut);
    added->setEnabled(false);
    m_canvas.addAction(added);
    m_actions.emplace_back(added, needs);
}

void GraphActions::addEditsTo(QMenu& menu)
{
    add(menu, "&Edit the node", Qt::Key_F2, Needs::Node, [this] { m_workspace.views().inspector->startEditing(); });
    add(menu, "&Copy name", QKeySequence::Copy, Needs::Node,
        [this] { QGuiApplication::clipboard()->setText(QString::fromStdString(selectedNames())); });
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

void GraphActions::addLensesTo(QMenu& menu)
{
    auto* line = new QAction(this);
    line->setSeparator(true);
    m_canvas.addAction(line);
    add(menu, "Trace its inputs", Qt::Key_U, Needs::Node, [this] { m_canvas.setLens(Lens::Kind::Inputs); });
    add(menu, "Trace its outputs", Qt::Key_D, Needs::Node, [this] { m_canvas.setLens(Lens::Kind::Outputs); });
    add(menu, "Focus on its neighbourhood", Qt::Key_N, Needs::Node,
        [this] { m_canvas.setLens(Lens::Kind::Neighbourhood); });
}

ShownNode GraphActions::nodeOf(NodeId id) const
{
    return {m_document.diagnosis(), m_canvas.graph(), id};
}

std::string GraphActions::selectedNames() const
{
    return namesOf(selectedNodes());
}

std::vector<NodeId> GraphActions::selectedNodes() const
{
    return {m_canvas.look().selection.begin(), m_canvas.look().selection.end()};
}

std::string GraphActions::namesOf(const std::vector<NodeId>& nodes) const
{
    std::vector<std::string> names;
    for (const NodeId id : nodes) {
        if (const Node* node = nodeOf(id).node())
            names.push_back(node->name);
    }
    return join(names, ",");
}

void GraphActions::enableWhatFits()
{
    const bool hasNode = !selectedNames().empty();
    const std::array fits{hasNode, hasNode && m_canvas.graph() == kMainGraph,
                          hasNode || m_canvas.look().selectedWire != nullptr, m_document.diagnosis() != nullptr};
    for (const auto& [action, needs] : m_actions)
        action->setEnabled(fits[static_cast<int>(needs)]);
}

std::optional<std::vector<LayerExtent>> GraphActions::extentsOf(const std::vector<NodeId>& nodes) const
{
    std::vector<LayerExtent> extents;
    for (const NodeId id : nodes) {
        if (nodeOf(id).node() == nullptr)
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

std::vector<LayerExtent> GraphActions::layersToTakeOut() const
{
    std::vector<LayerExtent> extents = extentsOf(selectedNodes()).value_or(std::vector<LayerExtent>());
    if (std::ranges::none_of(extents, [](const LayerExtent& extent) { return extent.nodes.empty(); }))
        return extents;
    emit m_document.queue().failed("A loop, a branch or a group cannot be taken out as one. Cut at it with O or I, "
                                   "or select the layers in it.");
    return {};
}

void GraphActions::bypassSelection()
{
    const std::vector<LayerExtent> extents = layersToTakeOut();
    if (extents.empty())
        return;
    const GraphIndex& index = m_document.diagnosis()->analysis->graph(m_canvas.graph()).index;
    std::vector<NodeId> nodes;
    std::vector<std::string> sources;
    for (const LayerExtent& extent : extents) {
        const Port source =
            nodeOf(extent.entry.node).node() != nullptr ? index.input(extent.entry.node, extent.entry.slot) : Port();
        for (const NodeId id : extent.nodes) {
            if (nodeOf(id).node() == nullptr || std::ranges::count(nodes, id) > 0)
                continue;
            nodes.push_back(id);
            sources.push_back(source.exists() ? tensorName(index, source) : index[id].name);
        }
    }
    PassArguments arguments{{"nodes", namesOf(nodes)}};
    if (std::ranges::any_of(extents, [](const LayerExtent& one) { return one.nodes.size() > 1 || one.entry.slot > 0; }))
        arguments["sources"] = join(sources, ",");
    m_document.perform(nodeOf(kNoNode).inGraph({Step::Kind::Pass, "bypass-nodes", std::move(arguments)}));
}

void GraphActions::deleteSelection()
{
    std::set<NodeId> nodes;
    for (const LayerExtent& extent : layersToTakeOut())
        nodes.insert(extent.nodes.begin(), extent.nodes.end());
    if (!nodes.empty())
        m_document.perform(nodeOf(kNoNode).inGraph(
            {Step::Kind::Pass, "delete-nodes", {{"nodes", namesOf({nodes.begin(), nodes.end()})}}}));
}

void GraphActions::insert(bool isAfterNode)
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

void GraphActions::addNode(const std::string& op)
{
    if (const std::optional<Step> step = askForNode(&m_canvas, nodeOf(m_canvas.look().selectedNode), op))
        m_document.perform(*step);
}

void GraphActions::draftRuleOfSelection()
{
    const Analysis& analysis = *m_document.diagnosis()->analysis;
    const std::shared_ptr<const Network>& network = m_canvas.picture().network;
    std::vector<NodeId> nodes;
    for (const NodeId id : m_canvas.look().selection) {
        // A stacked box is selected as a whole.
        const BoxId box = network ? network->boxOf({m_canvas.graph(), id}) : kNoBox;
        const bool isWholeBox =
            box != kNoBox && (*network)[box].head.node == id && (*network)[box].kind == NetworkBox::Kind::Layer;
        std::vector<NodeRef> ops{{m_canvas.graph(), id}};
        if (isWholeBox)
            ops = (*network)[box].ops;
        for (const NodeRef& op : ops) {
            if (op.graph == m_canvas.graph() && nodeOf(op.node).node() != nullptr)
                nodes.push_back(op.node);
        }
    }
    const Result<std::string> draft = draftRule(analysis.graph(m_canvas.graph()), nodes, analysis.dialect());
    if (!draft)
        return emit m_document.queue().failed(draft.error().message);
    m_workspace.views().passEditor->openDraft(*draft);
    m_workspace.showTab(m_workspace.views().passEditor);
}

void GraphActions::cutAtSelection(const std::string& side)
{
    const GraphIndex& index = m_document.diagnosis()->analysis->main().index;
    std::vector<std::string> ends;
    for (const LayerExtent& extent : extentsOf(selectedNodes()).value_or(std::vector<LayerExtent>())) {
        for (const Port& result : extent.results) {
            if (nodeOf(result.node).node() != nullptr)
                ends.push_back(tensorName(index, result));
        }
    }
    if (!ends.empty())
        m_document.perform({Step::Kind::Pass, "extract", {{side, join(ends, ",")}}});
}

} // namespace gm
