#include "checks/check_context.h"

#include "analysis/roots.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/origin.h"

namespace gm {
namespace {

bool isLfsPointer(const std::filesystem::path& file)
{
    const Result<FileContent> content = readFile(file, 0);
    return content && content->bytes.view().starts_with("version https://git-lfs");
}

/// The rest of a sentence about the file; empty if it is there.
std::string whatKeepsFromReading(const std::filesystem::path& file)
{
    std::error_code error;
    if (!std::filesystem::exists(file, error))
        return error ? "cannot be read: " + error.message() : "is missing";
    return isLfsPointer(file) ? "is a Git LFS pointer: run git lfs pull" : "";
}

void checkVariablesFolder(CheckContext& context, const std::filesystem::path& folder)
{
    const Snapshot& snapshot = context.snapshot();
    if (snapshot.variables.checkpoint || snapshot.variables.areFrozen ||
        (!snapshot.hasObjectGraph() && rootsOf(snapshot, context.index, Root::Kind::Restore).empty()))
        return;
    const std::string obstacle = whatKeepsFromReading(folder / "variables/variables.index");
    Finding& finding = context.error(kNoNode, "variables/variables.index {}",
                                     obstacle.empty() ? "is damaged or unreadable" : obstacle);
    finding.cause = "Loaders restore the variables of a SavedModel from its folder variables";
    finding.runtimeMessage = "Unsuccessful TensorSliceReader constructor: Failed to find any matching files";
}

void checkAssets(CheckContext& context, const std::filesystem::path& folder)
{
    const Snapshot& snapshot = context.snapshot();
    std::optional<bool> readsFiles;
    for (const Asset& asset : assetsOf(snapshot)) {
        const NodeId id = context.index.find(snapshot.presentName(asset.node));
        const std::string obstacle = whatKeepsFromReading(folder / "assets" / asset.fileName);
        if (id == kNoNode || obstacle.empty())
            continue;
        if (!readsFiles)
            readsFiles = std::ranges::any_of(countOps(snapshot), [](const auto& op) {
                return op.first.starts_with("InitializeTableFromTextFile") || op.first == "ReadFile";
            });
        Finding& finding = context.report(errorIf(*readsFiles), id, "assets/{} {}", asset.fileName, obstacle);
        finding.cause = "The SavedModel names a file in its folder assets that it does not have";
        finding.runtimeMessage = "No such file or directory";
    }
}

} // namespace

void checkMissingFile(CheckContext& context)
{
    const Origin& origin = *context.snapshot().origin;
    if (origin.format.container != Container::SavedModel || origin.path.empty())
        return;
    checkVariablesFolder(context, origin.path.parent_path());
    checkAssets(context, origin.path.parent_path());
}

} // namespace gm
