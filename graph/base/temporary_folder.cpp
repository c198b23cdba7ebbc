#include "base/temporary_folder.h"

#include <fmt/core.h>

#include <random>

namespace gm {
namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder()
{
    std::random_device random;
    while (m_path.empty() || !fs::create_directory(m_path))
        m_path = fs::temp_directory_path() / fmt::format("graphmedic-{:08x}{:08x}", random(), random());
    fs::permissions(m_path, fs::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

} // namespace gm
