#include "picture/palette.h"

#include <cmath>

namespace gm {

Color colorOf(Severity severity)
{
    if (severity == Severity::Note)
        return kAccentColor;
    return severity == Severity::Error ? Color{0xcf222e, 0xff6b6b} : Color{0xb26a00, 0xf0b429};
}

Color colorOf(ChangeKind change)
{
    if (change == ChangeKind::Removed)
        return colorOf(Severity::Error);
    return change == ChangeKind::Changed ? Color{0x8a7400, 0xe3d14a} : Color{0x1a7f37, 0x56d364};
}

Color colorOf(Family family)
{
    // In the order of Family.
    constexpr std::array<Color, 11> kColors{{{0x0e9384, 0x2dd4bf},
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
    return kColors.at(static_cast<std::size_t>(family));
}

Color colorOfOp(std::string_view op)
{
    if (opIs(op, OpKind::Constant | OpKind::Variable | OpKind::VariableWrite) || op == "ReadVariableOp")
        return {0x8c7a54, 0xb8a27a};
    return colorOf(familyOf(op));
}

std::uint32_t tinted(std::uint32_t ground, std::uint32_t color, double strength)
{
    std::uint32_t mixed = 0;
    for (const unsigned shift : {0U, 8U, 16U}) {
        const double channel = std::lerp((ground >> shift) & 255U, (color >> shift) & 255U, strength);
        mixed |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
    }
    return mixed;
}

} // namespace gm
