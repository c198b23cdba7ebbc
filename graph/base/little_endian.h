#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

namespace gm {

static_assert(std::endian::native == std::endian::little, "model files are little-endian and are read in place");

/// The `index`th T in `bytes`, which need not be aligned.
template <typename T>
T loadLittleEndian(std::string_view bytes, std::size_t index = 0)
{
    T value;
    std::memcpy(&value, bytes.data() + (index * sizeof(T)), sizeof(T));
    return value;
}

template <typename T>
void appendLittleEndian(std::string& bytes, T value)
{
    bytes.resize(bytes.size() + sizeof(T));
    std::memcpy(bytes.data() + bytes.size() - sizeof(T), &value, sizeof(T));
}

} // namespace gm
