#pragma once

#include "base/bytes.h"
#include "base/result.h"

#include <filesystem>
#include <functional>
#include <map>

namespace gm {

class TemporaryFolder;

/// One spelling for all that name an entry of a folder: absolute, with `..`, `.` and a last slash gone, and with links
/// to its folder followed. A link in the last place stays, since other files are named after it.
std::filesystem::path placeOf(const std::filesystem::path& path);

// A link that the user names as an output is followed. One inside a folder that is written is replaced, since what it
// leads to may belong to other models too, as the blobs of a download cache do.

/// As placeOf, but it follows no link inside one of the folders.
std::filesystem::path placeAmong(const std::vector<std::filesystem::path>& folders, const std::filesystem::path& path);
/// Whether the way to a place leads through such a link. What is found there is none of the output's.
bool liesBehindLink(const std::filesystem::path& place);

/// Every file that one command is going to write or remove. Nothing is touched before the whole plan has been held
/// against the inputs and against itself, and then all files come into place together, or none.
/// Errors are whole sentences.
class WritePlan {
public:
    /// Makes the file at the path that it is given. Its error is the rest of a sentence.
    using Writer = std::function<Result<>(const std::filesystem::path&)>;

    static Writer writerOf(Rope content);
    static Writer copierOf(std::filesystem::path source);

    WritePlan();
    WritePlan(const WritePlan&) = delete;
    WritePlan& operator=(const WritePlan&) = delete;
    ~WritePlan();

    /// An input: a file, whether or not it exists, or a folder with all that lies in it.
    void protect(const std::filesystem::path& input);
    /// Files come into place in the order in which they were added, and earlier ones step aside in reverse. So add last
    /// the file by which the others are found, and even a kill leaves no mix of old and new that opens.
    void write(const std::filesystem::path& file, Writer writer);
    /// For a file whose content is not known yet. `fill` gives it.
    void reserve(const std::filesystem::path& file) { write(file, {}); }
    void fill(const std::filesystem::path& file, std::string content);
    /// A file that the user did not name, and that goes with `named`. One that is there without `named` is not part of
    /// an earlier output, and is not replaced.
    void writeBeside(const std::filesystem::path& named, const std::filesystem::path& file, Writer writer);
    /// Only if nothing has that name, on the disk or in the plan.
    void writeIfVacant(const std::filesystem::path& file, Writer writer);
    /// A part of an earlier output that would be taken for a part of the new one.
    void remove(const std::filesystem::path& file);
    /// What is in it already stays.
    void makeFolder(const std::filesystem::path& folder);
    /// Asked after staging, for sources that must not have changed while they were read.
    void require(std::function<Result<>()> condition) { m_conditions.push_back(std::move(condition)); }

    bool writes(const std::filesystem::path& file) const;
    Result<> check() const;
    /// Checks, and writes all that has its content into hidden folders. There the files have their names and
    /// neighbours.
    Result<> stage();
    /// Where a file or a folder lies between `stage` and `commit`.
    std::filesystem::path stagedPath(const std::filesystem::path& path) const;
    /// Stages what is left, and renames all into place.
    Result<> commit();

private:
    enum class Action : std::uint8_t { Write, WriteIfVacant, Remove, MakeFolder };

    struct Entry {
        Action action = Action::Write;
        /// As the user spelled it.
        std::string name;
        std::filesystem::path place;
        /// Where the place leads, if it is a link.
        std::filesystem::path destination;
        Writer writer;
        std::filesystem::path named;
        std::filesystem::path staged;
    };

    Entry& add(Action action, const std::filesystem::path& path, Writer writer = {});
    /// Without those that give way to another.
    std::vector<std::size_t> dueEntries() const;
    Result<> checkDestination(const Entry& entry) const;
    std::filesystem::path stagingRootOf(const std::filesystem::path& place) const;
    const std::filesystem::path& stagingFolderIn(const std::filesystem::path& root);
    void prepareForRename(Entry& entry);

    std::vector<Entry> m_entries;
    std::vector<std::filesystem::path> m_folders;
    std::vector<std::filesystem::path> m_inputs;
    std::vector<std::function<Result<>()>> m_conditions;
    std::map<std::filesystem::path, std::unique_ptr<TemporaryFolder>> m_staging;
};

/// A plan of one small file, for those that GraphMedic keeps for itself.
Result<> replaceFile(const std::filesystem::path& path, std::string_view content);

} // namespace gm
