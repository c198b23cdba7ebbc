#pragma once

#include <QStringList>

class QsciLexer;

namespace gm {

// All of this comes from the tables of the manual, and so says what it says.

/// Completion and call tips for our API.
void addLuaHelp(QsciLexer& lexer);

/// What may stand where `before` ends: the members of the receiver there, else globals and ops.
QStringList completionsBehind(const QString& before);
/// The entry of the word that `before` ends with; empty if there is none.
QString entryBehind(const QString& before);

} // namespace gm
