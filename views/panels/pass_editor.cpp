#include "panels/pass_editor.h"

#include "support/qt_text.h"
#include "support/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSaveFile>
#include <QSplitter>
#include <Qsci/qscilexerlua.h>
#include <Qsci/qsciscintilla.h>

namespace gm {
namespace {

constexpr int kErrorMarker = 1;

} // namespace

PassEditor::PassEditor(QWidget* parent)
    : QWidget(parent), m_passes(new QComboBox), m_arguments(new QLineEdit), m_editor(new QsciScintilla),
      m_console(new QPlainTextEdit)
{
    for (const Pass& pass : builtInPasses())
        m_passes->addItem(toQt(pass.name));
    m_passes->setAccessibleName("Pass");
    m_arguments->setObjectName("passArguments");
    m_console->setObjectName("passConsole");
    m_console->setReadOnly(true);
    m_console->setPlaceholderText("Run applies the text on the left as one step, which Undo takes back.");
    setUpEditor();
    auto* run = new QPushButton("Run");
    run->setObjectName("runPass");
    run->setToolTip("F5");
    auto* save = new QPushButton("Save script…");

    auto* side = new QWidget;
    auto* row = new QHBoxLayout;
    row->addWidget(m_passes, 1);
    row->addWidget(run);
    row->addWidget(save);
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins(6, 4, 4, 0);
    column->addLayout(row);
    column->addWidget(m_arguments);
    column->addWidget(m_console);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_editor);
    splitter->addWidget(side);
    splitter->setSizes({700, 340});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(splitter);
    setFocusProxy(m_editor);

    connect(m_passes, &QComboBox::currentIndexChanged, this, &PassEditor::showChosenPass);
    connect(run, &QPushButton::clicked, this, &PassEditor::requestRun);
    connect(save, &QPushButton::clicked, this, &PassEditor::saveCopy);
    showChosenPass();
}

void PassEditor::setUpEditor()
{
    const Theme theme = Theme::current();
    auto* lexer = new QsciLexerLua(this);
    lexer->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    lexer->setDefaultPaper(theme.surface);
    lexer->setPaper(theme.surface);
    lexer->setColor(theme.text);
    for (const int style : {QsciLexerLua::Comment, QsciLexerLua::LineComment})
        lexer->setColor(theme.faintText, style);
    for (const int style : {QsciLexerLua::String, QsciLexerLua::Character, QsciLexerLua::LiteralString})
        lexer->setColor(theme.colorOf(ChangeKind::Added), style);
    lexer->setColor(theme.accent, QsciLexerLua::Keyword);
    lexer->setColor(theme.colorOf(Severity::Warning), QsciLexerLua::Number);

    m_editor->setObjectName("passText");
    m_editor->setAccessibleName("Pass script");
    m_editor->setUtf8(true);
    m_editor->setLexer(lexer);
    m_editor->setAutoIndent(true);
    m_editor->setIndentationsUseTabs(false);
    m_editor->setTabWidth(2);
    m_editor->setMarginLineNumbers(0, true);
    m_editor->setMarginWidth(0, "0000");
    m_editor->setMarginWidth(1, 0);
    m_editor->setMarginsBackgroundColor(theme.background);
    m_editor->setMarginsForegroundColor(theme.faintText);
    m_editor->setCaretForegroundColor(theme.text);
    m_editor->markerDefine(QsciScintilla::Background, kErrorMarker);
    m_editor->setMarkerBackgroundColor(theme.tint(theme.colorOf(Severity::Error), 0.2), kErrorMarker);
}

void PassEditor::openPass(const std::string& name)
{
    m_passes->setCurrentText(toQt(name));
}

void PassEditor::showChosenPass()
{
    m_drafts[m_shownPass] = m_editor->text();
    m_shownPass = m_passes->currentText();
    const Pass& pass = builtInPasses()[m_passes->currentIndex()];
    m_editor->setText(m_drafts.try_emplace(m_shownPass, QString::fromStdString(pass.source)).first->second);
    QStringList hints;
    for (const PassParameter& parameter : pass.parameters)
        hints << toQt(parameter.name) + "=…";
    m_arguments->clear();
    m_arguments->setPlaceholderText(hints.isEmpty() ? "No parameters" : hints.join(','));
}

void PassEditor::requestRun()
{
    emit runRequested(m_editor->text().toStdString(), m_shownPass.toStdString(),
                      m_arguments->text().trimmed().toStdString());
}

void PassEditor::showOutcome(const std::string& text, bool isError)
{
    static const QRegularExpression place("^[^:\\n]*:(\\d+): ");
    m_console->setPlainText(QString::fromStdString(text));
    m_editor->markerDeleteAll(kErrorMarker);
    if (const QRegularExpressionMatch match = place.match(m_console->toPlainText()); isError && match.hasMatch()) {
        m_editor->markerAdd(match.captured(1).toInt() - 1, kErrorMarker);
        m_editor->ensureLineVisible(match.captured(1).toInt() - 1);
    }
}

void PassEditor::saveCopy()
{
    const QString path = QFileDialog::getSaveFileName(this, "Save script", m_shownPass + ".lua", "Lua scripts (*.lua)");
    if (path.isEmpty())
        return;
    QSaveFile file(path);
    const bool isSaved = file.open(QIODevice::WriteOnly) && file.write(m_editor->text().toUtf8()) >= 0 && file.commit();
    m_console->setPlainText(isSaved ? "Saved. \"graphmedic repair --script\" runs it."
                                    : "Cannot save " + path + ": " + file.errorString());
}

} // namespace gm
