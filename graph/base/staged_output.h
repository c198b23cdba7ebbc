#pragma once

#include "base/result.h"

#include <filesystem>
#include <vector>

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
    Result<> commit() { return commitTogether({this}); }
    /// Places all or none. The last is the file by which the others are found: it is the first to step aside and the
    /// last to come, so that even a kill leaves no mix of old and new that opens.
    static Result<> commitTogether(const std::vector<StagedOutput*>& outputs);

private:
    std::filesystem::path m_destination;
    std::filesystem::path m_staged;
};

/// Writes a small file through a StagedOutput. The error is a whole sentence.
Result<> replaceFile(const std::filesystem::path& path, std::string_view content);

} // namespace gm
