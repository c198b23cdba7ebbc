#pragma once

#include "pipeline/pipeline.h"
#include "support/background_job.h"

#include <QLineEdit>

class QStringListModel;

namespace gm {

/// Finds nodes by name, op, attribute or regular expression, in functions too.
class SearchBox : public QLineEdit {
    Q_OBJECT

public:
    struct Match {
        GraphId graph;
        NodeId node;
        QString text;
    };

    explicit SearchBox(QWidget* parent = nullptr);

    bool isSearching() const { return m_job.isRunning(); }

    /// Drops the matches, whose ids may mean nothing in the new model.
    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis);

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);

private:
    void search(bool choosesFirst);
    void choose(int row);

    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::vector<Match> m_matches;
    QStringListModel* m_names;
    QCompleter* m_popup;
    BackgroundJob m_job;
};

} // namespace gm
