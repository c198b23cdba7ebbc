#include "base/crc32c.h"

#include <array>
#include <bit>

namespace gm {
namespace {

constexpr std::array<std::uint32_t, 256> kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        std::uint32_t remainder = byte;
        for (int bit = 0; bit < 8; ++bit)
            remainder = (remainder >> 1) ^ ((remainder & 1) != 0 ? 0x82F63B78U : 0U);
        table[byte] = remainder;
    }
    return table;
}();

} // namespace

std::uint32_t maskedCrc32c(std::string_view bytes)
{
    std::uint32_t crc = ~0U;
    for (const char byte : bytes)
        crc = kTable[(crc ^ static_cast<unsigned char>(byte)) & 0xff] ^ (crc >> 8);
    return std::rotr(~crc, 15) + 0xA282EAD8U;
}

} // namespace gm
