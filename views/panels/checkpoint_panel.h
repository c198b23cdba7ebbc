#pragma once

#include "keys/key_matching.h"
#include "support/background_job.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QPushButton;
class QTableWidget;

namespace gm {

/// The keys that the graph asks for, beside those of the checkpoint.
class CheckpointPanel : public QWidget {
    Q_OBJECT

public:
    explicit CheckpointPanel(QWidget* parent = nullptr);

    void setAnalysis(std::shared_ptr<const Analysis> analysis);
    bool isMatching() const { return m_job.isRunning(); }

signals:
    /// With an empty path, the user has yet to choose one.
    void openRequested(const QString& path);
    void writeRequested();
    void renameInGraphRequested();
    /// From the checkpoint's key to the graph's.
    void keysChosen(const std::map<std::string, std::string>& keys);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void match();
    void showMatching(const KeyMatching& matching);
    void showValues(int row);
    void chooseByExpression();

    std::shared_ptr<const Analysis> m_analysis;
    std::vector<std::string> m_wantedKeys;
    QString m_offered;
    QTableWidget* m_table;
    QLabel* m_status;
    QLineEdit* m_expression;
    QLineEdit* m_replacement;
    QPushButton* m_open;
    std::vector<QWidget*> m_needCheckpoint;
    BackgroundJob m_job;
    BackgroundJob m_reading;
};

} // namespace gm
