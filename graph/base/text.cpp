#include "base/text.h"

#include "base/containers.h"

#include <fmt/format.h>

#include <utf8.h>

#include <charconv>
#include <numeric>

namespace gm {
namespace {

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printableLength(std::string_view text)
{
    if (const auto lead = static_cast<unsigned char>(text.front()); lead < 0x80)
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    text = text.substr(0, 4);
    auto end = text.begin();
    if (utf8::find_invalid(text.begin(), text.end()) == end)
        return 0;
    const char32_t code = utf8::unchecked::next(end);
    // These would reorder or break a line, and XML forbids the last two.
    const bool steersLine = code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
                            (code >= 0x2066 && code <= 0x2069);
    return code < 0xa0 || steersLine || code == 0xfffe || code == 0xffff ? 0 : end - text.begin();
}

std::size_t editDistance(std::string_view left, std::string_view right)
{
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : left) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

bool differByScope(std::string_view outer, std::string_view inner)
{
    return outer.size() > inner.size() && ((outer.starts_with(inner) && outer[inner.size()] == '/') ||
                                           (outer.ends_with(inner) && outer[outer.size() - inner.size() - 1] == '/'));
}

template <typename Number>
std::optional<Number> parseWhole(std::string_view text)
{
    Number value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

} // namespace

std::vector<std::string> split(std::string_view text, char separator)
{
    std::vector<std::string> parts;
    for (std::size_t start = 0; !text.empty() && start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        parts.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator)
{
    return fmt::to_string(fmt::join(parts, separator));
}

std::string joinFirst(const std::vector<std::string>& parts, std::size_t most)
{
    if (parts.size() <= most)
        return join(parts);
    return fmt::format("{} and {} more", fmt::join(parts | std::views::take(most), ", "), parts.size() - most);
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view kSpace = " \t\r\n";
    const std::size_t first = text.find_first_not_of(kSpace);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowered(std::string_view text)
{
    std::string lower(text);
    for (char& letter : lower)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    return lower;
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    return parseWhole<std::int64_t>(text);
}

std::optional<double> parseNumber(std::string_view text)
{
    return parseWhole<double>(text);
}

bool isPlainFileName(std::string_view name)
{
    return !name.empty() && !name.starts_with('.') && std::ranges::all_of(name, [](unsigned char symbol) {
        return std::isalnum(symbol) != 0 || symbol > 127 || symbol == '.' || symbol == '-' || symbol == '_';
    });
}

std::string counted(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text)
{
    std::string safe;
    safe.reserve(text.size());
    while (!text.empty()) {
        const std::size_t length = printableLength(text);
        if (length == 0)
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        else
            safe += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return safe;
}

std::string withEscapes(std::string_view text)
{
    return printable(join(split(text, '\\'), "\\x5c"));
}

std::string withoutEscapes(std::string_view text)
{
    std::string bytes;
    while (!text.empty()) {
        unsigned char byte = text.front();
        const bool isEscape = text.size() >= 4 && text.starts_with("\\x") &&
                              std::from_chars(text.data() + 2, text.data() + 4, byte, 16).ptr == text.data() + 4;
        bytes += isEscape ? static_cast<char>(byte) : text.front();
        text.remove_prefix(isEscape ? 4 : 1);
    }
    return bytes;
}

std::vector<std::string> closestNames(std::string_view word, const std::vector<std::string_view>& candidates)
{
    constexpr std::size_t kMostEdits = 3;
    constexpr std::size_t kLongestCompared = 500;
    std::vector<std::pair<std::size_t, std::string_view>> ranked;
    for (const std::string_view candidate : candidates) {
        const auto [shorter, longer] = std::minmax({word.size(), candidate.size()});
        if (differByScope(word, candidate) || differByScope(candidate, word)) {
            ranked.emplace_back(1, candidate);
        } else if (longer - shorter <= kMostEdits && longer <= kLongestCompared) {
            const std::size_t distance = editDistance(word, candidate);
            if (distance <= std::min(kMostEdits, shorter / 2))
                ranked.emplace_back(distance, candidate);
        }
    }
    std::sort(ranked.begin(), ranked.end());
    return mapped(ranked | std::views::take(3), [](const auto& entry) { return std::string(entry.second); });
}

} // namespace gm
