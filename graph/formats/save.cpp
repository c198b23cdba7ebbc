#include "formats/save.h"

#include "base/staged_output.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "formats/origin.h"
#include "formats/save_ir.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

bool namesSavedModelFile(const fs::path& path)
{
    return isOneOf(path.filename().string(), {"saved_model.pb", "saved_model.pbtxt"});
}

bool isSavedModelPart(const fs::path& path)
{
    return namesSavedModelFile(path) ||
           isOneOf(path.filename().string(),
                   {"variables", "assets", "assets.extra", "debug", "fingerprint.pb", "keras_metadata.pb"});
}

bool liesWithin(const fs::path& inner, const fs::path& outer)
{
    std::error_code error;
    for (fs::path step = fs::weakly_canonical(fs::absolute(inner), error); step.has_relative_path();
         step = step.parent_path()) {
        if (fs::equivalent(step, outer, error))
            return true;
    }
    return false;
}

/// An existing folder is replaced as a whole, so it must be empty or an earlier SavedModel and nothing else.
Result<> checkReplaceable(const fs::path& folder)
{
    if (!fs::is_directory(folder) || fs::is_empty(folder))
        return {};
    bool isSavedModel = false;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (!isSavedModelPart(entry.path()))
            return fail("the folder holds {}, which is no part of a SavedModel", entry.path().filename().string());
        isSavedModel |= namesSavedModelFile(entry.path());
    }
    if (!isSavedModel)
        return fail("the folder is neither empty nor a SavedModel");
    return {};
}

Result<> writeFolder(const Snapshot& snapshot, Format format, const Rope& content, const fs::path& folder)
{
    fs::create_directory(folder);
    const fs::path source = snapshot.origin->modelPath();
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    const bool hasOtherValues = checkpoint && checkpoint != snapshot.origin->ownCheckpoint;
    const bool hasOtherGraphs = snapshot.metadata && !snapshot.metadata->otherTagSets.empty();
    if (hasOtherValues && hasOtherGraphs)
        return fail("the other graphs of this SavedModel need its variables as they are; save a MetaGraph");
    const bool dropsVariables = hasOtherValues || (snapshot.variables.areFrozen && !hasOtherGraphs);
    if (hasOtherValues) {
        fs::create_directory(folder / "variables");
        if (Result<> written = writeCheckpoint(*checkpoint, folder / "variables/variables", false); !written)
            return written;
    }
    if (fs::is_directory(source)) {
        for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
            // The fingerprint is a hash of the graph as it was.
            const fs::path name = entry.path().filename();
            const bool isOutdated = (snapshot.isEdited() && name == "fingerprint.pb") ||
                                    (dropsVariables && (name == "variables" || name == "keras_metadata.pb"));
            if (!isSavedModelPart(entry.path()) || namesSavedModelFile(entry.path()) || isOutdated)
                continue;
            // Folders are made anew, since a copy of a read-only one could be neither filled nor removed.
            std::vector<fs::path> paths{entry.path()};
            if (entry.is_directory())
                paths.insert(paths.end(), fs::recursive_directory_iterator(entry.path()), {});
            for (const fs::path& path : paths) {
                const fs::path copy = folder / path.lexically_relative(source);
                if (fs::is_directory(path))
                    fs::create_directory(copy);
                else
                    fs::copy_file(path, copy);
            }
        }
    }
    return writeNewFile(folder / (format.isText ? "saved_model.pbtxt" : "saved_model.pb"), content);
}

Result<std::vector<std::string>> write(const Snapshot& snapshot, const fs::path& output, const SaveOptions& options)
{
    if (!options.isBackedUp && wouldOverwriteSource(snapshot, output))
        return fail("that is the original, which is never changed; choose another name");
    const Format format = options.format.value_or(formatFor(snapshot, output));
    if (format.container == Container::Ir && snapshot.dialect == Dialect::OpenVino)
        return saveIr(snapshot, output);
    const bool isFolder = format.container == Container::SavedModel && !namesSavedModelFile(output);
    if (const Result<> replaceable = isFolder ? checkReplaceable(output) : Result<>(); !replaceable)
        return failure(replaceable);
    Result<Encoded> encoded = encodeModel(snapshot, format, options.signature);
    if (!encoded)
        return failure(encoded);
    if (!isFolder && format.container == Container::SavedModel &&
        fs::exists(snapshot.origin->modelPath() / "variables"))
        encoded->warnings.emplace_back(
            "Only the graph is written; name a folder to have variables and assets copied too.");

    StagedOutput staged(output);
    Result<> written = isFolder ? writeFolder(snapshot, format, encoded->content, staged.path())
                                : writeNewFile(staged.path(), encoded->content);
    if (!snapshot.origin->file.isIntact())
        return fail("{} was changed on disk since it was opened; open it again", snapshot.origin->path.string());
    // Values that exist nowhere else yet go beside a MetaGraph, as a saver puts them.
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    const bool needsCheckpoint =
        checkpoint && (checkpoint->prefix.empty() || checkpoint == snapshot.origin->ownCheckpoint);
    if (written && format.container == Container::MetaGraph && needsCheckpoint)
        written = writeCheckpoint(*checkpoint, fs::path(output).replace_extension(),
                                  !fs::exists(output.parent_path() / "checkpoint"));
    if (written)
        written = staged.commit();
    if (!written)
        return failure(written);
    return std::move(encoded->warnings);
}

} // namespace

Format formatFor(const Snapshot& snapshot, const fs::path& output)
{
    const Origin& origin = *snapshot.origin;
    const std::string extension = output.extension().string();
    if (origin.format.container == Container::SavedModel) {
        if (namesSavedModelFile(output))
            return {Container::SavedModel, extension == ".pbtxt"};
    } else if (extension == origin.path.extension()) {
        return origin.format;
    }
    if (extension == ".xml")
        return {Container::Ir, true};
    return isOneOf(extension, {".pb", ".pbtxt", ".meta"}) ? parseFormat(extension.substr(1)).value_or(origin.format)
                                                          : origin.format;
}

bool wouldOverwriteSource(const Snapshot& snapshot, const fs::path& output)
{
    const Origin& origin = *snapshot.origin;
    std::error_code error;
    for (const fs::path& part :
         snapshot.variables.checkpoint ? snapshot.variables.checkpoint->paths : std::vector<fs::path>()) {
        if (liesWithin(part, output))
            return true;
    }
    if (origin.path.empty())
        return false;
    if (liesWithin(origin.path, output) || fs::equivalent(origin.path, output, error))
        return true;
    if (origin.format.container == Container::Ir) {
        return fs::weakly_canonical(weightsPathOf(output), error) ==
                   fs::weakly_canonical(origin.ir.weightsPath, error) ||
               fs::equivalent(weightsPathOf(output), origin.ir.weightsPath, error) ||
               fs::equivalent(output, origin.ir.weightsPath, error);
    }
    const fs::path source = origin.modelPath();
    if (!fs::is_directory(source, error))
        return false;
    for (fs::directory_iterator entry(source, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (isSavedModelPart(entry->path()) && liesWithin(output, entry->path()))
            return true;
    }
    return false;
}

std::vector<fs::path> filesOfModel(const fs::path& model, Dialect dialect)
{
    std::error_code error;
    std::vector<fs::path> files{model};
    for (fs::recursive_directory_iterator entry(model, error); !error && entry != end(entry); entry.increment(error))
        files.push_back(entry->path());
    if (dialect == Dialect::OpenVino)
        files.push_back(weightsPathOf(model));
    if (const auto checkpoint = model.extension() == ".meta" ? openCheckpoint(model).value_or(nullptr) : nullptr)
        files.insert(files.end(), checkpoint->paths.begin(), checkpoint->paths.end());
    std::erase_if(files, [&](const fs::path& file) { return !fs::is_regular_file(file, error); });
    std::sort(files.begin(), files.end());
    return files;
}

Result<std::vector<std::string>> saveModel(const Snapshot& snapshot, const fs::path& output, const SaveOptions& options)
{
    const auto named = [&](const std::string& reason) {
        return Error{reason.starts_with("Cannot write") ? reason
                                                        : fmt::format("Cannot write {}: {}.", output.string(), reason)};
    };
    try {
        return write(snapshot, output, options).map_error([&](const Error& error) { return named(error.message); });
    } catch (const fs::filesystem_error& error) {
        return tl::unexpected(named(error.code().message()));
    }
}

Result<> checkSparesSource(const Snapshot& source, const fs::path& path)
{
    if (wouldOverwriteSource(source, path))
        return fail("{} would replace the input, which is never changed. Choose another output.", path.string());
    return {};
}

Result<> saveBeside(const Snapshot& source, const fs::path& path, std::string_view content)
{
    return checkSparesSource(source, path).and_then([&] { return replaceFile(path, content); });
}

Result<fs::path> replaceSource(const Snapshot& snapshot)
{
    const fs::path model = snapshot.origin->modelPath();
    const auto nameOf = [](fs::path path, int number) {
        return path.replace_extension(fmt::format(".backup{}{}", number, path.extension().string()));
    };
    std::error_code error;
    int number = 1;
    while (fs::exists(nameOf(model, number), error) || fs::exists(nameOf(weightsPathOf(model), number), error))
        ++number;
    std::vector<fs::path> parts{model};
    if (snapshot.origin->ir.weights)
        parts.push_back(snapshot.origin->ir.weightsPath);
    for (const fs::path& part : parts) {
        StagedOutput backup(nameOf(part, number));
        fs::copy(part, backup.path(), fs::copy_options::recursive, error);
        if (error || !backup.commit())
            return fail("No backup of {} could be made, so it was left as it is: {}.", part.string(), error.message());
    }
    return saveModel(snapshot, model, {.isBackedUp = true}).map([&](const auto&) { return nameOf(model, number); });
}

} // namespace gm
