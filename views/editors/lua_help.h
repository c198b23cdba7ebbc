#pragma once

class QsciLexer;

namespace gm {

/// Completion and call tips for our API. They come from the tables of the manual, and so say what it says.
void addLuaHelp(QsciLexer& lexer);

} // namespace gm
