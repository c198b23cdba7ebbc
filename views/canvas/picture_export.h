#pragma once

#include "base/result.h"
#include "canvas/painting.h"

namespace gm {

/// The whole picture, with the scopes open that are open on the screen.
std::string pictureAsSvg(const Picture& picture, const Theme& theme);
Result<std::string> pictureAsPng(const Picture& picture, const Theme& theme);

} // namespace gm
