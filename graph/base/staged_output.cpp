#include "base/staged_output.h"

#include "base/system.h"

#include <random>
#include <span>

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

Result<> StagedOutput::commitTogether(const std::vector<StagedOutput*>& outputs)
{
    std::error_code ignored;
    std::vector<std::pair<fs::path, fs::path>> renames;
    for (const StagedOutput* output : outputs) {
        const fs::file_status existing = fs::status(output->m_destination, ignored);
        if (!fs::exists(existing))
            continue;
        if (existing.type() != fs::status(output->m_staged, ignored).type())
            return fail("{}",
                        fs::is_directory(existing) ? "It is a folder" : "Something of another kind has that name");
        fs::permissions(output->m_staged, existing.permissions(), ignored);
        // One rename replaces only one file. What steps aside keeps its name in sight, in case of a kill.
        if (outputs.size() > 1 || fs::is_directory(existing))
            renames.emplace(renames.begin(), output->m_destination,
                            fmt::format("{}.earlier-{:08x}", output->m_destination.string(), std::random_device()()));
    }
    const std::size_t steppedAside = renames.size();
    for (const StagedOutput* output : outputs)
        renames.emplace_back(output->m_staged, output->m_destination);
    for (std::size_t done = 0; done < renames.size(); ++done) {
        std::error_code error;
        fs::rename(renames[done].first, renames[done].second, error);
        while (error && done-- > 0)
            fs::rename(renames[done].second, renames[done].first, ignored);
        if (error)
            return fail("{}", error.message());
    }
    for (const auto& [place, earlier] : std::span(renames).first(steppedAside))
        fs::remove_all(earlier, ignored);
    return {};
}

Result<> replaceFile(const fs::path& path, std::string_view content)
{
    StagedOutput staged(path);
    return writeNewFile(staged.path(), Rope(Bytes(nullptr, content)))
        .and_then([&] { return staged.commit(); })
        .map_error([&](const Error& error) {
            return Error{fmt::format("Cannot write {}: {}.", path.string(), error.message)};
        });
}

} // namespace gm
