#pragma once

#include <filesystem>
#include <memory>

namespace gm {

class OnInterruption;

/// A folder that lasts as long as this does, and goes too if the program is interrupted.
class TemporaryFolder {
public:
    /// Among the system's temporary files, for this user alone. Both throw a filesystem_error if none can be made.
    TemporaryFolder();
    /// Hidden in `parent`, so that its files can be renamed into place there.
    explicit TemporaryFolder(const std::filesystem::path& parent);
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return m_path; }

private:
    void create(const std::filesystem::path& parent, std::string_view prefix, std::string_view suffix);

    std::filesystem::path m_path;
    std::unique_ptr<OnInterruption> m_guard;
};

} // namespace gm
