#include "editors/find_bar.h"

#include "support/widgets.h"

#include <QKeyEvent>
#include <Qsci/qsciscintilla.h>

namespace gm {

FindBar::FindBar(std::function<QsciScintilla*()> currentEditor, QWidget* parent)
    : QWidget(parent), m_editor(std::move(currentEditor)), m_sought(makeField("findText", "Find")),
      m_replacement(makeField("replaceText", "Replace with"))
{
    setLayout(makeRow({m_sought, makeButton("findNext", "Next", [this] { findNext(); }), m_replacement,
                       makeButton("replaceOne", "Replace", [this] { replace(); }),
                       makeButton("replaceAll", "Replace all", [this] { replaceAll(); }),
                       makeButton("closeFind", "Close", [this] { hide(); })}));
    connect(m_sought, &QLineEdit::returnPressed, this, [this] { findNext(); });
    connect(m_replacement, &QLineEdit::returnPressed, this, &FindBar::replace);
    hide();
}

void FindBar::open()
{
    show();
    if (m_editor()->hasSelectedText())
        m_sought->setText(m_editor()->selectedText().section('\n', 0, 0));
    m_sought->selectAll();
    m_sought->setFocus();
}

void FindBar::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Escape)
        return QWidget::keyPressEvent(event);
    hide();
    m_editor()->setFocus();
}

bool FindBar::findNext(bool wraps)
{
    return m_editor()->findFirst(m_sought->text(), false, true, false, wraps);
}

void FindBar::replace()
{
    if (m_editor()->hasSelectedText() && m_editor()->selectedText() == m_sought->text())
        m_editor()->replaceSelectedText(m_replacement->text());
    findNext();
}

void FindBar::replaceAll()
{
    m_editor()->beginUndoAction();
    m_editor()->setCursorPosition(0, 0);
    while (findNext(false))
        m_editor()->replaceSelectedText(m_replacement->text());
    m_editor()->endUndoAction();
}

} // namespace gm
