#include "base/crc32c.h"

#include "base/system.h"

#include <isa-l/crc.h>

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

} // namespace gm
