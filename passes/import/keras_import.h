#pragma once

#include "import/import.h"

namespace gm {

/// An HDF5 file, or a folder with the content of a .keras file.
bool isKerasModel(const std::filesystem::path& path);

struct KerasExport {
    std::filesystem::path savedModel;
    std::vector<std::string> notes;
    /// The custom objects, and the user's modules that they import.
    std::vector<std::filesystem::path> sources;
};

/// Has the user's Keras make a SavedModel in `folder`, or takes that from the cache. A refusal is the rest of a
/// sentence that starts with the name of the model.
ImportResult<KerasExport> exportFromKeras(const std::filesystem::path& model, const std::filesystem::path& folder,
                                          const ImportOptions& options);

} // namespace gm
