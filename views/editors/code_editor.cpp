#include "editors/code_editor.h"

#include "editors/lua_help.h"
#include "support/theme.h"

#include <QEvent>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QRegularExpression>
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

CodeEditor::CodeEditor(const QString& accessibleName, Language language, QWidget* parent) : QsciScintilla(parent)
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

    setAutoCompletionThreshold(3);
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
    QsciScintilla::keyPressEvent(event);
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
