#include "checkpoint/bundle_fields.h"

#include "base/little_endian.h"
#include "base/write_plan.h"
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

Result<> planCheckpoint(WritePlan& plan, const Checkpoint& checkpoint, const CheckpointOutput& output)
{
    for (const auto& [key, tensor] : checkpoint.tensors) {
        if (!tensor.damage.empty())
            return fail("{} cannot be copied: {}.", key, tensor.damage);
    }
    if (const Result<> intact = verifyChecksums(checkpoint); !intact)
        return fail("The variables cannot be copied, since {}.", intact.error().message);
    Rope data;
    const Rope index{Bytes(layOut(checkpoint, data))};
    const auto write = [&](const fs::path& file, const Rope& content) {
        if (output.beside.empty())
            plan.write(file, WritePlan::writerOf(content));
        else
            plan.writeBeside(output.beside, file, WritePlan::writerOf(content));
    };
    write(bundle::shardPath(output.prefix, 0, 1), data);
    write(output.prefix.string() + ".index", index);
    if (output.hasStateFile)
        plan.writeIfVacant(output.prefix.parent_path() / "checkpoint",
                           WritePlan::writerOf(Rope(Bytes(stateFileFor(output.prefix)))));
    plan.require([files = checkpoint.files] {
        return std::ranges::all_of(files, [](const FileContent& file) { return file.isIntact(); })
                   ? Result<>()
                   : fail("The checkpoint was changed on disk since it was opened. Open it again.");
    });
    return {};
}

Result<> writeCheckpoint(const Checkpoint& checkpoint, const fs::path& prefix, bool writesStateFile)
{
    WritePlan plan;
    for (const fs::path& source : checkpoint.paths)
        plan.protect(source);
    return planCheckpoint(plan, checkpoint, {prefix, writesStateFile}).and_then([&] { return plan.commit(); });
}

} // namespace gm
