#pragma once

#include "pipeline/comparison.h"

#include <QSplitter>

namespace gm {

class CodeEditor;
class NodeList;

/// What sets two states or two models apart: passes, findings and nodes as a list, and beside it a text diff.
class ChangesPanel : public QSplitter {
    Q_OBJECT

public:
    explicit ChangesPanel(QWidget* parent = nullptr);

    /// A null comparison stands for no change. The lists are filled when they are first seen.
    void showChanges(std::shared_ptr<const Comparison> comparison,
                     std::shared_ptr<const std::vector<PassReport>> reports);

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void fill();
    void listPasses();
    void listFindings();

    std::shared_ptr<const Comparison> m_comparison;
    std::shared_ptr<const std::vector<PassReport>> m_reports;
    NodeList* m_list;
    CodeEditor* m_text;
};

} // namespace gm
