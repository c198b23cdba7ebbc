#pragma once

#include "base/system.h"
#include "model/tensor.h"

#include <map>

namespace gm {

/// A part of a tensor: per axis a start and a length, with -1 for the whole axis. Empty for the whole tensor.
using Extents = std::vector<std::pair<Dim, Dim>>;

struct StoredTensor {
    struct Piece {
        Extents extents;
        /// As a bundle stores it.
        Bytes data;
        std::uint32_t checksum = 0;
    };

    DType dtype = DType::Unknown;
    Shape shape;
    std::vector<Piece> pieces;
    /// In an object-based checkpoint, the variable's own name.
    std::string variableName;
    /// Why its data is not there, if it is not.
    std::string damage;
};

/// The values of a model's variables. They stay in their files until one is read.
struct Checkpoint {
    /// Empty for one that has not been written.
    std::filesystem::path prefix;
    std::map<std::string, StoredTensor> tensors;
    std::vector<FileContent> files;
    std::vector<std::filesystem::path> paths;

    bool isIntact() const;
};

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

/// Takes the prefix, any of its files, the folder or the state file. Nothing if no checkpoint is there.
std::optional<std::filesystem::path> findCheckpoint(const std::filesystem::path& path);
Result<std::shared_ptr<const Checkpoint>> openCheckpoint(const std::filesystem::path& path);

/// Verifies its checksums, and puts a partitioned tensor together.
Result<Tensor> readTensor(const Checkpoint& checkpoint, const std::string& key);
/// For a copy, which TensorFlow would refuse. It reads all data, and passes over tensors with a known `damage`.
Result<> verifyChecksums(const Checkpoint& checkpoint);
/// "min -0.5, mean 0.01, max 0.5", or why there are no such numbers.
std::string describeValues(const Checkpoint& checkpoint, const std::string& key);
/// Takes the slice that a restore op describes as "4 2 0,2:-".
Result<Tensor> sliceOf(const Tensor& whole, std::string_view description);
StoredTensor toStored(const Tensor& tensor);

/// Keys that `newNames` does not list keep theirs. An object graph follows.
Result<Checkpoint> withKeysRenamed(const Checkpoint& checkpoint, const std::map<std::string, std::string>& newNames);

class WritePlan;

struct CheckpointOutput {
    std::filesystem::path prefix;
    /// The folder's state file is written only where there is none, since it belongs to whoever trains there.
    bool hasStateFile = true;
    /// The file that the user has named, if that is not the checkpoint.
    std::filesystem::path beside;
};

/// Plans a V2 bundle. It is written a piece at a time, with the checksums that the pieces came with.
Result<> planCheckpoint(WritePlan& plan, const Checkpoint& checkpoint, const CheckpointOutput& output);
/// The index and the shards that go by the prefix, whether or not they can be read.
std::vector<std::filesystem::path> filesOfCheckpoint(const std::filesystem::path& prefix);

} // namespace gm
