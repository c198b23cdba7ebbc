#pragma once

#include <pugixml.hpp>

#include <string>
#include <vector>

namespace gm {

/// Changes to an XML text that leave all else as it is. Writing a tree out again would change quotes and spacing.
class XmlEdits {
public:
    /// The elements that are passed must come from a parse of this text.
    explicit XmlEdits(std::string_view text);

    void setAttribute(pugi::xml_node element, std::string_view name, std::string_view value);
    void removeAttribute(pugi::xml_node element, std::string_view name);
    /// Takes its line with it.
    void remove(pugi::xml_node element);
    void setText(pugi::xml_node element, std::string_view text);
    /// In `lines`, a tab at the start of a line stands for one level of the file's own indentation.
    void addChildren(pugi::xml_node parent, const std::vector<std::string>& lines, bool goFirst = false);

    std::string apply();

private:
    struct Edit {
        std::size_t begin;
        std::size_t end;
        std::string text;
    };

    /// From the blank before the name to behind the closing quote.
    std::pair<std::size_t, std::size_t> findAttribute(pugi::xml_node element, std::string_view name) const;
    std::size_t endOfStartTag(pugi::xml_node element) const;
    /// Where the end tag starts; for an element without one, its end.
    std::size_t endOfContent(pugi::xml_node element) const;
    std::size_t endOf(pugi::xml_node element) const;
    bool closesItself(pugi::xml_node element) const { return m_text[endOfStartTag(element) - 2] == '/'; }
    std::size_t beforeBlanks(std::size_t position) const;
    std::string indentationOf(pugi::xml_node element) const;

    std::string_view m_text;
    std::string m_lineEnd;
    std::vector<Edit> m_edits;
};

std::string escapeXml(std::string_view text);

} // namespace gm
