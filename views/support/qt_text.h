#pragma once

#include "base/containers.h"
#include "base/text.h"
#include "network/node_ref.h"

#include <QFile>

#include <filesystem>

namespace gm {

/// For one line of text that may come from a model.
inline QString toQt(std::string_view text)
{
    return QString::fromStdString(printable(text));
}

inline QString toQtLines(const std::vector<std::string>& lines)
{
    return QString::fromStdString(join(mapped(lines, printable), "\n"));
}

inline std::filesystem::path toPath(const QString& path)
{
    return QFile::encodeName(path).toStdString();
}

inline QString toQtPath(const std::filesystem::path& path)
{
    return QFile::decodeName(path.c_str());
}

/// For the text of a menu or a button, where & would mark a shortcut.
inline QString toMenuText(std::string_view text)
{
    return toQt(text).replace("&", "&&");
}

/// For rich text, in which a model's names must stay text.
inline QString toHtml(std::string_view text)
{
    return toQt(text).toHtmlEscaped();
}

/// Nothing for an empty text.
inline QString toParagraph(std::string_view text)
{
    return text.empty() ? "" : "<p>" + toHtml(text) + "</p>";
}

inline QString toParagraphs(const std::vector<std::string>& lines)
{
    QString html;
    for (const std::string& line : lines)
        html += toParagraph(line);
    return html;
}

inline QString linkTo(const QString& target, const QString& text)
{
    return R"(<a style="text-decoration: none" href=")" + target + "\">" + text.toHtmlEscaped() + "</a>";
}

inline QString linkTo(NodeRef node, const QString& text)
{
    return linkTo(QString("%1:%2").arg(node.graph).arg(node.node), text);
}

inline NodeRef nodeOfLink(const QString& target)
{
    return {target.section(':', 0, 0).toInt(), target.section(':', 1).toInt()};
}

/// Tooltips guess whether their text is rich, so it always has to be.
inline QString asToolTip(const QString& text)
{
    return "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

} // namespace gm
