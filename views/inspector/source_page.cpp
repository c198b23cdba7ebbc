#include "inspector/pages.h"

#include "editors/code_editor.h"
#include "formats/node_source.h"
#include "support/background_job.h"
#include "support/qt_text.h"
#include "support/widgets.h"

namespace gm {
namespace {

/// A node as text proto or XML, to edit and apply.
class SourcePage : public QWidget, public NodePage {
public:
    explicit SourcePage(ViewHub& hub)
        : m_apply(makeButton("applySource", "Apply", [this, &hub] {
              emit hub.editRequested(m_shown.edit("set-source", {{"text", m_editor->text().toStdString()}}));
          }))
    {
        m_editor->setObjectName("sourceText");
        setLayout(makeColumn({{m_editor, 1}, makeRow({{m_note, 1}, m_apply})}));
        connect(&hub, &ViewHub::failed, this, &SourcePage::showError);
        setFocusProxy(m_editor);
        connect(m_editor, &CodeEditor::modificationChanged, m_apply, &QWidget::setEnabled);
    }

    void showNode(const ShownNode& shown) override
    {
        // What is being typed outlasts edits elsewhere.
        const bool isSameNode = shown.node() != nullptr && shown.node() == m_shown.node();
        m_shown = shown;
        if (isSameNode)
            return;
        m_apply->setEnabled(false);
        m_editor->setLanguage(shown.diagnosis->snapshot().dialect == Dialect::OpenVino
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

private:
    void showError(const std::string& message)
    {
        if (!isVisible())
            return;
        m_note->setText(toQt(message));
        m_editor->markError(m_note->text());
    }

    ShownNode m_shown;
    CodeEditor* m_editor = new CodeEditor("The node's source", CodeEditor::Language::TextProto);
    QLabel* m_note = makePlainLabel("sourceNote");
    QPushButton* m_apply;
    BackgroundJob m_job{this};
};

} // namespace

QWidget* makeSourcePage(ViewHub& hub)
{
    return new SourcePage(hub);
}

} // namespace gm
