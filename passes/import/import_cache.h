#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace gm {

/// Folders by key, for this user alone. An entry comes and goes by a rename and is checked on every use, so neither
/// another process nor a kill can spoil one. Nothing here fails: what cannot be kept is made again.
class ImportCache {
public:
    static constexpr std::uintmax_t kUsualLimit = std::uintmax_t{4} << 30;

    ImportCache();
    ImportCache(std::filesystem::path root, std::uintmax_t mostBytes);

    /// Makes `folder` a copy, which outlives the entry.
    bool fetch(const std::string& key, const std::filesystem::path& folder) const;
    /// Then drops the entries that were used longest ago, down to the limit.
    void store(const std::string& key, const std::filesystem::path& folder) const;

private:
    void drop(const std::filesystem::path& entry) const;
    void trim() const;

    std::filesystem::path m_root;
    std::uintmax_t m_mostBytes;
};

/// Of a file, or of the names and content of all files in a folder. Empty if one cannot be read.
std::string digestOfFiles(const std::filesystem::path& path);

} // namespace gm
