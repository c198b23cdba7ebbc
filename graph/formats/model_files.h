#pragma once

// Which files on the disk belong to a model.

#include "model/snapshot.h"

#include <array>
#include <filesystem>

namespace gm {

/// What a SavedModel's folder may hold beside its graph.
constexpr std::array<std::string_view, 6> kSavedModelParts{"variables", "assets",         "assets.extra",
                                                           "debug",     "fingerprint.pb", "keras_metadata.pb"};
constexpr std::array<std::string_view, 2> kSavedModelGraphs{"saved_model.pb", "saved_model.pbtxt"};

bool namesSavedModelFile(const std::filesystem::path& path);
bool isSavedModelFolder(const std::filesystem::path& path);
/// The SavedModel in that folder whose name is the highest number, which TensorFlow Serving loads.
std::optional<std::filesystem::path> newestVersionIn(const std::filesystem::path& folder);
/// What to name outputs after: "net" for net.pb and net.tar.gz.
std::string stemOfModel(const std::filesystem::path& model);
/// Where the weights of an .xml lie.
std::filesystem::path weightsPathOf(const std::filesystem::path& xml);
/// The files and folders in a folder, at any depth, each folder before its content. Links are followed.
std::vector<std::filesystem::path> allWithin(const std::filesystem::path& folder);

/// The files that make up a model: those in a folder, or the file with what belongs beside it.
std::vector<std::filesystem::path> filesOfModel(const std::filesystem::path& model, Dialect dialect);
/// All that opening the model reads, or would read if it were there.
std::vector<std::filesystem::path> sourcesOf(const Origin& origin);
/// `named` is what led to the prefix, such as a state file.
std::vector<std::filesystem::path> sourcesOfCheckpoint(const std::filesystem::path& prefix,
                                                       const std::filesystem::path& named);

/// A file in the folder assets of a SavedModel, whose path the loader feeds to a node.
struct Asset {
    /// As the file names it.
    std::string node;
    std::string fileName;
};

std::vector<Asset> assetsOf(const Snapshot& snapshot);

} // namespace gm
