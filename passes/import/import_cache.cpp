#include "import/import_cache.h"

#include "base/digest.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "formats/model_files.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

std::uintmax_t bytesWithin(const fs::path& folder)
{
    std::uintmax_t total = 0;
    for (const fs::path& file : allWithin(folder)) {
        std::error_code error;
        const std::uintmax_t size = fs::file_size(file, error);
        total += error ? 0 : size;
    }
    return total;
}

} // namespace

std::string digestOfFiles(const fs::path& path)
{
    std::string listing;
    for (const fs::path& file : filesOfModel(path, Dialect::TensorFlow)) {
        const Result<FileContent> content = readFile(file);
        if (!content)
            return {};
        listing += fmt::format("{} {}\n", sha256(content->bytes.view()), file.lexically_relative(path).string());
    }
    return listing.empty() ? "" : sha256(listing);
}

ImportCache::ImportCache() : ImportCache(cacheFolder() / "imports-1", kUsualLimit) {}

ImportCache::ImportCache(fs::path root, std::uintmax_t mostBytes) : m_root(std::move(root)), m_mostBytes(mostBytes) {}

// An entry holds one folder, which is named by the digest of its content.

bool ImportCache::fetch(const std::string& key, const fs::path& folder) const
{
    std::error_code error;
    const std::vector<fs::path> content = filesIn(m_root / key);
    // Whatever others could have written is not ours to trust.
    if (content.empty() || fs::status(m_root, error).permissions() != fs::perms::owner_all)
        return false;
    fs::copy(content.front(), folder, fs::copy_options::recursive, error);
    if (error || digestOfFiles(folder) != content.front().filename()) {
        fs::remove_all(folder, error);
        return false;
    }
    fs::last_write_time(m_root / key, fs::file_time_type::clock::now(), error);
    return true;
}

void ImportCache::store(const std::string& key, const fs::path& folder) const
{
    if (bytesWithin(folder) > m_mostBytes)
        return;
    try {
        fs::create_directories(m_root);
        if (fs::status(m_root).permissions() != fs::perms::owner_all) {
            fs::permissions(m_root, fs::perms::owner_all);
            for (const fs::path& entry : filesIn(m_root))
                drop(entry);
        }
        const TemporaryFolder staging(m_root);
        fs::copy(folder, staging.path() / digestOfFiles(folder), fs::copy_options::recursive);
        drop(m_root / key);
        fs::rename(staging.path(), m_root / key);
        trim();
    } catch (const fs::filesystem_error&) {
        // The disk is full or read-only, or another process has just stored the same.
        return;
    }
}

void ImportCache::drop(const fs::path& entry) const
{
    const TemporaryFolder bin(m_root);
    std::error_code ignored;
    fs::rename(entry, bin.path() / "entry", ignored);
}

void ImportCache::trim() const
{
    std::vector<std::pair<fs::file_time_type, fs::path>> entries;
    for (const fs::path& entry : filesIn(m_root)) {
        std::error_code error;
        const fs::file_time_type used = fs::last_write_time(entry, error);
        if (!entry.filename().string().starts_with('.'))
            entries.emplace_back(used, entry);
        else if (!error && fs::file_time_type::clock::now() - used > std::chrono::hours(1))
            drop(entry); // The process that staged it was killed.
    }
    std::sort(entries.rbegin(), entries.rend());
    std::uintmax_t total = 0;
    for (const auto& [used, entry] : entries) {
        total += bytesWithin(entry);
        if (total > m_mostBytes)
            drop(entry);
    }
}

} // namespace gm
