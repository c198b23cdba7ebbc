#pragma once

#include "targets/target_folder.h"

#include <mutex>

namespace gm {

/// The built-in targets and those in one folder of the user's. Each is read on first use, and not again.
class TargetRegistry {
public:
    /// With an empty path, there are only the built-in ones.
    explicit TargetRegistry(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    Result<TargetPtr> find(const std::string& name) const;
    /// The built-in ones first. Those that only choose among others are left out, as are those that cannot be read.
    std::vector<TargetPtr> all() const;
    /// Why a folder or a file is not among them.
    std::vector<std::string> problems() const;
    /// Writes a new folder.
    Result<TargetPtr> add(const std::string& name, const TargetFiles& files) const;

private:
    std::vector<std::string> namesInFolder() const;
    /// Empty if the user has no such target.
    std::filesystem::path pathOf(const std::string& name) const;
    Result<TargetPtr> read(const std::string& name) const;

    std::filesystem::path m_folder;
    mutable std::mutex m_mutex;
    mutable std::map<std::string, Result<TargetPtr>> m_read;
};

} // namespace gm
