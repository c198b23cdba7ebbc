#pragma once

#include "picture/network_picture.h"

namespace gm {

/// With its size, and as it looks while it is closed.
PictureBox pictureBoxOf(const Network& network, BoxId id, FaultCount faults);
PictureBox stubOf(BoxId id, std::string_view text);

/// Without a font, so that the picture is the same wherever it is drawn. It errs on the wide side.
double widthOfText(std::string_view text, bool isTitle = false);

} // namespace gm
