#pragma once

#include "script/pass.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPlainTextEdit;
class QsciScintilla;

namespace gm {

/// Edits a copy of a pass. Edits to each pass last until the window closes.
class PassEditor : public QWidget {
    Q_OBJECT

public:
    explicit PassEditor(QWidget* parent = nullptr);

    void openPass(const std::string& name);
    void requestRun();
    /// Marks the line that an error message names.
    void showOutcome(const std::string& text, bool isError);

signals:
    /// `arguments` is KEY=VALUE,...
    void runRequested(const std::string& source, const std::string& name, const std::string& arguments);

private:
    void setUpEditor();
    void showChosenPass();
    void saveCopy();

    QComboBox* m_passes;
    QLineEdit* m_arguments;
    QsciScintilla* m_editor;
    QPlainTextEdit* m_console;
    QString m_shownPass;
    std::map<QString, QString> m_drafts;
};

} // namespace gm
