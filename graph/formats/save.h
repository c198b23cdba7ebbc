#pragma once

#include "formats/encode.h"

#include <filesystem>

namespace gm {

class WritePlan;

struct SaveOptions {
    /// By default the model's own, unless the extension of the output asks for another.
    std::optional<Format> format;
    /// For a model that becomes a SavedModel and has no signature.
    ServingSignature signature;
};

Format formatFor(const Snapshot& snapshot, const std::filesystem::path& output);
/// Whether that output has a place for the values of variables, in it or in a checkpoint beside it.
bool holdsVariables(Format format, const std::filesystem::path& output);
/// Refuses a name whose ending promises a format that the model cannot be saved in. The error is a whole sentence,
/// with the next step.
Result<> checkEnding(const Snapshot& snapshot, const std::filesystem::path& output);

/// Keeps the plan from every file that the snapshot has come from.
void protectSources(WritePlan& plan, const Snapshot& snapshot);
/// Adds every file of the model to the plan. Returns warnings of what the format cannot hold.
Result<std::vector<std::string>> planModel(WritePlan& plan, const Snapshot& snapshot,
                                           const std::filesystem::path& output, const SaveOptions& options = {});

class WritePlan;

/// Plans a SavedModel with its variables and assets, and adds to the warnings of `graph`. Of an earlier one in that
/// folder, only what would be taken for a part of the new one goes. The error is the rest of a sentence.
Result<> planSavedModel(WritePlan& plan, const Snapshot& snapshot, Format format, Encoded& graph,
                        const std::filesystem::path& folder);

/// A plan of the model alone.
Result<std::vector<std::string>> saveModel(const Snapshot& snapshot, const std::filesystem::path& output,
                                           const SaveOptions& options = {});
/// A plan of one picture, recipe or array, which must not replace the model that it is about.
Result<> saveBeside(const Snapshot& source, const std::filesystem::path& path, std::string_view content);

/// Plans a copy of the model that the snapshot was read from, under a new name beside it. Returns that name.
std::filesystem::path planBackup(WritePlan& plan, const Snapshot& snapshot);

} // namespace gm
