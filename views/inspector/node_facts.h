#pragma once

#include "inspector/shown_node.h"

#include <QWidget>

class QLineEdit;

namespace gm {

class NodeList;

/// A node's inputs, outputs and attributes, with links to its neighbours.
class NodeFacts : public QWidget {
    Q_OBJECT

public:
    explicit NodeFacts(QWidget* parent = nullptr);

    void showNode(const ShownNode& shown);

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);
    void shapeTried(const std::string& input, const gm::Shape& shape);

private:
    void listSignatures(const Snapshot& snapshot);
    void listModel();
    void listInputs(const GraphAnalysis& graph);
    void listOutputs(const GraphAnalysis& graph);
    void listAttributes(const Node& node);
    void listSignature(const OpSignature& op);
    void tryShape();

    ShownNode m_shown;
    QLineEdit* m_shape;
    NodeList* m_list;
};

} // namespace gm
