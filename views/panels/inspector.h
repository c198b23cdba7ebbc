#pragma once

#include "pipeline/pipeline.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QTreeWidgetItem;

namespace gm {

class NodeList;

/// All that is known of one node, or of the model while none is selected.
class Inspector : public QWidget {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis);
    void showNode(GraphId graph, NodeId node);

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);
    /// A shape of unknown rank takes the trial back.
    void shapeTried(const std::string& input, const gm::Shape& shape);

private:
    void refresh();
    void listModel();
    void listInputs(const GraphAnalysis& graph);
    void listOutputs(const GraphAnalysis& graph);
    void listAttributes(const Node& node);
    void tryShape();

    std::shared_ptr<const Diagnosis> m_diagnosis;
    GraphId m_graph = kMainGraph;
    NodeId m_node = kNoNode;
    QLabel* m_title;
    QLineEdit* m_shape;
    NodeList* m_list;
};

} // namespace gm
