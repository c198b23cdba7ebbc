#pragma once

#include <cstdint>
#include <string_view>

namespace gm {

/// CRC-32C in the rotated form that TensorFlow stores.
std::uint32_t maskedCrc32c(std::string_view bytes);

} // namespace gm
