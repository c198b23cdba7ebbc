#pragma once

#include "pipeline/pipeline.h"

#include <QLineEdit>

class QStringListModel;

namespace gm {

/// Finds nodes by any part of their name, or by their op, in functions too.
class SearchBox : public QLineEdit {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent = nullptr);

    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis) { m_diagnosis = std::move(diagnosis); }

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);

private:
    void search();
    void choose(int row);

    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::vector<std::pair<GraphId, NodeId>> m_matches;
    QStringListModel* m_names;
    QCompleter* m_popup;
};

} // namespace gm
