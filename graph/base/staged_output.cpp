#include "base/staged_output.h"

#include <random>

namespace gm {
namespace fs = std::filesystem;
namespace {

fs::path unusedNameBeside(const fs::path& path)
{
    std::random_device random;
    return path.parent_path() / fmt::format(".graphmedic-{:08x}{:08x}.tmp", random(), random());
}

/// Follows a link, so that saving replaces what it points at rather than the link.
fs::path resolved(const fs::path& path)
{
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    const fs::path& usable = error ? path : real;
    return usable.has_filename() ? usable : usable.parent_path();
}

} // namespace

StagedOutput::StagedOutput(const fs::path& destination)
    : m_destination(resolved(destination)), m_staged(unusedNameBeside(m_destination))
{
}

StagedOutput::~StagedOutput()
{
    std::error_code ignored;
    fs::remove_all(m_staged, ignored);
}

Result<> StagedOutput::commit()
{
    std::error_code ignored;
    const fs::file_status existing = fs::status(m_destination, ignored);
    if (fs::exists(existing)) {
        if (existing.type() != fs::status(m_staged, ignored).type())
            return fail("{}",
                        fs::is_directory(existing) ? "It is a folder" : "Something of another kind has that name");
        fs::permissions(m_staged, existing.permissions(), ignored);
    }

    // A rename cannot replace a folder that has content, so the old one steps aside first.
    std::error_code error;
    const fs::path replaced = unusedNameBeside(m_destination);
    if (fs::is_directory(existing))
        fs::rename(m_destination, replaced, error);
    if (!error)
        fs::rename(m_staged, m_destination, error);
    if (error) {
        fs::rename(replaced, m_destination, ignored);
        return fail("{}", error.message());
    }
    fs::remove_all(replaced, ignored);
    return {};
}

} // namespace gm
