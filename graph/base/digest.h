#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gm {

/// In hexadecimal, as sha256sum prints it.
std::string sha256(std::string_view bytes);

std::string toBase64(std::string_view bytes);
std::optional<std::string> fromBase64(std::string_view text);

} // namespace gm
