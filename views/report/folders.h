#pragma once

// A report goes to other people, and folders tell of users, customers and projects.

#include <string>
#include <vector>

namespace gm {

/// Cuts each absolute path in a text down to the name of its file.
std::string withoutFolders(std::string_view text);

struct NamedPath {
    std::string path;
    std::string fileName;
};

/// The paths with folders among the words of a command, as they were typed. The longest comes first.
std::vector<NamedPath> pathsInCommand(const std::vector<std::string>& words);
std::string withFileNames(std::string text, const std::vector<NamedPath>& paths);

} // namespace gm
