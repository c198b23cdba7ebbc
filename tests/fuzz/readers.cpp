#include "fuzz/readers.h"

#include "base/digest.h"
#include "base/little_endian.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "base/text_file.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/table.h"
#include "diff/differences.h"
#include "formats/encode.h"
#include "formats/npy.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "picture/dot.h"
#include "picture/picture_maker.h"
#include "pipeline/pipeline.h"
#include "support/write_checkpoint.h"
#include "targets/target_folder.h"
#include "tensorflow/wire.h"

#include <algorithm>
#include <fstream>

namespace gm {
namespace {

const ScriptLimits kBrief{.time = std::chrono::seconds(2), .memory = std::size_t{64} << 20};

void saveAndOpen(const Snapshot& snapshot)
{
    const Result<Encoded> saved = encodeModel(snapshot, snapshot.origin->format);
    const Result<Snapshot> again = saved ? openBytes(Bytes(saved->content.flatten()), "saved") : failure(saved);
    // A repair may leave nothing by which a graph could be told, and then nothing opens.
    const NodeTable& nodes = snapshot.main().nodes;
    const auto hasOp = [&](NodeId id) { return !nodes[id].op.empty() && printable(nodes[id].op) == nodes[id].op; };
    if (saved && !again && std::ranges::any_of(nodes.ids(), hasOp))
        throw std::logic_error(again.error().message);
}

void examine(const Result<Snapshot>& opened, std::size_t choice)
{
    if (!opened)
        return;
    Pipeline pipeline(diagnose(*opened, {builtInTargets()[choice % builtInTargets().size()]}, {.readsWeights = true}),
                      kBrief);
    static_cast<void>(pipeline.repairAll());
    // No program is started, so the layout is our own.
    dotOf(PictureMaker(GraphvizLayout(""))
              .make({.diagnosis = std::make_shared<const Diagnosis>(pipeline.diagnosis()),
                     .view = View::Ops,
                     .isForFile = true}));
    compareModels(*opened, pipeline.diagnosis().snapshot());
    saveAndOpen(pipeline.diagnosis().snapshot());
}

/// Every kind of file is told by its content, so the corpus decides which reader it reaches.
void readModel(std::string_view bytes)
{
    examine(openBytes(Bytes(std::string(bytes)), "model"), bytes.size());
}

void readIr(std::string_view bytes)
{
    static const TemporaryFolder folder;
    std::ofstream(folder.path() / "model.xml", std::ios::binary) << bytes;
    std::ofstream(folder.path() / "model.bin", std::ios::binary)
        << std::string("\1\0\0\0\0\0\0\0", 8) << bytes.substr(0, 256);
    examine(openModel(folder.path() / "model.xml"), bytes.size());
}

/// Checksums would turn nearly all input away, so they are put right.
void readEventFile(std::string_view bytes)
{
    std::string file(bytes);
    for (std::size_t at = 0; at + 16 <= file.size();) {
        const std::uint64_t length =
            std::min<std::uint64_t>(loadLittleEndian<std::uint64_t>(file.substr(at, 8)), file.size() - at - 16);
        for (const auto& [start, size] : {std::pair<std::size_t, std::size_t>(at, 8), {at + 12, length}}) {
            const std::uint32_t checksum = maskedCrc32c(std::string_view(file).substr(start, size));
            std::memcpy(&file[start + size], &checksum, sizeof checksum);
        }
        at += length + 16;
    }
    readModel(file);
}

/// For a table of one block, whose footer says where that ends and where its index lies.
std::string withRightChecksums(std::string file)
{
    try {
        std::string_view footer = std::string_view(file).substr(file.size() - 48);
        const std::uint64_t endOfData = wire::takeVarint(footer);
        wire::takeVarint(footer);
        const std::uint64_t indexStart = wire::takeVarint(footer);
        for (const auto& [start, size] :
             {std::pair<std::uint64_t, std::uint64_t>(0, endOfData - 4), {indexStart, wire::takeVarint(footer) + 1}}) {
            const std::uint32_t checksum =
                maskedCrc32c(std::string_view(file).substr(std::min(start, file.size()), size));
            if (start < file.size() && size < file.size() && start + size + 4 <= file.size())
                std::memcpy(&file[start + size], &checksum, sizeof checksum);
        }
    } catch (const wire::Malformed&) {
        return file;
    }
    return file;
}

void readCheckpoint(std::string_view bytes)
{
    static const TemporaryFolder folder;
    const std::string table = looksLikeTable(bytes) ? withRightChecksums(std::string(bytes)) : std::string(bytes);
    std::ofstream(folder.path() / "model.data-00000-of-00001", std::ios::binary) << std::string(4096, '\0');
    // As the index of a bundle, and as a checkpoint of version 1.
    for (const char* name : {"model.index", "old.ckpt"}) {
        std::ofstream(folder.path() / name, std::ios::binary) << table;
        const Result<Snapshot> opened = openModel(folder.path() / name);
        examine(opened, 0);
        const std::shared_ptr<const Checkpoint> checkpoint = opened ? opened->variables.checkpoint : nullptr;
        if (checkpoint && writeCheckpoint(*checkpoint, folder.path() / "copy", false) &&
            !openCheckpoint(folder.path() / "copy"))
            throw std::logic_error("the copy does not open");
    }
}

const Diagnosis& smallModel()
{
    static const Diagnosis model = diagnose(openBytes(Bytes(R"(
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 2 } } } }
        node { name: "r" op: "ReadVariableOp" input: "w" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "Mul" input: "x" input: "r" attr { key: "T" value { type: DT_FLOAT } } })"),
                                                      "model")
                                                .value());
    return model;
}

/// Form feeds part the files of the folder.
void readTargetFolder(std::string_view bytes)
{
    constexpr std::array kNames{"target.json", "ops.txt", "errors.json", "signatures.pb"};
    const std::vector<std::string> parts = split(bytes, '\f');
    TargetFiles files;
    for (std::size_t nth = 0; nth < std::min(parts.size(), kNames.size()); ++nth)
        files[kNames[nth]] = Bytes(parts[nth]);
    const Result<TargetPtr> target = readTarget("own", std::move(files), [](const std::string& name) {
        const auto found = std::ranges::find(builtInTargets(), name, &Target::name);
        return found != builtInTargets().end() ? *found : nullptr;
    });
    if (!target)
        return;
    Pipeline pipeline(diagnose(smallModel().snapshot(), {*target}), kBrief);
    static_cast<void>(pipeline.repairAll());
}

void readArray(std::string_view bytes)
{
    const Result<Tensor> array = decodeNpy(Bytes(std::string(bytes)));
    const Result<Rope> saved = array.and_then(encodeNpy);
    if (saved && !decodeNpy(Bytes(saved->flatten())))
        throw std::logic_error("the array does not read back");
}

void readRecipe(std::string_view bytes)
{
    const Result<Recipe> recipe = decodeRecipe(Bytes(std::string(bytes)));
    if (!recipe)
        return;
    Pipeline pipeline(smallModel(), kBrief);
    static_cast<void>(pipeline.replay(recipe->steps).and_then([&] { return pipeline.repairAll(); }));
    saveAndOpen(pipeline.diagnosis().snapshot());
    if (const Result<Recipe> again = decodeRecipe(Bytes(encodeRecipe(*recipe)));
        !again || again->steps != recipe->steps)
        throw std::logic_error("the recipe does not read back");
}

} // namespace

std::span<const FuzzedReader> fuzzedReaders()
{
    static constexpr auto kReaders = std::to_array<FuzzedReader>({{"wire", readModel},
                                                                  {"text", readModel},
                                                                  {"ir", readIr},
                                                                  {"checkpoint", readCheckpoint},
                                                                  {"events", readEventFile},
                                                                  {"recipe", readRecipe},
                                                                  {"target", readTargetFolder},
                                                                  {"npy", readArray}});
    return kReaders;
}

} // namespace gm
