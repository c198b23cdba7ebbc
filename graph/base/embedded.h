#pragma once

#include "base/containers.h"

#include <span>

namespace gm {

struct EmbeddedFile {
    std::string_view name;
    std::string_view content;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

/// The content of the file called `name`, or nothing.
inline std::string_view embeddedContent(EmbeddedFiles files, std::string_view name)
{
    return valueOr(findBy(files, name, &EmbeddedFile::name)).content;
}

} // namespace gm
