#include "inspector/source_page.h"

#include "editors/code_editor.h"
#include "formats/node_source.h"
#include "support/qt_text.h"
#include "support/widgets.h"

namespace gm {

SourcePage::SourcePage(QWidget* parent)
    : QWidget(parent), m_editor(new CodeEditor("The node's source", CodeEditor::Language::TextProto)),
      m_note(makePlainLabel("sourceNote")), m_apply(makeButton("applySource", "Apply", [this] {
          emit editRequested(m_shown.edit("set-source", {{"text", m_editor->text().toStdString()}}));
      }))
{
    m_editor->setObjectName("sourceText");
    QBoxLayout* row = makeRow({m_note, m_apply});
    row->setStretch(0, 1);
    QBoxLayout* column = makeColumn({m_editor, widgetOf(row)});
    column->setStretch(0, 1);
    setLayout(column);
    setFocusProxy(m_editor);
    connect(m_editor, &CodeEditor::modificationChanged, m_apply, &QWidget::setEnabled);
}

void SourcePage::showNode(const ShownNode& shown)
{
    // What is being typed outlasts edits elsewhere.
    const bool isSameNode = shown.node() != nullptr && shown.node() == m_shown.node();
    m_shown = shown;
    if (isSameNode)
        return;
    m_apply->setEnabled(false);
    m_editor->setLanguage(shown.diagnosis->analysis->snapshot().dialect == Dialect::OpenVino
                              ? CodeEditor::Language::Xml
                              : CodeEditor::Language::TextProto);
    m_job.start(
        [shown](const BackgroundJob::Stop&) {
            return shown.node() != nullptr ? sourceOfNode(shown.diagnosis->snapshot(), shown.graph, shown.id)
                                           : fail("Select a node to see its text.");
        },
        [this](const Result<std::string>& source) {
            m_editor->setText(QString::fromStdString(source.value_or("")));
            m_editor->setModified(false);
            m_editor->setReadOnly(!source);
            m_note->setText(source ? "" : toQt(source.error().message));
            m_apply->setEnabled(false);
        });
}

void SourcePage::showError(const std::string& message)
{
    m_note->setText(toQt(message));
    m_editor->markError(m_note->text());
}

} // namespace gm
