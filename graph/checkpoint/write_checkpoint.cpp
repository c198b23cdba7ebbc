#include "checkpoint/bundle_fields.h"

#include "base/little_endian.h"
#include "base/staged_output.h"
#include "checkpoint/table.h"
#include "tensorflow/tensor_codec.h"
#include "tensorflow/wire.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

Rope describe(DType dtype, const Shape& shape)
{
    Rope entry;
    wire::putInt(entry, bundle::Entry::kDType, static_cast<int>(dtype));
    wire::putMessage(entry, bundle::Entry::kShape, encodeShape(shape));
    return entry;
}

Rope encodeExtents(const Extents& extents)
{
    Rope slice;
    for (const auto& [start, length] : extents) {
        Rope extent;
        if (length >= 0) {
            wire::putInt(extent, bundle::Slice::kStart, start);
            wire::putInt(extent, bundle::Slice::kLength, length);
        }
        wire::putMessage(slice, bundle::Slice::kExtent, extent);
    }
    return slice;
}

/// Appends the tensors to `data`, and returns the index.
std::string layOut(const Checkpoint& checkpoint, Rope& data)
{
    // One shard, little-endian, format version 1.
    std::map<std::string, std::string> index{{"", "\x08\x01\x1a\x02\x08\x01"}};
    for (const auto& [key, tensor] : checkpoint.tensors) {
        Rope whole = describe(tensor.dtype, tensor.shape);
        for (const StoredTensor::Piece& piece : tensor.pieces) {
            Rope entry = describe(tensor.dtype, bundle::shapeOfPiece(tensor.shape, piece.extents));
            wire::putInt(entry, bundle::Entry::kOffset, static_cast<std::int64_t>(data.size()));
            wire::putInt(entry, bundle::Entry::kSize, static_cast<std::int64_t>(piece.data.size()));
            std::string checksum(
                1, static_cast<char>((bundle::Entry::kChecksum << 3) | static_cast<int>(wire::Type::Fixed32)));
            appendLittleEndian(checksum, piece.checksum);
            data.append(piece.data);
            index[piece.extents.empty() ? key : bundle::sliceKey(key, piece.extents)] = entry.flatten() + checksum;
            wire::putMessage(whole, bundle::Entry::kSlices, encodeExtents(piece.extents));
        }
        index.emplace(key, whole.flatten());
    }
    return writeTable(index);
}

std::string stateFileFor(const fs::path& prefix)
{
    std::string name;
    for (const char symbol : prefix.filename().string())
        name += symbol == '"' || symbol == '\\' || symbol == '\n' ? fmt::format("\\{:03o}", static_cast<int>(symbol))
                                                                  : std::string(1, symbol);
    return fmt::format("model_checkpoint_path: \"{0}\"\nall_model_checkpoint_paths: \"{0}\"\n", name);
}

/// Renames the keys at the end of a path of fields.
Rope withKeysReplaced(std::string_view message, std::span<const int> path,
                      const std::map<std::string, std::string>& newNames)
{
    Rope out;
    for (const wire::Field& field : wire::Fields(message)) {
        if (field.number != path.front())
            out.append(field.whole);
        else if (path.size() > 1)
            wire::putMessage(out, field.number, withKeysReplaced(field.bytes(), path.subspan(1), newNames));
        else
            wire::putBytes(out, field.number,
                           newNames.contains(field.string()) ? newNames.at(field.string()) : field.string());
    }
    return out;
}

} // namespace

Result<Checkpoint> withKeysRenamed(const Checkpoint& checkpoint, const std::map<std::string, std::string>& newNames)
{
    Checkpoint renamed{.files = checkpoint.files, .paths = checkpoint.paths};
    for (const auto& [key, tensor] : checkpoint.tensors) {
        const std::string& name = newNames.contains(key) ? newNames.at(key) : key;
        if (name.empty() || !renamed.tensors.emplace(name, tensor).second)
            return fail("Two tensors would have the key \"{}\".", name);
    }
    if (Result<Tensor> objects = readTensor(renamed, std::string(kObjectGraphKey));
        objects && objects->strings.size() == 1) {
        const std::vector<int> path{bundle::Objects::kNode, bundle::Objects::kAttribute, bundle::Objects::kKey};
        objects->strings.front() = withKeysReplaced(objects->strings.front(), path, newNames).flatten();
        renamed.tensors[std::string(kObjectGraphKey)] = toStored(*objects);
    }
    return renamed;
}

Result<> writeCheckpoint(const Checkpoint& checkpoint, const fs::path& prefix, bool writesStateFile)
{
    const fs::path indexPath = prefix.string() + ".index";
    const fs::path dataPath = bundle::shardPath(prefix, 0, 1);
    const fs::path statePath = prefix.parent_path() / "checkpoint";
    std::error_code ignored;
    for (const fs::path& source : checkpoint.paths) {
        if (fs::equivalent(source, indexPath, ignored) || fs::equivalent(source, dataPath, ignored))
            return fail("{} is the checkpoint that was opened, which is never changed. Choose another prefix.",
                        prefix.string());
        // The state file beside the source is the user's too.
        writesStateFile = writesStateFile && !fs::equivalent(source.parent_path() / "checkpoint", statePath, ignored);
    }
    for (const auto& [key, tensor] : checkpoint.tensors) {
        if (!tensor.damage.empty())
            return fail("{} cannot be copied: {}.", key, tensor.damage);
    }
    Rope content;
    const Rope index{Bytes(layOut(checkpoint, content))};

    StagedOutput stagedData(dataPath);
    StagedOutput stagedIndex(indexPath);
    StagedOutput stagedState(statePath);

    return writeNewFile(stagedData.path(), content)
        .and_then([&] { return writeNewFile(stagedIndex.path(), index); })
        .and_then([&] {
            return std::ranges::all_of(checkpoint.files, [](const FileContent& file) { return file.isIntact(); })
                       ? Result<>()
                       : fail("its source was changed on disk");
        })
        .and_then([&] { return writeNewFile(stagedState.path(), Rope(Bytes(stateFileFor(prefix)))); })
        .and_then([&] { return StagedOutput::commitTogether({&stagedData, &stagedIndex}); })
        .and_then([&] { return writesStateFile ? stagedState.commit() : Result<>(); })
        .map_error([&](const Error& error) {
            return Error{fmt::format("Cannot write the checkpoint {}: {}.", prefix.string(), error.message)};
        });
}

} // namespace gm
