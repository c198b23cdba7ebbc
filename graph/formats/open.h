#pragma once

#include "base/result.h"
#include "model/snapshot.h"

#include <filesystem>

namespace gm {

struct OpenOptions {
    /// Which graph of a SavedModel. By default the one tagged "serve", else the first.
    std::vector<std::string> tags;
    /// Where the values of the variables are. By default a SavedModel has its own.
    std::filesystem::path checkpoint;
    /// For a model that is open only for moments: all but small files are mapped, which spares a copy.
    bool isBrief = false;
};

/// Opens a file or a SavedModel folder, whatever its name. A checkpoint opens as a graph of its variables.
Result<Snapshot> openModel(const std::filesystem::path& path, const OpenOptions& options = {});
/// Takes the values of the variables from there.
Result<Snapshot> withCheckpoint(Snapshot snapshot, const std::filesystem::path& path);
/// Opens a model that is no file. `name` stands for it in messages.
Result<Snapshot> openBytes(const Bytes& content, std::string_view name, const OpenOptions& options = {});

} // namespace gm
