#pragma once

#include "base/result.h"

#include <filesystem>

namespace gm {

/// A file or folder that is built beside its destination and then renamed into place, so that the destination is
/// never half written. What was not committed is removed.
class StagedOutput {
public:
    explicit StagedOutput(const std::filesystem::path& destination);
    StagedOutput(const StagedOutput&) = delete;
    StagedOutput& operator=(const StagedOutput&) = delete;
    ~StagedOutput();

    const std::filesystem::path& path() const { return m_staged; }
    Result<> commit();

private:
    std::filesystem::path m_destination;
    std::filesystem::path m_staged;
};

} // namespace gm
