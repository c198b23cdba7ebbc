#pragma once

#include "formats/encode.h"

#include <filesystem>

namespace gm {

struct SaveOptions {
    /// By default the model's own, unless the extension of the output asks for another.
    std::optional<Format> format;
    /// For a model that becomes a SavedModel and has no signature.
    ServingSignature signature;
};

Format formatFor(const Snapshot& snapshot, const std::filesystem::path& output);

/// Whether writing `output` would change the file or folder that the snapshot was read from, under whatever name.
bool wouldOverwriteSource(const Snapshot& snapshot, const std::filesystem::path& output);

/// Writes beside `output` and then renames, so a failure leaves what was there. Refuses to touch the source.
/// Returns warnings of what the format cannot hold.
Result<std::vector<std::string>> saveModel(const Snapshot& snapshot, const std::filesystem::path& output,
                                           const SaveOptions& options = {});

} // namespace gm
