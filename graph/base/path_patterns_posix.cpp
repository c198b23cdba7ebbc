#include "base/path_patterns.h"

#include <glob.h>

namespace gm {

std::vector<std::string> pathsMatching(const std::string& pattern)
{
    glob_t found{};
    std::vector<std::string> paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0) // NOLINT(concurrency-mt-unsafe): only with GLOB_TILDE.
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

} // namespace gm
