#include "editors/lua_help.h"

#include "base/embedded.h"

#include <QMultiMap>
#include <QRegularExpression>
#include <Qsci/qsciabstractapis.h>
#include <Qsci/qscilexer.h>

namespace gm {

EmbeddedFiles embeddedManual();

namespace {

/// From each member's name to its call tip, which a field does not have.
QMultiMap<QString, QString> readMembers()
{
    const QRegularExpression member(R"(`:?([a-z_]+)(\([^`]*\))?`)");
    const QString page = QString::fromStdString(std::string(embeddedManual().front().content));
    QMultiMap<QString, QString> members;
    for (const QString& line : page.mid(page.indexOf("## Functions")).split('\n')) {
        const QStringList cells = line.split('|');
        for (const QRegularExpressionMatch& match : member.globalMatch(cells.value(1)))
            members.insert(match.captured(1), match.hasCaptured(2) ? match.captured(1) + match.captured(2) + "\n" +
                                                                         cells.value(2).trimmed().remove('`')
                                                                   : "");
    }
    return members;
}

class LuaHelp : public QsciAbstractAPIs {
public:
    using QsciAbstractAPIs::QsciAbstractAPIs;

    void updateAutoCompletionList(const QStringList& context, QStringList& list) override
    {
        for (const QString& name : m_members.uniqueKeys()) {
            if (!context.isEmpty() && name.startsWith(context.back()) && name != context.back())
                list << name;
        }
    }

    QStringList callTips(const QStringList& context, int /*commas*/, QsciScintilla::CallTipsStyle /*style*/,
                         QList<int>& shifts) override
    {
        // The last word is the empty one behind the bracket.
        QStringList tips = m_members.values(context.value(context.size() - 2));
        tips.removeAll("");
        shifts.fill(0, tips.size());
        return tips;
    }

private:
    QMultiMap<QString, QString> m_members = readMembers();
};

} // namespace

void addLuaHelp(QsciLexer& lexer)
{
    lexer.setAPIs(new LuaHelp(&lexer));
}

} // namespace gm
