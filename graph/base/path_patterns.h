#pragma once

#include <string>
#include <vector>

namespace gm {

/// The paths that exist and match, as a shell expands `*`. Sorted.
std::vector<std::string> pathsMatching(const std::string& pattern);

} // namespace gm
