#pragma once

#include "formats/encode.h"

#include <filesystem>

namespace gm {

struct SaveOptions {
    /// By default the model's own, unless the extension of the output asks for another.
    std::optional<Format> format;
    /// For a model that becomes a SavedModel and has no signature.
    ServingSignature signature;
    /// Only replaceSource sets it.
    bool isBackedUp = false;
};

Format formatFor(const Snapshot& snapshot, const std::filesystem::path& output);

/// Whether writing `output` would change the file or folder that the snapshot was read from, under whatever name.
bool wouldOverwriteSource(const Snapshot& snapshot, const std::filesystem::path& output);

/// The files that make up a model on the disk: those in a folder, or the file with what belongs beside it.
std::vector<std::filesystem::path> filesOfModel(const std::filesystem::path& model, Dialect dialect);

/// Writes beside `output` and then renames, so a failure leaves what was there. Refuses to touch the source.
/// Returns warnings of what the format cannot hold.
Result<std::vector<std::string>> saveModel(const Snapshot& snapshot, const std::filesystem::path& output,
                                           const SaveOptions& options = {});

/// Refuses a path that would replace the model, or a part of it.
Result<> checkSparesSource(const Snapshot& source, const std::filesystem::path& path);
/// For a picture, a recipe or a report, which must not replace the model that it is about.
Result<> saveBeside(const Snapshot& source, const std::filesystem::path& path, std::string_view content);

/// Copies the model that the snapshot was read from to a new name beside it, and then saves over it. Returns that name.
Result<std::filesystem::path> replaceSource(const Snapshot& snapshot);

} // namespace gm
