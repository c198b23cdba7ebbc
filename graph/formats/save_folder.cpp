#include "formats/save_folder.h"

#include "base/text.h"
#include "base/write_plan.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/origin.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

bool haveSameContent(const fs::path& one, const fs::path& other)
{
    const Result<FileContent> left = readFile(one);
    const Result<FileContent> right = readFile(other);
    return left && right && left->bytes == right->bytes;
}

void copyPart(WritePlan& plan, const fs::path& source, std::string_view part, const fs::path& folder, Encoded& graph)
{
    std::vector<fs::path> paths = allWithin(source / part);
    paths.insert(paths.begin(), source / part);
    for (const fs::path& path : paths) {
        const fs::path copy = folder / path.lexically_relative(source);
        if (fs::is_directory(path)) {
            plan.makeFolder(copy);
        } else if (isOneOf(part, {"assets.extra", "debug"}) && fs::exists(copy)) {
            // No loader needs these, and they may be the user's own work.
            if (!haveSameContent(path, copy))
                graph.warnings.push_back(fmt::format("{} stays as it was, and the input's is not copied over it.",
                                                     copy.lexically_relative(folder).string()));
        } else if (fs::exists(fs::symlink_status(path))) {
            plan.write(copy, WritePlan::copierOf(path));
        }
    }
}

void removeStaleParts(WritePlan& plan, const fs::path& folder, std::string_view graphFile)
{
    std::vector<fs::path> parts = filesOfCheckpoint(folder / "variables/variables");
    for (const char* name : {"fingerprint.pb", "keras_metadata.pb", "saved_model.pb", "saved_model.pbtxt"}) {
        if (name != graphFile)
            parts.push_back(folder / name);
    }
    for (const fs::path& part : parts) {
        if (!plan.writes(part))
            plan.remove(part);
    }
}

} // namespace

Result<> planSavedModel(WritePlan& plan, const Snapshot& snapshot, Format format, Encoded& graph,
                        const fs::path& folder)
{
    const fs::path place = placeOf(folder);
    if (fs::is_directory(place) && !fs::is_empty(place) &&
        std::ranges::none_of(kSavedModelGraphs, [&](std::string_view name) { return fs::exists(place / name); }))
        return fail("the folder is neither empty nor a SavedModel");
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    const bool hasOtherValues = checkpoint && checkpoint != snapshot.origin->ownCheckpoint;
    const bool hasOtherGraphs = snapshot.metadata && !snapshot.metadata->otherTagSets.empty();
    if (hasOtherValues && hasOtherGraphs)
        return fail("the other graphs of this SavedModel need its variables as they are; save a MetaGraph");
    const bool dropsVariables = hasOtherValues || (snapshot.variables.areFrozen && !hasOtherGraphs);

    plan.makeFolder(folder);
    if (hasOtherValues) {
        plan.makeFolder(place / "variables");
        if (Result<> planned = planCheckpoint(plan, *checkpoint, {place / "variables/variables", false}); !planned)
            return planned;
    }
    const fs::path source = snapshot.origin->modelPath();
    for (const std::string_view part : kSavedModelParts) {
        // The fingerprint is a hash of the graph as it was.
        const bool isOutdated = (snapshot.isEdited() && part == "fingerprint.pb") ||
                                (dropsVariables && isOneOf(part, {"variables", "keras_metadata.pb"})) ||
                                (part == "keras_metadata.pb" && snapshot.isEdited() && !snapshot.hasObjectGraph());
        if (!isOutdated && fs::is_directory(source))
            copyPart(plan, source, part, place, graph);
    }
    const std::string_view graphFile = kSavedModelGraphs[format.isText ? 1 : 0];
    removeStaleParts(plan, place, graphFile);
    plan.write(place / graphFile, WritePlan::writerOf(graph.content));
    return {};
}

} // namespace gm
