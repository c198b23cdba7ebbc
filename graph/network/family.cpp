#include "network/family.h"

#include <array>

namespace gm {

std::uint32_t colorOf(Family family, bool isDark)
{
    constexpr std::array<std::array<std::uint32_t, 2>, 11> kColors{{{0x0e9384, 0x2dd4bf},
                                                                    {0x2563eb, 0x60a5fa},
                                                                    {0xb5379b, 0xf08ad9},
                                                                    {0x8250df, 0xb392f0},
                                                                    {0x4d8a0f, 0xa3d155},
                                                                    {0xa1824a, 0xd4b483},
                                                                    {0x0891b2, 0x4cc9e8},
                                                                    {0xd9730d, 0xf5a65b},
                                                                    {0x64748b, 0x94a3b8},
                                                                    {0x8250df, 0xb392f0},
                                                                    {0x7a7f87, 0x9ba4b1}}};
    return kColors.at(static_cast<std::size_t>(family))[isDark ? 1 : 0];
}

} // namespace gm
