#pragma once

#include <QWidget>

class QLineEdit;
class QsciScintilla;

namespace gm {

/// Find and replace, in whichever editor is current.
class FindBar : public QWidget {
public:
    explicit FindBar(std::function<QsciScintilla*()> currentEditor, QWidget* parent = nullptr);

    void open();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    bool findNext(bool wraps = true);
    void replace();
    void replaceAll();

    std::function<QsciScintilla*()> m_editor;
    QLineEdit* m_sought;
    QLineEdit* m_replacement;
};

} // namespace gm
