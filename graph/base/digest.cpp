#include "base/digest.h"

#include "base/system.h"

#include <fmt/format.h>
#include <isa-l/crc.h>
#include <nettle/base64.h>
#include <nettle/sha2.h>

#include <array>
#include <bit>

namespace gm {

std::uint32_t maskedCrc32c(std::string_view bytes)
{
    std::uint32_t crc = ~0U;
    streamThrough(bytes, [&](std::string_view chunk) {
        // ISA-L only reads them.
        auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(chunk.data()));
        crc = crc32_iscsi(data, static_cast<int>(chunk.size()), crc);
    });
    return std::rotr(~crc, 15) + 0xA282EAD8U;
}

std::string sha256(std::string_view bytes)
{
    sha256_ctx context{};
    sha256_init(&context);
    streamThrough(bytes, [&](std::string_view chunk) {
        sha256_update(&context, chunk.size(), reinterpret_cast<const std::uint8_t*>(chunk.data()));
    });
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&context, digest.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string toBase64(std::string_view bytes)
{
    std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
    base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    return text;
}

std::optional<std::string> fromBase64(std::string_view text)
{
    base64_decode_ctx context{};
    base64_decode_init(&context);
    std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
    std::size_t size = 0;
    if (base64_decode_update(&context, &size, reinterpret_cast<std::uint8_t*>(bytes.data()), text.size(),
                             text.data()) == 0 ||
        base64_decode_final(&context) == 0)
        return std::nullopt;
    bytes.resize(size);
    return bytes;
}

} // namespace gm
