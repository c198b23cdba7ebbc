#include "checkpoint/bundle_fields.h"

#include "base/containers.h"
#include "base/little_endian.h"
#include "base/write_plan.h"
#include "checkpoint/table.h"
#include "tensorflow/codec.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

Rope describe(DType dtype, const Shape& shape)
{
    return wire::message({{bundle::Entry::kDType, dtype}, {bundle::Entry::kShape, encodeShape(shape)}});
}

Rope encodeExtents(const Extents& extents)
{
    Rope slice;
    for (const auto& [start, length] : extents) {
        const Rope extent = wire::message({{bundle::Slice::kStart, start}, {bundle::Slice::kLength, length}});
        wire::putMessage(slice, bundle::Slice::kExtent, length >= 0 ? extent : Rope());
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
            entry.append(
                wire::message({{bundle::Entry::kOffset, data.size()}, {bundle::Entry::kSize, piece.data.size()}}));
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
            wire::putBytes(out, field.number, valueOr(findIn(newNames, field.string()), field.string()));
    }
    return out;
}

} // namespace

Result<Checkpoint> withKeysRenamed(const Checkpoint& checkpoint, const std::map<std::string, std::string>& newNames)
{
    Checkpoint renamed{.files = checkpoint.files, .paths = checkpoint.paths};
    for (const auto& [key, tensor] : checkpoint.tensors) {
        const std::string name = valueOr(findIn(newNames, key), key);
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
    plan.require([source = Checkpoint{.files = checkpoint.files}] {
        return source.isIntact() ? Result<>()
                                 : fail("The checkpoint was changed on disk since it was opened. Open it again.");
    });
    return {};
}

} // namespace gm
