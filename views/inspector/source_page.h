#pragma once

#include "inspector/shown_node.h"
#include "support/background_job.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace gm {

class CodeEditor;

/// A node as text proto or XML, to edit and apply.
class SourcePage : public QWidget {
    Q_OBJECT

public:
    explicit SourcePage(QWidget* parent = nullptr);

    void showNode(const ShownNode& shown);
    void showError(const std::string& message);
    bool isLoading() const { return m_job.isRunning(); }

signals:
    void editRequested(const gm::Step& step);

private:
    ShownNode m_shown;
    CodeEditor* m_editor;
    QLabel* m_note;
    QPushButton* m_apply;
    BackgroundJob m_job;
};

} // namespace gm
