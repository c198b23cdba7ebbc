#include "formats/model_files.h"

#include "base/containers.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "formats/origin.h"
#include "tensorflow/codec.h"

namespace gm {
namespace fs = std::filesystem;

bool namesSavedModelFile(const fs::path& path)
{
    return contains(kSavedModelGraphs, path.filename().string());
}

bool isSavedModelFolder(const fs::path& path)
{
    return std::ranges::any_of(kSavedModelGraphs, [&](std::string_view name) { return isFile(path / name); });
}

std::optional<fs::path> newestVersionIn(const fs::path& folder)
{
    std::map<std::int64_t, fs::path> versions;
    for (const fs::path& inner : filesIn(folder)) {
        if (const auto number = parseInteger(inner.filename().string()); number && isSavedModelFolder(inner))
            versions[*number] = inner;
    }
    return versions.empty() ? std::nullopt : std::optional(versions.rbegin()->second);
}

std::string stemOfModel(const fs::path& model)
{
    const fs::path stem = model.stem();
    return isOneOf(stem.extension().string(), {".tar", ".pb", ".h5", ".keras"}) ? stem.stem() : stem;
}

fs::path weightsPathOf(const fs::path& xml)
{
    return fs::path(xml).replace_extension(".bin");
}

std::vector<fs::path> allWithin(const fs::path& folder)
{
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink, error);
         !error && entry != end(entry); entry.increment(error))
        paths.push_back(entry->path());
    return paths;
}

std::vector<fs::path> filesOfModel(const fs::path& model, Dialect dialect)
{
    std::vector<fs::path> files = allWithin(model);
    files.push_back(model);
    if (dialect == Dialect::OpenVino)
        files.push_back(weightsPathOf(model));
    if (model.extension() == ".meta")
        append(files, filesOfCheckpoint(fs::path(model).replace_extension()));
    std::sort(files.begin(), files.end());
    return filtered(files, isFile);
}

std::vector<fs::path> sourcesOf(const Origin& origin)
{
    std::vector<fs::path> sources;
    if (!origin.checkpointBeside.empty())
        sources = filesOfCheckpoint(origin.checkpointBeside);
    sources.push_back(origin.path);
    if (origin.format.container == Container::Ir)
        sources.push_back(origin.ir.weightsPath);
    if (origin.ownCheckpoint)
        append(sources, origin.ownCheckpoint->paths);
    const fs::path folder = origin.modelPath();
    if (folder == origin.path)
        return sources;
    for (const std::string_view name : kSavedModelGraphs)
        sources.push_back(folder / name);
    for (const std::string_view name : kSavedModelParts) {
        sources.push_back(folder / name);
        // These may be links to files that lie elsewhere.
        append(sources, allWithin(folder / name));
    }
    return sources;
}

std::vector<fs::path> sourcesOfCheckpoint(const fs::path& prefix, const fs::path& named)
{
    std::vector<fs::path> sources = filesOfCheckpoint(prefix);
    append(sources, filtered(std::array{named, named / "checkpoint"}, isFile));
    return sources;
}

std::vector<Asset> assetsOf(const Snapshot& snapshot)
{
    const auto decode = [](std::string_view asset) {
        return Asset{parseInput(wire::findBytes(asset, {fields::Asset::kTensor, fields::TensorInfo::kName})).node,
                     wire::findString(asset, fields::Asset::kFileName)};
    };
    std::vector<Asset> listed;
    std::vector<Asset> collected;
    try {
        for (const wire::Field& field : wire::Fields(snapshot.origin->metaGraph.view())) {
            if (field.number == fields::MetaGraph::kAsset)
                listed.push_back(decode(field.bytes()));
            if (field.number != fields::MetaGraph::kCollection || field.key() != "saved_model_assets")
                continue;
            for (const wire::Field& item : wire::Fields(wire::findBytes(field.value(), fields::Collection::kAnyList)))
                collected.push_back(decode(wire::findBytes(item.bytes(), fields::Collection::kAnyValue)));
        }
    } catch (const wire::Malformed&) {
        return {};
    }
    // A loader looks into the collection only where there is no list.
    return listed.empty() ? collected : listed;
}

} // namespace gm
