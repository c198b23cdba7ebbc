#include "checkpoint/bundle_fields.h"

#include "base/containers.h"
#include "base/text.h"
#include "base/text_file.h"
#include "checkpoint/table.h"
#include "tensorflow/codec.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

/// Shards are mapped, so that only what is read takes memory.
constexpr std::size_t kLargestCopiedShard = std::size_t{4} << 20;
constexpr std::int64_t kMostShards = 99999;

using Table = std::map<std::string, Bytes>;

/// The files whose names are that of the prefix and then what the pattern has, where # stands for any character.
std::vector<fs::path> filesAfter(const fs::path& prefix, std::string_view pattern)
{
    const std::string stem = prefix.filename().string();
    const auto fits = [](char wanted, char symbol) { return wanted == '#' || wanted == symbol; };
    std::vector<fs::path> files;
    for (const fs::path& file : filesIn(prefix.has_parent_path() ? prefix.parent_path() : ".")) {
        const std::string name = file.filename().string();
        if (name.starts_with(stem) && std::ranges::equal(pattern, name.substr(stem.size()), fits))
            files.push_back(prefix.parent_path() / name);
    }
    return files;
}

/// The tables of a V1 checkpoint: the file itself, or its shards.
std::vector<fs::path> oldFilesOf(const fs::path& prefix)
{
    if (const Result<FileContent> file = readFile(prefix, 0); file && looksLikeTable(file->bytes.view()))
        return {prefix};
    return filesAfter(prefix, "-#####-of-#####");
}

bool isPrefix(const fs::path& prefix)
{
    return isFile(prefix.string() + ".index") || !oldFilesOf(prefix).empty();
}

std::optional<fs::path> prefixInStateFile(const fs::path& path)
{
    const Result<TextFile> state =
        readFile(path, 0).and_then([](const FileContent& file) { return decodeText(file.bytes); });
    const std::string_view text = state ? trimmed(state->text.view()) : "";
    const std::vector<std::string> quoted = text.starts_with("model_checkpoint_path")
                                                ? split(text.substr(0, text.find('\n')), '"')
                                                : std::vector<std::string>();
    if (quoted.size() < 3)
        return std::nullopt;
    // A path from another machine is stale, and the files have usually moved along with the state file.
    const fs::path beside = path.parent_path() / quoted[1].substr(quoted[1].find_last_of("/\\") + 1);
    const bool isAbsolute = fs::path(quoted[1]).is_absolute();
    for (const fs::path& prefix : {isAbsolute ? beside : path.parent_path() / quoted[1], beside, fs::path(quoted[1])}) {
        if (isPrefix(prefix))
            return prefix;
    }
    return std::nullopt;
}

std::optional<fs::path> prefixInFolder(const fs::path& folder)
{
    if (std::optional<fs::path> stated = prefixInStateFile(folder / "checkpoint"))
        return stated;
    if (isPrefix(folder / "variables/variables"))
        return folder / "variables/variables";
    std::vector<fs::path> found = filesIn(folder, ".index");
    return found.size() == 1 ? std::optional(found.front().replace_extension()) : std::nullopt;
}

Result<Table> openTable(const fs::path& path, Checkpoint& checkpoint)
{
    checkpoint.paths.push_back(path);
    return readFile(path)
        .and_then([&](const FileContent& file) { return readTable(checkpoint.files.emplace_back(file).bytes); })
        .map_error([&](const Error& error) {
            return Error{fmt::format("{} cannot be read as a checkpoint: {}.", path.string(), error.message)};
        });
}

class BundleReader {
public:
    BundleReader(Checkpoint& checkpoint, const Table& index)
        : m_checkpoint(checkpoint), m_index(index), m_header(index.contains("") ? index.at("").view() : "")
    {
    }

    Result<> read()
    {
        if (wire::findInt(m_header, bundle::Header::kEndianness) != 0)
            return fail("{} was written on a big-endian machine, which is not supported.",
                        m_checkpoint.prefix.string());
        for (const auto& [key, entry] : m_index) {
            if (key.empty() || key.front() == '\0')
                continue;
            StoredTensor& tensor = m_checkpoint.tensors[key];
            tensor.dtype = static_cast<DType>(wire::findInt(entry.view(), bundle::Entry::kDType));
            tensor.shape = decodeShape(wire::findBytes(entry.view(), bundle::Entry::kShape));
            const std::vector<wire::Field> slices = wire::findAll(entry.view(), bundle::Entry::kSlices);
            for (const wire::Field& field : slices) {
                const Extents extents = bundle::decodeExtents(field.bytes());
                if (const Bytes* slice = findIn(m_index, bundle::sliceKey(key, extents)))
                    addPiece(tensor, extents, slice->view());
                else
                    tensor.damage = "one of its slices is not in the index";
            }
            if (slices.empty())
                addPiece(tensor, {}, entry.view());
        }
        readVariableNames();
        return {};
    }

private:
    void addPiece(StoredTensor& tensor, const Extents& extents, std::string_view entry)
    {
        const std::int64_t count = std::min(wire::findInt(m_header, bundle::Header::kShardCount), kMostShards);
        const fs::path path =
            bundle::shardPath(m_checkpoint.prefix, wire::findInt(entry, bundle::Entry::kShard), count);
        const auto [opened, isNew] = m_shards.try_emplace(path);
        Result<FileContent>& shard = opened->second;
        if (isNew) {
            shard = readFile(path, kLargestCopiedShard);
            m_checkpoint.paths.push_back(path);
            m_checkpoint.files.push_back(shard.value_or(FileContent()));
        }
        const std::int64_t offset = wire::findInt(entry, bundle::Entry::kOffset);
        const Dim end = addDims(offset, wire::findInt(entry, bundle::Entry::kSize));
        if (!shard || end < 0 || end > std::ssize(shard->bytes.view()))
            tensor.damage = fmt::format("{} {}", path.filename().string(),
                                        shard ? "is cut off before it" : "cannot be read: " + shard.error().message);
        else
            tensor.pieces.push_back({extents, shard->bytes.share(shard->bytes.view().substr(offset, end - offset)),
                                     static_cast<std::uint32_t>(wire::findInt(entry, bundle::Entry::kChecksum))});
    }

    void readVariableNames()
    {
        const Result<Tensor> objects = readTensor(m_checkpoint, std::string(kObjectGraphKey));
        if (!objects || objects->strings.empty())
            return;
        for (const wire::Field& node : wire::findAll(objects->strings.front(), bundle::Objects::kNode)) {
            for (const wire::Field& attribute : wire::findAll(node.bytes(), bundle::Objects::kAttribute)) {
                if (auto* tensor =
                        findIn(m_checkpoint.tensors, wire::findString(attribute.bytes(), bundle::Objects::kKey)))
                    tensor->variableName = wire::findBytes(attribute.bytes(), bundle::Objects::kFullName);
            }
        }
    }

    Checkpoint& m_checkpoint;
    const Table& m_index;
    std::string_view m_header;
    std::map<fs::path, Result<FileContent>> m_shards;
};

/// A V1 table lists its tensors under the empty key, and holds each slice as a TensorProto without type or shape.
void readOldTable(const Table& table, Checkpoint& checkpoint)
{
    constexpr int kList = 1;
    constexpr int kData = 2;
    constexpr int kName = 1;
    constexpr int kShapeOrSlice = 2;
    constexpr int kTypeOrValues = 3;
    for (const auto& [key, value] : table) {
        for (const wire::Field& listed :
             wire::findAll(key.empty() ? wire::findBytes(value.view(), kList) : "", kList)) {
            StoredTensor& tensor = checkpoint.tensors[wire::findString(listed.bytes(), kName)];
            tensor.shape = decodeShape(wire::findBytes(listed.bytes(), kShapeOrSlice));
            tensor.dtype = static_cast<DType>(wire::findInt(listed.bytes(), kTypeOrValues));
        }
        const std::string_view slice = wire::findBytes(value.view(), kData);
        StoredTensor* tensor = findIn(checkpoint.tensors, wire::findString(slice, kName));
        if (key.empty() || tensor == nullptr)
            continue;
        Extents extents = bundle::decodeExtents(wire::findBytes(slice, kShapeOrSlice));
        Rope message;
        message.append(wire::findBytes(slice, kTypeOrValues));
        wire::putInt(message, fields::Tensor::kDType, static_cast<int>(tensor->dtype));
        Tensor values = decodeTensor(Bytes(message.flatten()));
        values.shape = Shape::of({values.storedCount()});
        if (bundle::shapeOfPiece(tensor->shape, extents) == tensor->shape)
            extents.clear();
        tensor->pieces.push_back(toStored(values).pieces.front());
        tensor->pieces.back().extents = std::move(extents);
    }
}

} // namespace

std::optional<fs::path> findCheckpoint(const fs::path& path)
{
    std::error_code ignored;
    if (fs::is_directory(path, ignored))
        return prefixInFolder(path);
    const std::string extension = path.extension().string();
    const bool isPartOfOne = extension == ".index" || extension == ".meta" || extension.starts_with(".data-");
    const std::string name = path.string();
    const bool isOldShard = name.size() > 15 && name.substr(name.size() - 9, 4) == "-of-" && !isPartOfOne;
    fs::path prefix = isOldShard ? fs::path(name.substr(0, name.size() - 15)) : fs::path(path).replace_extension();
    if ((isPartOfOne || isOldShard) && isPrefix(prefix))
        return prefix;
    return isPrefix(path) ? path : prefixInStateFile(path);
}

std::vector<fs::path> filesOfCheckpoint(const fs::path& prefix)
{
    std::vector<fs::path> files = oldFilesOf(prefix);
    append(files, filesAfter(prefix, ".data-#####-of-#####"));
    append(files, filesAfter(prefix, ".index"));
    return files;
}

Result<std::shared_ptr<const Checkpoint>> openCheckpoint(const fs::path& path)
{
    const std::optional<fs::path> prefix = findCheckpoint(path);
    if (!prefix)
        return fail("There is no checkpoint at {}. Give its prefix, one of its files, or a folder that holds just one.",
                    path.string());
    auto checkpoint = std::make_shared<Checkpoint>(Checkpoint{.prefix = *prefix});
    const fs::path index = prefix->string() + ".index";
    try {
        for (const fs::path& file : isFile(index) ? std::vector{index} : oldFilesOf(*prefix)) {
            const Result<> done = openTable(file, *checkpoint).and_then([&](const Table& table) {
                if (file == index)
                    return BundleReader(*checkpoint, table).read();
                readOldTable(table, *checkpoint);
                return Result<>();
            });
            if (!done)
                return failure(done);
        }
    } catch (const wire::Malformed& damage) {
        return fail("The checkpoint {} is damaged: {}.", prefix->string(), damage.what());
    }
    return checkpoint;
}

} // namespace gm
