#pragma once

// Tells what a file is by its content. A successful parse proves little, since most bytes parse as some message.

#include "formats/format.h"

namespace gm {

bool looksLikeText(std::string_view content);
std::optional<Container> sniffText(std::string_view text);
/// Also recognises the beginning of a file that was cut off.
std::optional<Container> sniffBinary(std::string_view bytes);

/// The rest of a sentence that starts with the file's name: what it is instead of a model, and what to do next.
std::string describeForeignFile(std::string_view content);
/// Whether a binary model shows the marks of having been saved as text.
bool wentThroughTextEditor(std::string_view bytes);

} // namespace gm
