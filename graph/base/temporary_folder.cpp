#include "base/temporary_folder.h"

#include "base/system.h"

#include <random>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// Under another name, a thread that is still writing can add nothing to it.
void removeWhileInUse(const fs::path& folder)
{
    std::error_code error;
    const fs::path aside = folder.string() + ".gone";
    fs::rename(folder, aside, error);
    fs::remove_all(error ? folder : aside, error);
}

} // namespace

TemporaryFolder::TemporaryFolder()
{
    create(fs::temp_directory_path(), "graphmedic-", "");
    fs::permissions(m_path, fs::perms::owner_all);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent)
{
    create(parent, ".graphmedic-", ".tmp");
}

void TemporaryFolder::create(const fs::path& parent, std::string_view prefix, std::string_view suffix)
{
    const std::unique_lock lock = delayInterruption();
    std::random_device random;
    while (m_path.empty() || !fs::create_directory(m_path))
        m_path = parent / fmt::format("{}{:08x}{:08x}{}", prefix, random(), random(), suffix);
    m_guard = std::make_unique<OnInterruption>([this] { removeWhileInUse(m_path); });
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

} // namespace gm
