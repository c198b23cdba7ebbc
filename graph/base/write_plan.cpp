// What a WritePlan holds, and what it refuses. write_plan_commit.cpp carries it out.

#include "base/write_plan.h"

#include "base/containers.h"
#include "base/system.h"
#include "base/temporary_folder.h"

#include <set>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// Follows links, dangling ones too. A `..` behind a folder that does not exist only takes that folder back.
fs::path destinationOf(const fs::path& path, int linksLeft = 40)
{
    fs::path reached;
    for (const fs::path& part : fs::absolute(path)) {
        if (part.empty() || part == ".")
            continue;
        reached = part == ".." ? reached.parent_path() : reached / part;
        std::error_code isNoLink;
        if (const fs::path link = fs::read_symlink(reached, isNoLink); !isNoLink && linksLeft > 0) {
            linksLeft /= 2;
            reached = destinationOf(reached.parent_path() / link, linksLeft);
        }
    }
    return reached;
}

/// Files by identity where they exist, and by destination where they do not.
class FileSet {
public:
    void insert(const fs::path& destination)
    {
        m_paths.insert(destination);
        if (const std::optional<FileIdentity> identity = identityOf(destination))
            m_identities.insert(*identity);
    }

    bool contains(const fs::path& destination) const
    {
        const std::optional<FileIdentity> identity = identityOf(destination);
        return m_paths.contains(destination) || (identity && m_identities.contains(*identity));
    }

    bool containsFolderOf(const fs::path& destination) const
    {
        for (fs::path step = destination.parent_path(); step.has_relative_path(); step = step.parent_path()) {
            if (contains(step))
                return true;
        }
        return false;
    }

private:
    std::set<fs::path> m_paths;
    std::set<FileIdentity> m_identities;
};

bool liesInOneOf(const std::vector<fs::path>& folders, const fs::path& place)
{
    return std::ranges::any_of(folders, [&](const fs::path& folder) {
        return place != folder && std::ranges::mismatch(folder, place).in1 == folder.end();
    });
}

} // namespace

fs::path placeOf(const fs::path& path)
{
    fs::path entry = fs::absolute(path);
    while (entry.has_relative_path() && (!entry.has_filename() || entry.filename() == "."))
        entry = entry.parent_path();
    return entry.filename() == ".." ? destinationOf(entry) : destinationOf(entry.parent_path()) / entry.filename();
}

fs::path placeAmong(const std::vector<fs::path>& folders, const fs::path& path)
{
    const bool isPlain = path.has_filename() && path == path.lexically_normal();
    return isPlain && liesInOneOf(folders, path) ? path : placeOf(path);
}

bool liesBehindLink(const fs::path& place)
{
    return placeOf(place) != place;
}

WritePlan::WritePlan() = default;
WritePlan::~WritePlan() = default;

WritePlan::Writer WritePlan::writerOf(Rope content)
{
    return [content = std::move(content)](const fs::path& path) { return writeNewFile(path, content); };
}

WritePlan::Writer WritePlan::copierOf(fs::path source)
{
    // A plain copy would be as read-only as its source.
    return [source = std::move(source)](const fs::path& path) {
        return readFile(source, std::size_t{1} << 20)
            .map_error([&](const Error& error) {
                return Error{fmt::format("{} cannot be read: {}", source.string(), error.message)};
            })
            .and_then([&](const FileContent& file) { return writeNewFile(path, Rope(file.bytes)); });
    };
}

void WritePlan::protect(const fs::path& input)
{
    if (!input.empty())
        m_inputs.push_back(destinationOf(input));
}

WritePlan::Entry& WritePlan::add(Action action, const fs::path& path, Writer writer)
{
    const fs::path place = placeAmong(m_folders, path);
    // Removing a link leaves what it leads to.
    const bool followsLink = action != Action::Remove && !liesInOneOf(m_folders, place);
    return m_entries.emplace_back(
        Entry{action, path.string(), place, followsLink ? destinationOf(place) : place, std::move(writer)});
}

void WritePlan::write(const fs::path& file, Writer writer)
{
    add(Action::Write, file, std::move(writer));
}

void WritePlan::fill(const fs::path& file, std::string content)
{
    if (Entry* reserved = findBy(m_entries, placeAmong(m_folders, file), &Entry::place))
        reserved->writer = writerOf(Rope(Bytes(std::move(content))));
}

void WritePlan::writeBeside(const fs::path& named, const fs::path& file, Writer writer)
{
    add(Action::Write, file, std::move(writer)).named = placeOf(named);
}

void WritePlan::writeIfVacant(const fs::path& file, Writer writer)
{
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(placeOf(file), ignored)))
        add(Action::WriteIfVacant, file, std::move(writer));
}

void WritePlan::remove(const fs::path& file)
{
    if (const fs::path place = placeAmong(m_folders, file); isFile(place) && !liesBehindLink(place))
        add(Action::Remove, file);
}

void WritePlan::makeFolder(const fs::path& folder)
{
    if (liesInOneOf(m_folders, folder) && contains(m_folders, folder))
        return;
    m_folders.push_back(add(Action::MakeFolder, folder).destination);
}

bool WritePlan::writes(const fs::path& file) const
{
    return std::ranges::any_of(m_entries, [place = placeAmong(m_folders, file)](const Entry& entry) {
        return entry.action == Action::Write && entry.place == place;
    });
}

std::vector<std::size_t> WritePlan::dueEntries() const
{
    std::set<fs::path> taken;
    for (const Entry& entry : m_entries) {
        if (entry.action != Action::WriteIfVacant)
            taken.insert(entry.destination);
    }
    std::vector<std::size_t> due;
    for (std::size_t nth = 0; nth < m_entries.size(); ++nth) {
        if (m_entries[nth].action != Action::WriteIfVacant || taken.insert(m_entries[nth].destination).second)
            due.push_back(nth);
    }
    return due;
}

Result<> WritePlan::checkDestination(const Entry& entry) const
{
    std::error_code error;
    if (liesInOneOf(m_folders, entry.place) && (fs::is_symlink(entry.place, error) || liesBehindLink(entry.place)))
        return {};
    const fs::file_status existing = fs::status(entry.destination, error);
    const fs::path folder = entry.destination.parent_path();
    if (existing.type() == fs::file_type::none)
        return fail("{}", error.message());
    if (!fs::exists(existing)) {
        if (fs::is_directory(folder, error) || contains(m_folders, folder))
            return {};
        return fail("there is no folder {}", folder.string());
    }
    if (entry.action == Action::MakeFolder ? !fs::is_directory(existing) : !fs::is_regular_file(existing))
        return fail("{}", fs::is_directory(existing) ? "it is a folder" : "something of another kind has that name");
    // A rename asks only the folder, and for root not even that.
    if ((existing.permissions() & (fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write)) ==
        fs::perms::none)
        return fail("it is read-only; make it writable, or choose another output");
    if (!entry.named.empty() && !fs::exists(entry.named, error) && !liesInOneOf(m_folders, entry.place))
        return fail("it is there already, and is no part of an earlier {}; move it, or choose another output",
                    entry.named.filename().string());
    return {};
}

Result<> WritePlan::check() const
{
    const std::vector<std::size_t> due = dueEntries();
    FileSet inputs;
    for (const fs::path& input : m_inputs)
        inputs.insert(input);
    for (const std::size_t nth : due) {
        const Entry& entry = m_entries[nth];
        if (inputs.contains(entry.destination) || inputs.containsFolderOf(entry.destination))
            return fail("{} is an input, or a part of one, and is never changed. Choose another output.", entry.name);
    }
    FileSet outputs;
    for (const std::size_t nth : due) {
        const Entry& entry = m_entries[nth];
        if (outputs.contains(entry.destination))
            return fail("{} is named for two outputs, or is a part of another.", entry.name);
        outputs.insert(entry.destination);
        if (const Result<> usable = checkDestination(entry); !usable)
            return fail("Cannot write {}: {}.", entry.name, usable.error().message);
    }
    return {};
}

Result<> replaceFile(const fs::path& path, std::string_view content)
{
    WritePlan plan;
    plan.write(path, WritePlan::writerOf(Rope(Bytes(nullptr, content))));
    return plan.commit();
}

} // namespace gm
