#include "openvino/xml_edits.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::size_t beginOf(pugi::xml_node element)
{
    return element.offset_debug() - 1;
}

pugi::xml_node lastElementIn(pugi::xml_node element)
{
    pugi::xml_node child = element.last_child();
    while (!child.empty() && child.type() != pugi::node_element)
        child = child.previous_sibling();
    return child;
}

} // namespace

XmlEdits::XmlEdits(std::string_view text)
    : m_text(text), m_lineEnd(text.find("\r\n") != std::string_view::npos ? "\r\n" : "\n")
{
}

std::size_t XmlEdits::endOfStartTag(pugi::xml_node element) const
{
    std::size_t at = m_text.find_first_of("\"'>", beginOf(element));
    while (m_text[at] != '>')
        at = m_text.find_first_of("\"'>", m_text.find(m_text[at], at + 1) + 1);
    return at + 1;
}

std::size_t XmlEdits::endOfContent(pugi::xml_node element) const
{
    std::vector<pugi::xml_node> path{element};
    while (!lastElementIn(path.back()).empty())
        path.push_back(lastElementIn(path.back()));
    std::size_t at = endOfStartTag(path.back());
    if (closesItself(path.back()))
        path.pop_back();
    // Behind the last descendant, only comments and their like stand between the end tags.
    while (!path.empty()) {
        at = m_text.find('<', at);
        const std::string_view rest = m_text.substr(at);
        if (rest.starts_with("</")) {
            path.pop_back();
            at += path.empty() ? 0 : 1;
        } else {
            const std::string_view other = rest.starts_with("<?") ? "?>" : "]]>";
            at = m_text.find(rest.starts_with("<!--") ? "-->" : other, at + 2);
        }
    }
    return at;
}

std::size_t XmlEdits::endOf(pugi::xml_node element) const
{
    return closesItself(element) ? endOfStartTag(element) : m_text.find('>', endOfContent(element)) + 1;
}

std::size_t XmlEdits::beforeBlanks(std::size_t position) const
{
    return m_text.find_last_not_of(kBlanks, position - 1) + 1;
}

std::string XmlEdits::indentationOf(pugi::xml_node element) const
{
    if (element.type() != pugi::node_element || beginOf(element) == 0)
        return {};
    const std::size_t start = m_text.find_last_not_of(" \t", beginOf(element) - 1) + 1;
    return std::string(m_text.substr(start, beginOf(element) - start));
}

std::pair<std::size_t, std::size_t> XmlEdits::findAttribute(pugi::xml_node element, std::string_view name) const
{
    std::size_t at = beginOf(element) + 1 + std::string_view(element.name()).size();
    for (const pugi::xml_attribute attribute : element.attributes()) {
        const std::size_t quote = m_text.find_first_of("\"'", at);
        const std::size_t end = m_text.find(m_text[quote], quote + 1) + 1;
        if (name == attribute.name())
            return {at, end};
        at = end;
    }
    return {at, at};
}

void XmlEdits::setAttribute(pugi::xml_node element, std::string_view name, std::string_view value)
{
    const auto [begin, end] = findAttribute(element, name);
    if (begin == end)
        m_edits.push_back({end, end, " " + std::string(name) + "=\"" + escapeXml(value) + "\""});
    else if (element.attribute(std::string(name).c_str()).value() != value)
        m_edits.push_back({m_text.find_first_of("\"'", begin) + 1, end - 1, escapeXml(value)});
}

void XmlEdits::removeAttribute(pugi::xml_node element, std::string_view name)
{
    const auto [begin, end] = findAttribute(element, name);
    m_edits.push_back({begin, end, ""});
}

void XmlEdits::remove(pugi::xml_node element)
{
    m_edits.push_back({beforeBlanks(beginOf(element)), endOf(element), ""});
}

void XmlEdits::setText(pugi::xml_node element, std::string_view text)
{
    const std::string name = element.name();
    m_edits.push_back({beginOf(element), endOf(element), "<" + name + ">" + escapeXml(text) + "</" + name + ">"});
}

void XmlEdits::addChildren(pugi::xml_node parent, const std::vector<std::string>& lines, bool goFirst)
{
    if (lines.empty())
        return;
    const std::string indentation = indentationOf(parent);
    const std::string outer = indentationOf(parent.parent());
    const std::string level = indentation.size() > outer.size() ? indentation.substr(outer.size()) : "\t";
    std::string text;
    for (const std::string& line : lines) {
        text += m_lineEnd + indentation;
        const std::size_t depth = line.find_first_not_of('\t');
        for (std::size_t count = 0; count <= depth; ++count)
            text += level;
        text += line.substr(depth);
    }
    if (closesItself(parent)) {
        const std::size_t end = endOfStartTag(parent);
        m_edits.push_back({end - 2, end, ">" + text + m_lineEnd + indentation + "</" + parent.name() + ">"});
    } else {
        const std::size_t at = goFirst ? endOfStartTag(parent) : beforeBlanks(endOfContent(parent));
        m_edits.push_back({at, at, std::move(text)});
    }
}

std::string XmlEdits::apply()
{
    std::ranges::stable_sort(m_edits, {}, [](const Edit& edit) { return std::pair(edit.begin, edit.end); });
    std::string result;
    std::size_t copied = 0;
    for (const Edit& edit : m_edits) {
        // What lies in a removed element goes with it.
        if (edit.begin < copied)
            continue;
        result.append(m_text.substr(copied, edit.begin - copied)).append(edit.text);
        copied = edit.end;
    }
    return result.append(m_text.substr(copied));
}

std::string escapeXml(std::string_view text)
{
    std::string escaped;
    for (const char symbol : text) {
        if (symbol == '&' || symbol == '<' || symbol == '>' || symbol == '"' || symbol == '\'' ||
            static_cast<unsigned char>(symbol) < ' ')
            escaped += "&#" + std::to_string(static_cast<int>(symbol)) + ";";
        else
            escaped += symbol;
    }
    return escaped;
}

} // namespace gm
