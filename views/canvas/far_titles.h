#pragma once

#include "canvas/painting.h"

namespace gm {

/// Titles at a size that can be read, whatever the zoom: inside its box where one fits, and else as many as find room.
void paintFarTitles(QPainter& painter, const Picture& picture, const CanvasLook& look);

} // namespace gm
