#pragma once

#include "inspector/shown_node.h"

#include <QObject>

class QAction;
class QKeySequence;
class QMenu;

namespace gm {

class Canvas;
class Document;
class Inspector;

/// The commands for what is selected on the canvas. They are in its context menu too.
class GraphActions : public QObject {
public:
    GraphActions(Document& document, Canvas& canvas, Inspector& inspector);

    void addEditsTo(QMenu& menu);
    void addLensesTo(QMenu& menu);

private:
    enum class Needs : std::uint8_t { Node, MainNode, Edge };

    void add(QMenu& menu, const QString& text, const QKeySequence& keys, Needs needs,
             const std::function<void()>& action);
    void enableWhatFits();
    /// The selected nodes that the model has, with commas between them.
    std::string selectedNames() const;
    ShownNode nodeOf(NodeId id) const;
    void removeSelection(const std::string& pass);
    void insertNode();
    void cutAtSelection(const std::string& side);

    Document& m_document;
    Canvas& m_canvas;
    Inspector& m_inspector;
    std::vector<std::pair<QAction*, Needs>> m_actions;
};

} // namespace gm
