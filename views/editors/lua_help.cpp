#include "editors/lua_help.h"

#include "base/embedded.h"
#include "support/qt_text.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"
#include "targets/target.h"

#include <QRegularExpression>
#include <Qsci/qsciabstractapis.h>
#include <Qsci/qscilexer.h>

namespace gm {

EmbeddedFiles embeddedManual();

namespace {

struct Member {
    /// The heading of its table: Graph, Node, Tensor, The library, Functions.
    QString owner;
    QString name;
    /// Empty for a field.
    QString parameters;
    QString meaning;
    /// It stands behind a colon.
    bool isMethod = false;
};

const std::vector<Member>& members()
{
    static const std::vector<Member> all = [] {
        const QRegularExpression member(R"(`(:?)([a-z_]+)(\([^`]*\))?`)");
        const QString page = QString::fromStdString(std::string(embeddedManual().front().content));
        std::vector<Member> found;
        QString owner;
        for (const QString& line : page.mid(page.indexOf("## Functions")).split('\n')) {
            owner = line.startsWith("## ") ? line.mid(3) : owner;
            const QStringList cells = line.split('|');
            for (const QRegularExpressionMatch& match : member.globalMatch(cells.value(1)))
                found.push_back({owner, match.captured(2), match.captured(3), cells.value(2).trimmed().remove('`'),
                                 match.capturedLength(1) > 0});
        }
        return found;
    }();
    return all;
}

/// What a member of that name gives, or the items of the list that it gives.
QString ownerGivenBy(const QString& member, const QString& receiver)
{
    const auto isAmong = [&](const char* words) { return QString(words).split(' ').contains(member); };
    if (isAmong("graph graphs"))
        return "Graph";
    if (isAmong("node nodes find producer controls") ||
        (receiver == "Graph" && isAmong("add constant inputs reshaped")))
        return "Node";
    return isAmong("input inputs output outputs tensor source add constant") || member.front().isUpper() ? "Tensor"
                                                                                                         : "";
}

/// Of the expression that the text ends with. Empty where that cannot be told.
QString ownerAtEndOf(const QString& text, int depth = 0)
{
    constexpr int kDeepest = 6;
    static const QRegularExpression last(R"(([.:]?)(\w+)(\((?:[^()\n]|\([^()\n]*\))*\))?\)?$)");
    const qsizetype lineStart = text.lastIndexOf('\n') + 1;
    const QRegularExpressionMatch match = last.match(text, lineStart);
    if (!match.hasMatch() || depth > kDeepest)
        return {};
    const QString name = match.captured(2);
    if (match.capturedLength(1) > 0 || match.capturedLength(3) > 0)
        return ownerGivenBy(name, ownerAtEndOf(text.left(match.capturedStart()), depth + 1));
    // A variable is what it was last given, and else what its name says.
    const QRegularExpression given(R"((?:local )" + name + R"( = |for \w+, )" + name +
                                   R"( in ipairs\()([^\n]*?)(?:\) do)?\s*\n)");
    QString owner;
    for (const QRegularExpressionMatch& assignment : given.globalMatch(text))
        owner = ownerAtEndOf(text.left(assignment.capturedEnd(1)), depth + 1);
    for (const auto& [pattern, meant] : {std::pair("^lib$", "The library"),
                                         {"graph|model", "Graph"},
                                         {"node|^this$", "Node"},
                                         {"tensor|^[a-z]$", "Tensor"}})
        owner = owner.isEmpty() && name.contains(QRegularExpression(pattern)) ? meant : owner;
    return owner;
}

struct Word {
    explicit Word(const QString& before)
    {
        qsizetype start = before.size();
        while (start > 0 && (before[start - 1].isLetterOrNumber() || before[start - 1] == '_'))
            --start;
        text = before.mid(start);
        separator = start > 0 ? before[start - 1] : QChar();
        owner = isMember() ? ownerAtEndOf(before.left(start - 1)) : "Functions";
    }

    bool isMember() const { return separator == ':' || separator == '.'; }
    bool mayBe(const Member& member) const
    {
        return (owner.isEmpty() ? member.owner != "Functions" : member.owner == owner) &&
               member.isMethod == (separator == ':');
    }

    QString text;
    QChar separator;
    QString owner;
};

QString entryOfOp(const std::string& name)
{
    const OpSignature* op = findNewestSignature(name);
    if (op == nullptr)
        return canonicalLayerType(name).empty() ? "" : toQt(name) + "(operands…, { attributes })\nA layer of IR";
    std::vector<std::string> inputs;
    std::vector<std::string> attributes;
    for (const ArgSignature& input : op->inputs)
        inputs.push_back(input.isList() ? "{ " + input.name + " }" : input.name);
    for (const AttrSignature& attribute : op->attrs)
        attributes.push_back(attribute.name +
                             (attribute.defaultValue.isSet() ? " = " + toString(attribute.defaultValue) : ""));
    return toQt(name + "(" + join(inputs) + ")") + "\n" +
           toQt("Attributes: " + (attributes.empty() ? "none" : join(attributes)));
}

class LuaHelp : public QsciAbstractAPIs {
public:
    using QsciAbstractAPIs::QsciAbstractAPIs;

    void updateAutoCompletionList(const QStringList& /*context*/, QStringList& list) override
    {
        list << completionsBehind(beforeCaret());
    }

    QStringList callTips(const QStringList& context, int /*commas*/, QsciScintilla::CallTipsStyle /*style*/,
                         QList<int>& shifts) override
    {
        // The last word is the empty one behind the bracket.
        const QString name = context.value(context.size() - 2);
        const QString before = beforeCaret();
        const QString entry = entryBehind(before.left(before.lastIndexOf(name + "(") + name.size()));
        shifts.fill(0, entry.isEmpty() ? 0 : 1);
        return entry.isEmpty() ? QStringList() : QStringList{entry};
    }

private:
    QString beforeCaret() const
    {
        const QsciScintilla& editor = *lexer()->editor();
        return editor.text(0, static_cast<int>(editor.SendScintilla(QsciScintilla::SCI_GETCURRENTPOS)));
    }
};

} // namespace

QStringList completionsBehind(const QString& before)
{
    const Word word(before);
    QStringList names;
    for (const Member& member : members()) {
        if (word.mayBe(member))
            names << member.name;
    }
    if (!word.isMember() && !word.text.isEmpty() && word.text.front().isUpper()) {
        names << "Constant" << "Invariant" << "Item" << "State";
        for (const std::vector<std::string_view>& ops : {defaultTarget()->signatures->names(), layerTypes()})
            std::ranges::transform(ops, std::back_inserter(names), toQt);
    }
    names.removeIf([&](const QString& name) { return !name.startsWith(word.text); });
    names.sort();
    names.removeDuplicates();
    // Enter after a whole word should end the line, and not pick a longer one.
    return names.contains(word.text) ? QStringList() : names;
}

QString entryBehind(const QString& before)
{
    const Word word(before);
    QStringList entries;
    for (const Member& member : members()) {
        if (member.name == word.text && word.mayBe(member))
            entries << member.name + member.parameters + "\n" + member.meaning;
    }
    return entries.isEmpty() && !word.isMember() ? entryOfOp(word.text.toStdString()) : entries.join('\n');
}

void addLuaHelp(QsciLexer& lexer)
{
    lexer.setAPIs(new LuaHelp(&lexer));
}

} // namespace gm
