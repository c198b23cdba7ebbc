#include "formats/save.h"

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

/// Unlike allWithin, it throws where a folder cannot be listed, since the copy would lack what lies there.
std::vector<fs::path> partsToCopy(const fs::path& part)
{
    std::vector<fs::path> paths{part};
    if (fs::is_directory(part))
        paths.insert(paths.end(),
                     fs::recursive_directory_iterator(part, fs::directory_options::follow_directory_symlink), {});
    return paths;
}

void copyPart(WritePlan& plan, const fs::path& source, std::string_view part, const fs::path& folder, Encoded& graph)
{
    // No loader needs these, and they may be the user's own work.
    const bool isOptional = isOneOf(part, {"assets.extra", "debug"});
    for (const fs::path& path : partsToCopy(source / part)) {
        const fs::path copy = folder / path.lexically_relative(source);
        const bool isTaken = fs::exists(fs::symlink_status(copy)) || liesBehindLink(copy);
        if (fs::is_directory(path)) {
            if (!(isOptional && (fs::is_symlink(copy) || liesBehindLink(copy))))
                plan.makeFolder(copy);
        } else if (isOptional && isTaken) {
            if (!haveSameContent(path, copy))
                graph.warnings.push_back(fmt::format("{} stays as it was, and the input's is not copied over it.",
                                                     copy.lexically_relative(folder).string()));
        } else if (fs::exists(fs::symlink_status(path)) && !plan.writes(copy)) {
            plan.write(copy, WritePlan::copierOf(path));
        }
    }
}

/// As they were when the model was opened, whatever a training run has put in their place since.
void planOwnVariables(WritePlan& plan, const Checkpoint& checkpoint, const fs::path& folder)
{
    plan.makeFolder(folder);
    for (std::size_t nth = 0; nth < checkpoint.files.size(); ++nth) {
        if (const Bytes& content = checkpoint.files[nth].bytes; !content.empty())
            plan.write(folder / checkpoint.paths[nth].filename(), WritePlan::writerOf(Rope(content)));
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
    const fs::path place = placeOf(folder / kSavedModelGraphs.front()).parent_path();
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
    if (!dropsVariables && snapshot.origin->ownCheckpoint) {
        if (Result<> intact = verifyChecksums(*snapshot.origin->ownCheckpoint); !intact)
            return intact;
        planOwnVariables(plan, *snapshot.origin->ownCheckpoint, place / "variables");
    }
    const bool outdatesKeras =
        dropsVariables || graph.outdatesKeras || (snapshot.isEdited() && !snapshot.hasObjectGraph());
    const fs::path source = snapshot.origin->modelPath();
    for (const std::string_view part : kSavedModelParts) {
        // The fingerprint is a hash of the graph as it was.
        const bool isOutdated = (snapshot.isEdited() && part == "fingerprint.pb") ||
                                (dropsVariables && part == "variables") ||
                                (outdatesKeras && part == "keras_metadata.pb");
        try {
            if (!isOutdated && fs::is_directory(source))
                copyPart(plan, source, part, place, graph);
        } catch (const fs::filesystem_error& error) {
            return fail("{} cannot be read: {}", (source / part).string(), error.code().message());
        }
    }
    if (graph.outdatesKeras && fs::exists(source / "keras_metadata.pb"))
        graph.warnings.emplace_back("keras_metadata.pb is left out, since Keras' load_model would rebuild the unedited "
                                    "layers from it. Load the model with tf.saved_model.load.");
    const std::string_view graphFile = kSavedModelGraphs[format.isText ? 1 : 0];
    removeStaleParts(plan, place, graphFile);
    plan.write(place / graphFile, WritePlan::writerOf(graph.content));
    return {};
}

} // namespace gm
