// The part of WritePlan that touches the disk.

#include "base/write_plan.h"

#include "base/system.h"
#include "base/temporary_folder.h"

#include <algorithm>
#include <random>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// Without a source, it makes a folder.
struct Move {
    fs::path from;
    fs::path to;
    std::string_view name;
};

Result<> moveAllOrNone(const std::vector<Move>& moves)
{
    for (std::size_t done = 0; done < moves.size(); ++done) {
        const Move& move = moves[done];
        std::error_code error;
        if (move.from.empty())
            fs::create_directory(move.to, error);
        else
            fs::rename(move.from, move.to, error);
        if (!error)
            continue;
        for (std::error_code ignored; done-- > 0;) {
            if (moves[done].from.empty())
                fs::remove(moves[done].to, ignored);
            else
                fs::rename(moves[done].to, moves[done].from, ignored);
        }
        return fail("Cannot write {}: {}.", move.name, error.message());
    }
    return {};
}

template <typename Work>
Result<> writing(const std::string& name, const Work& work)
{
    Result<> done;
    try {
        done = work();
    } catch (const fs::filesystem_error& error) {
        done = fail("{}", error.code().message());
    }
    return done ? done : fail("Cannot write {}: {}.", name, done.error().message);
}

} // namespace

fs::path WritePlan::stagingRootOf(const fs::path& place) const
{
    // A folder is staged as a whole. The outermost comes first.
    for (const fs::path& folder : m_folders) {
        if (std::ranges::mismatch(folder, place).in1 == folder.end())
            return fs::exists(folder) ? folder : folder.parent_path();
    }
    return place.parent_path();
}

const fs::path& WritePlan::stagingFolderIn(const fs::path& root)
{
    std::unique_ptr<TemporaryFolder>& folder = m_staging[root];
    if (!folder)
        folder = std::make_unique<TemporaryFolder>(root);
    return folder->path();
}

fs::path WritePlan::stagedPath(const fs::path& path) const
{
    const auto entry = std::ranges::find(m_entries, placeAmong(m_folders, path), &Entry::place);
    return entry != m_entries.end() ? entry->staged : fs::path();
}

Result<> WritePlan::stage()
{
    Result<> done = check();
    for (const std::size_t nth : dueEntries()) {
        Entry& entry = m_entries[nth];
        const bool isFolder = entry.action == Action::MakeFolder;
        if (!done || !entry.staged.empty() || !(entry.writer || isFolder))
            continue;
        done = writing(entry.name, [&] {
            const fs::path& place = isFolder ? entry.destination : entry.place;
            const fs::path root = stagingRootOf(place);
            entry.staged =
                place == root ? stagingFolderIn(root) : stagingFolderIn(root) / place.lexically_relative(root);
            if (!isFolder)
                return entry.writer(entry.staged);
            fs::create_directory(entry.staged);
            return Result<>();
        });
    }
    for (const std::function<Result<>()>& condition : m_conditions) {
        // A source that has changed explains a failed write better than that write can.
        if (Result<> holds = condition(); !holds)
            return holds;
    }
    return done;
}

void WritePlan::prepareForRename(Entry& entry)
{
    // A link may lead to another file system, which no rename reaches.
    if (entry.destination != entry.place) {
        const fs::path copy =
            stagingFolderIn(stagingRootOf(entry.destination)) / fmt::format(".linked-{}", &entry - m_entries.data());
        fs::copy_file(entry.staged, copy);
        entry.staged = copy;
    }
    std::error_code ignored;
    if (const fs::file_status earlier = fs::symlink_status(entry.destination, ignored);
        fs::is_regular_file(earlier) && !liesBehindLink(entry.destination))
        fs::permissions(entry.staged, earlier.permissions(), ignored);
}

Result<> WritePlan::commit()
{
    if (Result<> staged = stage(); !staged)
        return staged;
    const std::vector<std::size_t> due = dueEntries();
    std::vector<Move> aside;
    std::vector<Move> arriving;
    for (const std::size_t nth : due) {
        Entry& entry = m_entries[nth];
        std::error_code ignored;
        const fs::file_status earlier = fs::symlink_status(entry.destination, ignored);
        const bool exists = fs::exists(earlier) && !liesBehindLink(entry.destination);
        if (entry.action == Action::MakeFolder && exists && !fs::is_symlink(earlier))
            continue;
        // One rename replaces only one file. What steps aside keeps its name in sight, in case of a kill.
        if (exists && due.size() > 1)
            aside.push_back({entry.destination,
                             fmt::format("{}.earlier-{:08x}", entry.destination.string(), std::random_device()()),
                             entry.name});
        if (entry.action == Action::MakeFolder)
            arriving.push_back({{}, entry.destination, entry.name});
        if (entry.action == Action::Remove || entry.action == Action::MakeFolder)
            continue;
        const auto prepare = [&] { return flushFile(entry.staged).map([&] { prepareForRename(entry); }); };
        if (Result<> prepared = writing(entry.name, prepare); !prepared)
            return prepared;
        arriving.push_back({entry.staged, entry.destination, entry.name});
    }
    arriving.insert(arriving.begin(), aside.rbegin(), aside.rend());
    const std::unique_lock uninterrupted = delayInterruption();
    return moveAllOrNone(arriving).map([&] {
        std::error_code ignored;
        for (const Move& move : aside)
            fs::remove(move.to, ignored);
        m_staging.clear();
    });
}

} // namespace gm
