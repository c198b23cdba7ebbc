#pragma once

// Attributes as people type them: 3, 0.5, true, float32, [?,24], SAME, [1, 2, 2, 1], float32 [2] {0.5, 1}.

#include "base/result.h"
#include "model/attr.h"

namespace gm {

/// Stands before a tensor that is given as an .npy file in Base64.
constexpr std::string_view kNpyPrefix = "npy:";

/// `kind` is as op signatures name it. If it is empty, the text tells.
Result<Attr> parseAttr(std::string_view text, std::string_view kind);
/// Also takes what the canvas prints of a constant: 0.5, [1, 2] or [[1, 2], [3, 4]]. That gets the dtype of `like`, and
/// its shape too if it has no brackets and as many elements.
Result<Tensor> parseTensorLike(std::string_view text, const Tensor& like);
/// Nothing for a value that is too long, or that would not read back as it is.
std::optional<std::string> typedText(const Attr& attr, std::string_view kind);

} // namespace gm
