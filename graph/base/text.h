#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gm {

inline bool isOneOf(std::string_view word, std::initializer_list<std::string_view> choices)
{
    return std::ranges::find(choices, word) != choices.end();
}

/// Keeps empty parts, but gives none for an empty text.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// "a, b, c and 4 more"
std::string joinFirst(const std::vector<std::string>& parts, std::size_t most = 3);
std::string_view trimmed(std::string_view text);
/// Only the letters of ASCII change.
std::string lowered(std::string_view text);
std::optional<std::int64_t> parseInteger(std::string_view text);
std::optional<double> parseNumber(std::string_view text);
/// Letters, digits, '.', '-' and '_', and no dot in front: it cannot lead out of a folder.
bool isPlainFileName(std::string_view name);
/// "1 node", "2 nodes"
std::string counted(std::size_t count, std::string_view noun);
/// Escapes control characters, direction overrides and invalid UTF-8, so that text from a model cannot steer a
/// terminal.
std::string printable(std::string_view text);
/// The same with backslashes escaped too, so that it can be undone.
std::string withEscapes(std::string_view text);
std::string withoutEscapes(std::string_view text);
/// The few candidates that are spelled most like `word`, best first.
std::vector<std::string> closestNames(std::string_view word, const std::vector<std::string_view>& candidates);

} // namespace gm
