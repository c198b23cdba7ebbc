#pragma once

#include "inspector/shown_node.h"

#include <QWidget>

class QLabel;
class QTabWidget;

namespace gm {

class NodeFacts;
class NodeForm;
class PartSummary;
class SourcePage;
class ValuesPage;

/// All that is known of one node, and the ways to edit it. While none is selected, it is about the model.
class Inspector : public QWidget {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis);
    void showNode(GraphId graph, NodeId node);
    /// Under Values, whenever that node is selected.
    void showCompared(ComparedTensors compared);
    /// Puts the cursor in the node's name.
    void startEditing();
    /// Of the edit that was last asked for.
    void showFailure(const std::string& message);
    /// Of the edits that the form has asked for.
    void showFailure(std::size_t step, const std::string& message);
    bool isLoading() const;
    QSize sizeHint() const override { return {310, 420}; }
    PartSummary& summary() const { return *m_summary; }

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);
    /// A shape of unknown rank takes the trial back.
    void shapeTried(const std::string& input, const gm::Shape& shape);
    void editRequested(const gm::Step& step);
    /// From the form. They are one step of the history, and all hold or none.
    void editsRequested(const std::vector<gm::Step>& steps);
    void failed(const std::string& message);

private:
    void refresh();

    ShownNode m_shown;
    QLabel* m_title;
    PartSummary* m_summary;
    QTabWidget* m_pages;
    NodeFacts* m_facts;
    NodeForm* m_form;
    SourcePage* m_source;
    ValuesPage* m_values;
};

} // namespace gm
