#include "editors/code_editor.h"

#include "editors/lua_help.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QEvent>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QToolTip>
#include <Qsci/qscilexerdiff.h>
#include <Qsci/qscilexerlua.h>
#include <Qsci/qscilexerpython.h>
#include <Qsci/qscilexerxml.h>

namespace gm {
namespace {

constexpr int kErrorMarker = 1;

QsciLexer* makeLexer(CodeEditor::Language language, QObject* parent)
{
    if (language == CodeEditor::Language::Xml)
        return new QsciLexerXML(parent);
    if (language == CodeEditor::Language::Diff)
        return new QsciLexerDiff(parent);
    // Its comments, strings and numbers are those of a text proto.
    if (language == CodeEditor::Language::TextProto)
        return new QsciLexerPython(parent);
    auto* lua = new QsciLexerLua(parent);
    addLuaHelp(*lua);
    return lua;
}

/// Goes by what the lexer calls a style, which is alike in all of them.
QColor colorOfStyle(const QString& name, const Theme& theme)
{
    const auto has = [&](std::initializer_list<const char*> words) {
        return std::ranges::any_of(words, [&](const char* word) { return name.contains(word, Qt::CaseInsensitive); });
    };
    if (has({"string", "character", "added"}))
        return theme.colorOf(ChangeKind::Added);
    if (has({"removed"}))
        return theme.colorOf(ChangeKind::Removed);
    if (has({"keyword", "tag", "position"}))
        return theme.accent;
    if (has({"number"}))
        return theme.colorOf(Severity::Warning);
    return has({"comment"}) ? theme.faintText : theme.text;
}

} // namespace

CodeEditor::CodeEditor(const QString& accessibleName, Language language)
{
    setAccessibleName(accessibleName);
    setUtf8(true);
    setFrameShape(QFrame::NoFrame);
    setAutoIndent(true);
    setIndentationsUseTabs(false);
    setTabWidth(2);
    setMarginWidth(1, 4);
    setScrollWidth(1);
    setScrollWidthTracking(true);
    markerDefine(QsciScintilla::Background, kErrorMarker);

    setAutoCompletionThreshold(2);
    setCallTipsStyle(CallTipsNoContext);
    setReadOnly(language == Language::Diff);
    setLanguage(language);
    connect(this, &QsciScintilla::textChanged, this, [this] { markError({}); });
}

void CodeEditor::setLanguage(Language language)
{
    if (std::exchange(m_language, language) == language)
        return;
    const std::unique_ptr<QsciLexer> old(lexer());
    setLexer(makeLexer(language, this));
    applyTheme();
}

void CodeEditor::applyTheme()
{
    constexpr int kStyleCount = 128;
    const Theme theme = Theme::current();
    const QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    lexer()->setFont(fixed);
    lexer()->setDefaultPaper(theme.surface);
    lexer()->setPaper(theme.surface);
    for (int style = 0; style < kStyleCount; ++style) {
        if (const QString name = lexer()->description(style); !name.isEmpty())
            lexer()->setColor(colorOfStyle(name, theme), style);
    }
    SendScintilla(SCI_STYLESETBACK, STYLE_DEFAULT, theme.surface);
    setMarginsFont(fixed);
    setMarginLineNumbers(0, m_language != Language::Diff);
    setMarginWidth(0, m_language != Language::Diff ? "0000" : "");
    setMarginsBackgroundColor(theme.background);
    setMarginsForegroundColor(theme.faintText);
    setCaretForegroundColor(theme.text);
    setSelectionBackgroundColor(theme.tint(theme.accent, 0.3));
    resetSelectionForegroundColor();
    setCallTipsBackgroundColor(theme.background);
    setCallTipsForegroundColor(theme.text);
    setCallTipsHighlightColor(theme.accent);
    setMarkerBackgroundColor(theme.tint(theme.colorOf(Severity::Error), 0.2), kErrorMarker);
}

void CodeEditor::changeEvent(QEvent* event)
{
    QsciScintilla::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && lexer() != nullptr)
        applyTheme();
}

bool CodeEditor::isCaretOnScreen() const
{
    const long caret = SendScintilla(SCI_GETCURRENTPOS);
    const auto x = static_cast<int>(SendScintilla(SCI_POINTXFROMPOSITION, 0, caret));
    const auto y = static_cast<int>(SendScintilla(SCI_POINTYFROMPOSITION, 0, caret));
    return std::ranges::all_of(std::array{0, x + fontMetrics().maxWidth()}, [&](int across) {
        return QGuiApplication::screenAt(viewport()->mapToGlobal(QPoint(across, y))) != nullptr;
    });
}

void CodeEditor::keyPressEvent(QKeyEvent* event)
{
    // QScintilla crashes when it opens its list at a place that no screen shows.
    setAutoCompletionSource(m_language == Language::Lua && isCaretOnScreen() ? AcsAPIs : AcsNone);
    if (m_language == Language::Lua && event->key() == Qt::Key_F1)
        return showEntry();
    const int lineCount = lines();
    QsciScintilla::keyPressEvent(event);
    int line = 0;
    int column = 0;
    getCursorPosition(&line, &column);
    static const QRegularExpression closing(R"(^\s*(end|else|until|\})\s*$)");
    const bool isTyped = !event->text().isEmpty() && event->text().front().isPrint();
    if (m_language == Language::Lua &&
        ((lines() == lineCount + 1 && event->text() == "\r") || (isTyped && text(line).contains(closing))))
        indentLine();
}

bool CodeEditor::event(QEvent* event)
{
    if (const auto* key = event->type() == QEvent::ShortcutOverride ? dynamic_cast<QKeyEvent*>(event) : nullptr;
        key != nullptr && m_language == Language::Lua && key->key() == Qt::Key_F1) {
        event->accept();
        return true;
    }
    return QsciScintilla::event(event);
}

void CodeEditor::showEntry()
{
    const long end = SendScintilla(SCI_WORDENDPOSITION, SendScintilla(SCI_GETCURRENTPOS), 1L);
    const QString entry = entryBehind(text(0, static_cast<int>(end)));
    const QPoint spot(static_cast<int>(SendScintilla(SCI_POINTXFROMPOSITION, 0, end)),
                      static_cast<int>(SendScintilla(SCI_POINTYFROMPOSITION, 0, end)));
    QToolTip::showText(
        viewport()->mapToGlobal(spot),
        asToolTip(entry.isEmpty() ? "That is no word of the API. Help > Writing a pass has them all." : entry), this);
}

void CodeEditor::indentLine()
{
    static const QRegularExpression noCode(R"("(?:[^"\\]|\\.)*"|--.*)");
    static const QRegularExpression opener(R"(\b(function|then|do|repeat|else)\b|\{)");
    static const QRegularExpression closer(R"(\b(end|until|else|elseif)\b|\})");
    int line = 0;
    int column = 0;
    getCursorPosition(&line, &column);
    int before = line - 1;
    while (before > 0 && text(before).trimmed().isEmpty())
        --before;
    if (before < 0)
        return;
    // A line that starts by closing a block has already moved left for it.
    const auto startsByClosing = [&](const QString& code) { return code.trimmed().indexOf(closer) == 0 ? 1 : 0; };
    const QString code = text(before).remove(noCode);
    const auto opened = static_cast<int>(code.count(opener) - code.count(closer)) + startsByClosing(code);
    const int wanted =
        std::max(indentation(before) + (tabWidth() * (std::clamp(opened, -1, 1) - startsByClosing(text(line)))), 0);
    const int behindIndent = std::max(column - indentation(line), 0);
    setIndentation(line, wanted);
    setCursorPosition(line, wanted + behindIndent);
}

void CodeEditor::markError(const QString& message)
{
    static const QRegularExpression inScript("^[^:\\n]*:(\\d+): ");
    static const QRegularExpression inText("at line (\\d+),");
    markerDeleteAll(kErrorMarker);
    if (const QRegularExpressionMatch match = (m_language == Language::Lua ? inScript : inText).match(message);
        match.hasMatch()) {
        const int line = std::min(match.captured(1).toInt(), lines()) - 1;
        markerAdd(line, kErrorMarker);
        ensureLineVisible(line);
    }
}

int CodeEditor::errorLine() const
{
    return markerFindNext(0, 1U << kErrorMarker) + 1;
}

} // namespace gm
