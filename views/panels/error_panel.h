#pragma once

#include "explain/explain.h"

#include <QWidget>

class QPlainTextEdit;
class QTextBrowser;

namespace gm {

struct Diagnosis;

/// Takes a runtime's error message, and shows its cause.
class ErrorPanel : public QWidget {
    Q_OBJECT

public:
    explicit ErrorPanel(QWidget* parent = nullptr);

    void showExplanation(const Diagnosis& model, const Explanation& explanation);

signals:
    void explainRequested(const std::string& errorText);
    void causeChosen(const std::string& cause, std::string_view target);

private:
    QPlainTextEdit* m_input;
    QTextBrowser* m_answer;
    std::string m_cause;
    std::string_view m_target;
};

} // namespace gm
