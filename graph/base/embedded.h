#pragma once

#include <span>
#include <string_view>

namespace gm {

struct EmbeddedFile {
    std::string_view name;
    std::string_view content;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

/// The content of the file called `name`, or nothing.
inline std::string_view embeddedContent(EmbeddedFiles files, std::string_view name)
{
    for (const EmbeddedFile& file : files) {
        if (file.name == name)
            return file.content;
    }
    return {};
}

} // namespace gm
