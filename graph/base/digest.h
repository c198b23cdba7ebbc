#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gm {

/// CRC-32C in the rotated form that TensorFlow stores.
std::uint32_t maskedCrc32c(std::string_view bytes);

/// In hexadecimal, as sha256sum prints it.
std::string sha256(std::string_view bytes);

std::string toBase64(std::string_view bytes);
std::optional<std::string> fromBase64(std::string_view text);

} // namespace gm
