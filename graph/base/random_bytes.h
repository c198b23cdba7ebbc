#pragma once

#include "base/bytes.h"

#include <random>

namespace gm {

inline Bytes randomBytes(std::size_t size, bool holdsFloats, std::mt19937& random)
{
    std::string bytes(size, '\0');
    // Without its two highest bits, no byte makes a float infinite.
    for (char& byte : bytes)
        byte = static_cast<char>(random() & (holdsFloats ? 0x3f : 0xff));
    return Bytes(std::move(bytes));
}

} // namespace gm
