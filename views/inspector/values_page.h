#pragma once

#include "inspector/shown_node.h"
#include "support/background_job.h"

#include <QScrollArea>

class QComboBox;
class QLabel;
class QPushButton;
class QTableView;

namespace gm {

class NumberTable;

/// The values of a constant, or of a variable in its checkpoint: statistics, a histogram, a heat map and a table.
class ValuesPage : public QScrollArea {
    Q_OBJECT

public:
    explicit ValuesPage(QWidget* parent = nullptr);

    void showNode(const ShownNode& shown);
    void setCompared(ComparedTensors compared) { m_compared = std::move(compared); }
    bool isLoading() const { return m_job.isRunning() || m_transfer.isRunning(); }

signals:
    void editRequested(const gm::Step& step);
    void failed(const std::string& message);

private:
    void importValues();
    void exportValues();

    ShownNode m_shown;
    ComparedTensors m_compared;
    std::optional<Tensor> m_values;
    QComboBox* m_choice;
    QLabel* m_text;
    QLabel* m_histogram;
    QLabel* m_heatMap;
    QLabel* m_legend;
    NumberTable* m_numbers;
    QTableView* m_table;
    QPushButton* m_import;
    QPushButton* m_export;
    BackgroundJob m_job;
    BackgroundJob m_transfer;
};

} // namespace gm
