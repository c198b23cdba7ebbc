#include "picture/palette.h"

#include "base/text.h"
#include "model/op_kinds.h"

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
    return {colorOf(family, false), colorOf(family, true)};
}

Color colorOfOp(std::string_view op)
{
    if (isConstant(op) || isVariable(op) || isVariableWrite(op) || op == "ReadVariableOp")
        return {0x8c7a54, 0xb8a27a};
    return colorOf(isPlaceholder(op) || isOneOf(op, {"_Arg", "_Retval", "Result"}) ? Family::Endpoint : familyOf(op));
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
