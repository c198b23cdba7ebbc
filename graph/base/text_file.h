#pragma once

#include "base/bytes.h"
#include "base/result.h"

#include <cstdint>

namespace gm {

enum class TextEncoding : std::uint8_t { Utf8, Utf8WithMark, Utf16Little, Utf16Big };

struct TextFile {
    /// UTF-8, without a byte order mark.
    Bytes text;
    TextEncoding encoding = TextEncoding::Utf8;
};

/// Goes by the byte order mark. Bytes without one are handed back as they are.
Result<TextFile> decodeText(const Bytes& file);
Result<std::string> encodeText(std::string_view text, TextEncoding encoding);

} // namespace gm
