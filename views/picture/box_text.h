#pragma once

#include "picture/picture.h"

namespace gm {

constexpr double kWidestText = 215;

/// Without a font, so that the picture is the same wherever it is drawn. It errs on the wide side.
double widthOfText(std::string_view text, bool isTitle = false);

/// Which part of a text stays when it is too wide for a box.
enum class Keep : std::uint8_t { Start, End, BothEnds };

/// It is also made printable.
std::string elided(std::string_view whole, Keep keep, bool isTitle = false, double widest = kWidestText);

/// Shortens the words of a box and arranges them in lines, and sizes it. The width that it has is the least for its
/// text.
void fitText(Box& box, double widestSubtitle);

} // namespace gm
