#include "gui/graph_actions.h"

#include "base/text.h"
#include "canvas/canvas.h"
#include "dialogs/pass_dialog.h"
#include "gui/document.h"
#include "inspector/inspector.h"

#include <QMenu>

namespace gm {

GraphActions::GraphActions(Document& document, Canvas& canvas, Inspector& inspector)
    : QObject(&canvas), m_document(document), m_canvas(canvas), m_inspector(inspector)
{
    connect(&canvas, &Canvas::nodeSelected, this, &GraphActions::enableWhatFits);
    connect(&canvas, &Canvas::drawingChanged, this, &GraphActions::enableWhatFits);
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
    add(menu, "&Edit the node", Qt::Key_F2, Needs::Node, [this] { m_inspector.startEditing(); });
    add(menu, "&Insert a node on the edge…", Qt::Key_Insert, Needs::Edge, [this] { insertNode(); });
    add(menu, "&Bypass", Qt::Key_B, Needs::Node, [this] { removeSelection("bypass-nodes"); });
    add(menu, "&Delete", QKeySequence::Delete, Needs::Node, [this] { removeSelection("delete-nodes"); });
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
    std::vector<std::string> names;
    for (const NodeId id : m_canvas.look().selection) {
        if (const Node* node = nodeOf(id).node())
            names.push_back(node->name);
    }
    return join(names, ",");
}

void GraphActions::enableWhatFits()
{
    const bool hasNode = !selectedNames().empty();
    const std::array fits{hasNode, hasNode && m_canvas.graph() == kMainGraph,
                          hasNode || m_canvas.look().selectedWire != nullptr};
    for (const auto& [action, needs] : m_actions)
        action->setEnabled(fits[static_cast<int>(needs)]);
}

void GraphActions::removeSelection(const std::string& pass)
{
    m_document.perform(nodeOf(kNoNode).inGraph({Step::Kind::Pass, pass, {{"nodes", selectedNames()}}}));
}

void GraphActions::insertNode()
{
    // From the keyboard, the edge is the one into the selected node.
    const Use first{m_canvas.look().selectedNode};
    const Use edge =
        m_canvas.look().selectedWire != nullptr ? m_canvas.look().selectedWire->edge.value_or(first) : first;
    const ShownNode consumer = nodeOf(edge.node);
    if (const std::optional<std::string> op =
            consumer.node() != nullptr ? askForOp(&m_canvas, *consumer.diagnosis->analysis) : std::nullopt)
        m_document.perform(consumer.edit("insert-node", {{"input", std::to_string(edge.slot)}, {"op", *op}}));
}

void GraphActions::cutAtSelection(const std::string& side)
{
    m_document.perform({Step::Kind::Pass, "extract", {{side, selectedNames()}}});
}

} // namespace gm
