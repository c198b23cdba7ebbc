#pragma once

#include "base/result.h"
#include "canvas/painting.h"

namespace gm {

/// The whole drawing, with the scopes open that are open on the screen.
std::string drawingAsSvg(const Drawing& drawing, const Theme& theme);
Result<std::string> drawingAsPng(const Drawing& drawing, const Theme& theme);

} // namespace gm
