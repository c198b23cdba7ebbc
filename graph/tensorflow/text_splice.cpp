#include "base/containers.h"
#include "base/text.h"
#include "tensorflow/text_codec.h"
#include "tensorflow/text_schema.h"

#include <set>

namespace gm {
namespace {

namespace pb = google::protobuf;
using FieldInfo = pb::FieldDescriptor;

struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Collects replacements in a text, and keeps its indentation and line ends around them.
class TextEditor {
public:
    explicit TextEditor(std::string_view text)
        : m_text(text), m_lineEnd(text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n")
    {
        for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
            m_lineStarts.push_back(at + 1);
    }

    std::size_t offsetOf(pb::TextFormat::ParseLocation location) const
    {
        constexpr int kTabWidth = 8;
        std::size_t offset = m_lineStarts[location.line];
        for (int column = 0; column < location.column; ++offset)
            column += m_text[offset] == '\t' ? kTabWidth - (column % kTabWidth) : 1;
        return offset;
    }

    bool endsList(Span span) const { return m_text[m_text.find_last_not_of(",; \t\r\n", span.end - 1)] == ']'; }

    void replace(Span span, std::string_view lines) { m_edits.push_back({span, laidOut(lines, indentAt(span.begin))}); }

    void erase(Span span)
    {
        const std::size_t lineStart = lineStartOf(span.begin);
        const std::size_t nextLine = std::min(m_text.find('\n', span.end), m_text.size() - 1) + 1;
        const bool fillsItsLines = isBlank({lineStart, span.begin}) && isBlank({span.end, nextLine});
        m_edits.push_back({fillsItsLines ? Span{lineStart, nextLine} : span, ""});
    }

    void insertBefore(Span sibling, std::string_view lines)
    {
        const std::string indent = indentAt(sibling.begin);
        const std::size_t lineStart = lineStartOf(sibling.begin);
        if (isBlank({lineStart, sibling.begin}))
            m_edits.push_back({{lineStart, lineStart}, indent + laidOut(lines, indent) + m_lineEnd});
        else
            m_edits.push_back({{sibling.begin, sibling.begin}, laidOut(lines, indent) + " "});
    }

    void insertAfter(Span sibling, std::string_view lines)
    {
        const std::string indent = indentAt(sibling.begin);
        const std::size_t newline = m_text.find('\n', sibling.end);
        const std::string_view rest = trimmed(m_text.substr(sibling.end, newline - sibling.end));
        if (newline != std::string_view::npos && (rest.empty() || rest.starts_with('#')))
            m_edits.push_back({{newline + 1, newline + 1}, indent + laidOut(lines, indent) + m_lineEnd});
        else
            m_edits.push_back({{sibling.end, sibling.end}, m_lineEnd + indent + laidOut(lines, indent)});
    }

    /// Adds a last field to the message that `parent` covers, or to the file.
    void insertInto(std::optional<Span> parent, std::string_view lines)
    {
        if (!parent) {
            const Span end{m_text.size(), m_text.size()};
            m_edits.push_back({end, (m_text.ends_with('\n') ? "" : m_lineEnd) + laidOut(lines, "") + m_lineEnd});
            return;
        }
        const std::size_t brace = m_text.find_last_of("}>", parent->end - 1);
        const std::size_t lineStart = lineStartOf(brace);
        const std::string indent = indentAt(parent->begin) + "  ";
        if (isBlank({lineStart, brace}))
            m_edits.push_back({{lineStart, lineStart}, indent + laidOut(lines, indent) + m_lineEnd});
        else
            m_edits.push_back({{brace, brace}, " " + laidOut(lines, indent) + " "});
    }

    std::string result()
    {
        std::ranges::stable_sort(m_edits, {},
                                 [](const Edit& edit) { return std::pair(edit.span.begin, edit.span.end); });
        std::string text;
        std::size_t copied = 0;
        for (const Edit& edit : m_edits) {
            text.append(m_text.substr(copied, std::max(edit.span.begin, copied) - copied)).append(edit.text);
            copied = std::max(edit.span.end, copied);
        }
        return text.append(m_text.substr(copied));
    }

private:
    struct Edit {
        Span span;
        std::string text;
    };

    bool isBlank(Span span) const { return trimmed(m_text.substr(span.begin, span.end - span.begin)).empty(); }
    std::size_t lineStartOf(std::size_t offset) const { return *(std::ranges::upper_bound(m_lineStarts, offset) - 1); }

    std::string indentAt(std::size_t offset) const
    {
        const std::size_t start = lineStartOf(offset);
        return std::string(m_text.substr(start, m_text.find_first_not_of(" \t", start) - start));
    }

    std::string laidOut(std::string_view lines, const std::string& indent) const
    {
        return join(split(lines, '\n'), m_lineEnd + indent);
    }

    std::string_view m_text;
    std::string m_lineEnd;
    std::vector<std::size_t> m_lineStarts{0};
    std::vector<Edit> m_edits;
};

/// The values that one field of one message has; a field that is not repeated has one or none.
class Values {
public:
    Values(const ProtoMessage& message, const FieldInfo& field) : m_message(message), m_field(field) {}

    int count() const
    {
        const pb::Reflection& reflection = *m_message.GetReflection();
        if (m_field.is_repeated())
            return reflection.FieldSize(m_message, &m_field);
        return reflection.HasField(m_message, &m_field) ? 1 : 0;
    }

    bool areMessages() const { return m_field.cpp_type() == FieldInfo::CPPTYPE_MESSAGE; }
    int position(int index) const { return m_field.is_repeated() ? index : -1; }

    const ProtoMessage& message(int index) const
    {
        const pb::Reflection& reflection = *m_message.GetReflection();
        return m_field.is_repeated() ? reflection.GetRepeatedMessage(m_message, &m_field, index)
                                     : reflection.GetMessage(m_message, &m_field);
    }

    std::string content(int index) const
    {
        if (areMessages())
            return message(index).SerializeAsString();
        std::string text;
        pb::TextFormat::PrintFieldValueToString(m_message, &m_field, position(index), &text);
        return text;
    }

    /// What tells a message from its siblings: its first field, which is a name or a key.
    std::string identity(int index) const
    {
        if (!areMessages())
            return content(index);
        const pb::Descriptor& type = *m_field.message_type();
        if (type.field_count() == 0)
            return {};
        const Values first(message(index), *type.field(0));
        return first.count() == 0 ? "" : first.identity(0);
    }

    std::string print(int index) const
    {
        if (!areMessages())
            return m_field.name() + ": " + content(index);
        std::string text = m_field.name() + " {";
        for (const std::string& line : split(trimmed(printMessage(message(index))), '\n'))
            text += "\n  " + line;
        return text + "\n}";
    }

    bool equals(const Values& other) const
    {
        bool isEqual = count() == other.count();
        for (int index = 0; isEqual && index < count(); ++index)
            isEqual = content(index) == other.content(index);
        return isEqual;
    }

private:
    const ProtoMessage& m_message;
    const FieldInfo& m_field;
};

class Splicer {
public:
    explicit Splicer(TextEditor& editor) : m_editor(editor) {}

    void spliceMessage(const ProtoMessage& before, const ProtoMessage& after, const ProtoLocations& locations,
                       std::optional<Span> whole)
    {
        for (int index = 0; index < before.GetDescriptor()->field_count(); ++index) {
            const FieldInfo& field = *before.GetDescriptor()->field(index);
            const Values old(before, field);
            const Values wanted(after, field);
            if (old.equals(wanted))
                continue;
            const std::vector<Span> spans = spansOf(field, old, locations);
            if (std::ssize(spans) == old.count() && !spans.empty() && !isListed(field, spans))
                spliceValues(field, old, wanted, locations, spans);
            else
                replaceValues(wanted, spans, whole);
        }
    }

private:
    std::vector<Span> spansOf(const FieldInfo& field, const Values& values, const ProtoLocations& locations) const
    {
        std::vector<Span> spans;
        for (int index = 0; field.is_repeated() || index == 0; ++index) {
            const auto range = locations.GetLocationRange(&field, values.position(index));
            if (range.start.line < 0)
                break;
            spans.push_back({m_editor.offsetOf(range.start), m_editor.offsetOf(range.end)});
        }
        return spans;
    }

    /// `dim: [{size: 1}]` has one location however many values it holds, and cannot be edited value by value.
    bool isListed(const FieldInfo& field, const std::vector<Span>& spans) const
    {
        return field.is_repeated() && std::ranges::any_of(spans, [&](Span span) { return m_editor.endsList(span); });
    }

    void replaceValues(const Values& wanted, const std::vector<Span>& spans, std::optional<Span> whole)
    {
        const std::vector lines =
            mapped(std::views::iota(0, wanted.count()), [&](int index) { return wanted.print(index); });
        if (spans.empty())
            m_editor.insertInto(whole, join(lines, "\n"));
        for (const Span& span : spans) {
            if (&span == spans.data() && !lines.empty())
                m_editor.replace(span, join(lines, "\n"));
            else
                m_editor.erase(span);
        }
    }

    void spliceValues(const FieldInfo& field, const Values& old, const Values& wanted, const ProtoLocations& locations,
                      const std::vector<Span>& spans)
    {
        std::set<std::pair<std::string, int>> oldPlaces;
        std::set<std::string> wantedIdentities;
        for (int index = 0; index < old.count(); ++index)
            oldPlaces.emplace(old.identity(index), index);
        for (int index = 0; index < wanted.count(); ++index)
            wantedIdentities.insert(wanted.identity(index));

        int next = 0;
        for (int index = 0; index < wanted.count(); ++index) {
            const std::string identity = wanted.identity(index);
            const auto twin = oldPlaces.lower_bound({identity, next});
            const bool hasTwin = twin != oldPlaces.end() && twin->first == identity;
            for (; hasTwin && next < twin->second; ++next)
                m_editor.erase(spans[next]);

            if (next == old.count()) {
                m_editor.insertAfter(spans.back(), wanted.print(index));
            } else if (!hasTwin && wantedIdentities.contains(old.identity(next))) {
                m_editor.insertBefore(spans[next], wanted.print(index));
            } else if (const int paired = next++; old.content(paired) == wanted.content(index)) {
                continue;
            } else if (old.areMessages() &&
                       field.message_type()->well_known_type() != pb::Descriptor::WELLKNOWNTYPE_ANY) {
                spliceMessage(old.message(paired), wanted.message(index),
                              *locations.GetTreeForNested(&field, old.position(paired)), spans[paired]);
            } else {
                m_editor.replace(spans[paired], wanted.print(index));
            }
        }
        for (; next < old.count(); ++next)
            m_editor.erase(spans[next]);
    }

    TextEditor& m_editor;
};

} // namespace

Result<std::string> spliceText(std::string_view type, std::string_view original, std::string_view bytes)
{
    ProtoLocations locations;
    const Result<ParsedText> before = parseTextMessage(type, original, &locations);
    const auto after = parseWireMessage(type, bytes);
    if (!before || !after)
        return before ? failure(after) : failure(before);

    TextEditor editor(original);
    Splicer(editor).spliceMessage(*before->message, **after, locations, std::nullopt);
    std::string text = editor.result();

    // A wrong splice would silently change the model, so it is read back before anyone may save it.
    const Result<ParsedText> readBack = parseTextMessage(type, text);
    if (!readBack || readBack->message->SerializeAsString() != (*after)->SerializeAsString())
        return fail("the edits do not fit the layout of this text; save it in a binary format instead");
    return text;
}

} // namespace gm
