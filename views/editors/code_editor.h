#pragma once

#include <Qsci/qsciscintilla.h>

namespace gm {

/// A text editor in the window's colours.
class CodeEditor : public QsciScintilla {
public:
    enum class Language : std::uint8_t { Lua, TextProto, Xml, Diff };

    CodeEditor(const QString& accessibleName, Language language);

    void setLanguage(Language language);
    /// Marks the line that the message names, as in "mine.lua:3:" or "at line 3,". An empty one clears the mark.
    void markError(const QString& message);
    /// From 1; 0 for none.
    int errorLine() const;

protected:
    bool event(QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void applyTheme();
    bool isCaretOnScreen() const;
    void showEntry();
    /// By the blocks that are open in the line before.
    void indentLine();

    std::optional<Language> m_language;
};

} // namespace gm
