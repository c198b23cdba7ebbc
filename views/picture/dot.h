#pragma once

#include "base/result.h"
#include "picture/picture.h"

namespace gm {

/// The picture in Graphviz's language, with every place given, so that Graphviz only draws it.
std::string dotOf(const Picture& picture);
/// `format` is svg, png or dot.
Result<std::string> renderPicture(const Picture& picture, const std::string& format);

} // namespace gm
