#pragma once

#include "inspector/shown_node.h"
#include "network/layer_extent.h"

#include <QObject>

class QAction;
class QKeySequence;
class QMenu;

namespace gm {

class Canvas;
class Document;
class Workspace;

/// The commands for what is selected on the canvas. They are in its context menu too.
class GraphActions : public QObject {
public:
    GraphActions(Document& document, Workspace& workspace);

    void addEditsTo(QMenu& menu);
    void addLensesTo(QMenu& menu);

private:
    enum class Needs : std::uint8_t { Node, MainNode, Edge, Model };

    void add(QMenu& menu, const QString& text, const QKeySequence& keys, Needs needs,
             const std::function<void()>& action);
    void enableWhatFits();
    /// The selected nodes that the model has, with commas between them.
    std::string selectedNames() const;
    ShownNode nodeOf(NodeId id) const;
    /// Of each selected node that the model has. Nothing, after a message, if one cannot be edited as a whole.
    std::optional<std::vector<LayerExtent>> extentsOf(const std::vector<NodeId>& nodes) const;
    std::vector<NodeId> selectedNodes() const;
    std::string namesOf(const std::vector<NodeId>& nodes) const;
    /// None, with a message, if one of them cannot be.
    std::vector<LayerExtent> layersToTakeOut() const;
    void bypassSelection();
    void deleteSelection();
    void insert(bool isAfterNode);
    void addNode(const std::string& op);
    void draftRuleOfSelection();
    void cutAtSelection(const std::string& side);

    Document& m_document;
    Workspace& m_workspace;
    Canvas& m_canvas;
    /// Comes again, so that a mistake in it can be mended.
    std::string m_lastExpression;
    std::vector<std::pair<QAction*, Needs>> m_actions;
};

} // namespace gm
