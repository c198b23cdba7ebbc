#pragma once

// The colours of the window and of every picture.

#include "checks/finding.h"
#include "diff/changes.h"
#include "ops/op_kinds.h"

namespace gm {

/// As 0xRRGGBB, for each theme.
struct Color {
    std::uint32_t light = 0;
    std::uint32_t dark = 0;
};

constexpr Color kBackgroundColor{0xf7f8fa, 0x1b1e23};
constexpr Color kSurfaceColor{0xffffff, 0x292d35};
constexpr Color kTextColor{0x1f2630, 0xe6e9ee};
constexpr Color kFaintTextColor{0x5b6675, 0x9ba4b1};
constexpr Color kLineColor{0x9aa4b2, 0x6b7483};
constexpr Color kAccentColor{0x1f63d6, 0x6ea8fe};

Color colorOf(Severity severity);
Color colorOf(ChangeKind change);
/// Red is kept for faults.
Color colorOf(Family family);
Color colorOfOp(std::string_view op);

/// A colour laid so faintly on the ground that text can stand on it.
std::uint32_t tinted(std::uint32_t ground, std::uint32_t color, double strength);

} // namespace gm
