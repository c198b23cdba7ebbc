#include "formats/model_files.h"

#include "checkpoint/checkpoint.h"
#include "formats/origin.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;

bool namesSavedModelFile(const fs::path& path)
{
    return std::ranges::count(kSavedModelGraphs, path.filename().string()) > 0;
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
        std::ranges::copy(filesOfCheckpoint(fs::path(model).replace_extension()), std::back_inserter(files));
    std::error_code ignored;
    std::erase_if(files, [&](const fs::path& file) { return !fs::is_regular_file(file, ignored); });
    std::sort(files.begin(), files.end());
    return files;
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
        sources.insert(sources.end(), origin.ownCheckpoint->paths.begin(), origin.ownCheckpoint->paths.end());
    const fs::path folder = origin.modelPath();
    if (folder == origin.path)
        return sources;
    for (const std::string_view name : kSavedModelGraphs)
        sources.push_back(folder / name);
    for (const std::string_view name : kSavedModelParts) {
        sources.push_back(folder / name);
        // These may be links to files that lie elsewhere.
        std::ranges::copy(allWithin(folder / name), std::back_inserter(sources));
    }
    return sources;
}

std::vector<fs::path> sourcesOfCheckpoint(const fs::path& prefix, const fs::path& named)
{
    std::vector<fs::path> sources = filesOfCheckpoint(prefix);
    std::error_code ignored;
    for (const fs::path& file : {named, named / "checkpoint"}) {
        if (fs::is_regular_file(file, ignored))
            sources.push_back(file);
    }
    return sources;
}

} // namespace gm
