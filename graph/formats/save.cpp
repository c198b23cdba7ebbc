#include "formats/save.h"

#include "base/text.h"
#include "base/write_plan.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

using Warnings = std::vector<std::string>;

Result<Warnings> planIr(WritePlan& plan, const Snapshot& snapshot, const fs::path& output)
{
    const Origin& origin = *snapshot.origin;
    const fs::path weights = weightsPathOf(placeOf(output));
    if (weights == placeOf(output))
        return fail("name the .xml; its .bin is written beside it");
    const Result<EncodedIr> encoded = encodeIr(snapshot, origin.text, origin.ir);
    if (!encoded)
        return failure(encoded);
    const bool needsWeights = snapshot.versions.producer < kFirstIrWithOpsets || countOps(snapshot).contains("Const");
    if (origin.ir.weights)
        plan.writeBeside(output, weights, WritePlan::writerOf(encoded->weights));
    else if (!needsWeights && fs::exists(placeOf(output)))
        plan.remove(weights);
    else if (needsWeights && fs::exists(weights))
        return fail("the model has no .bin, and {} would be taken for its weights; move that, or choose another output",
                    weights.filename().string());
    plan.write(output, WritePlan::writerOf(Rope(Bytes(encoded->xml))));
    return origin.ir.weights ? Warnings() : Warnings{"The model has no .bin, so none was written."};
}

/// Values that exist nowhere else yet go beside a MetaGraph, as a saver puts them.
Result<> planValuesBeside(WritePlan& plan, const Snapshot& snapshot, const fs::path& metaGraph)
{
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    const fs::path prefix = placeOf(metaGraph).replace_extension();
    if (!checkpoint || !(checkpoint->prefix.empty() || checkpoint == snapshot.origin->ownCheckpoint) ||
        plan.writes(prefix.string() + ".index"))
        return {};
    return planCheckpoint(plan, *checkpoint, {.prefix = prefix, .beside = metaGraph});
}

Result<> requireIntact(const Origin& origin, const std::shared_ptr<const Checkpoint>& values)
{
    const auto changed = [](const fs::path& path) {
        return fail("{} was changed on disk since it was opened. Open it again.", path.string());
    };
    if (!origin.file.isIntact() || (origin.ir.weights && !origin.ir.weights->isIntact()))
        return changed(origin.path);
    for (const Checkpoint* checkpoint : {origin.ownCheckpoint.get(), values.get()}) {
        if (checkpoint != nullptr && !checkpoint->isIntact())
            return changed(checkpoint->prefix);
    }
    return {};
}

Result<Warnings> planFiles(WritePlan& plan, const Snapshot& snapshot, const fs::path& output,
                           const SaveOptions& options)
{
    const Format format = options.format.value_or(formatFor(snapshot, output));
    if (format.container == Container::Ir && snapshot.dialect == Dialect::OpenVino)
        return planIr(plan, snapshot, output);
    Result<Encoded> encoded = encodeModel(snapshot, format, options.signature);
    if (!encoded)
        return failure(encoded);
    if (format.container == Container::SavedModel && !namesSavedModelFile(placeOf(output)))
        return planSavedModel(plan, snapshot, format, *encoded, output).map([&] { return encoded->warnings; });
    if (format.container == Container::SavedModel && fs::exists(snapshot.origin->modelPath() / "variables"))
        encoded->warnings.emplace_back(
            "Only the graph is written; name a folder to have variables and assets copied too.");
    // As a part of a folder, a link is replaced, and not followed.
    if (format.container == Container::SavedModel && fs::is_symlink(placeOf(output))) {
        plan.makeFolder(placeOf(output).parent_path());
        plan.write(placeOf(output), WritePlan::writerOf(encoded->content));
        return encoded->warnings;
    }
    return (format.container == Container::MetaGraph ? planValuesBeside(plan, snapshot, output) : Result<>()).map([&] {
        plan.write(output, WritePlan::writerOf(encoded->content));
        return encoded->warnings;
    });
}

} // namespace

Format formatFor(const Snapshot& snapshot, const fs::path& output)
{
    const Origin& origin = *snapshot.origin;
    const fs::path place = placeOf(output);
    const std::string extension = lowered(place.extension().string());
    if (origin.format.container == Container::SavedModel) {
        if (namesSavedModelFile(place))
            return {Container::SavedModel, extension == ".pbtxt"};
    } else if (extension == lowered(origin.path.extension().string())) {
        return origin.format;
    }
    if (extension == ".xml")
        return {Container::Ir, true};
    return isOneOf(extension, {".pb", ".pbtxt", ".meta"}) ? parseFormat(extension.substr(1)).value_or(origin.format)
                                                          : origin.format;
}

bool holdsVariables(Format format, const fs::path& output)
{
    const fs::path place = placeOf(output);
    if (format.container == Container::SavedModel)
        return !namesSavedModelFile(place) || findCheckpoint(place.parent_path() / "variables/variables");
    return format.container == Container::MetaGraph;
}

void protectSources(WritePlan& plan, const Snapshot& snapshot)
{
    if (!snapshot.sources)
        return;
    for (const std::string& source : *snapshot.sources)
        plan.protect(source);
}

Result<Warnings> planModel(WritePlan& plan, const Snapshot& snapshot, const fs::path& output,
                           const SaveOptions& options)
{
    if (const Result<> named = checkEnding(snapshot, output); !named)
        return failure(named);
    plan.require(
        [origin = snapshot.origin, values = snapshot.variables.checkpoint] { return requireIntact(*origin, values); });
    Result<Warnings> planned;
    try {
        planned = planFiles(plan, snapshot, output, options);
    } catch (const fs::filesystem_error& error) {
        planned = fail("{}", error.code().message());
    }
    if (planned)
        return planned;
    const std::string& reason = planned.error().message;
    return fail("Cannot write {}: {}{}", output.string(), reason, reason.ends_with('.') ? "" : ".");
}

Result<Warnings> saveModel(const Snapshot& snapshot, const fs::path& output, const SaveOptions& options)
{
    WritePlan plan;
    protectSources(plan, snapshot);
    return planModel(plan, snapshot, output, options).and_then([&](const Warnings& warnings) {
        return plan.commit().map([&] { return warnings; });
    });
}

Result<> saveBeside(const Snapshot& source, const fs::path& path, std::string_view content)
{
    WritePlan plan;
    protectSources(plan, source);
    plan.write(path, WritePlan::writerOf(Rope(Bytes(nullptr, content))));
    return plan.commit();
}

fs::path planBackup(WritePlan& plan, const Snapshot& snapshot)
{
    const fs::path model = placeOf(snapshot.origin->modelPath());
    std::vector<fs::path> parts = allWithin(model);
    parts.insert(parts.begin(), model);
    if (!fs::is_directory(model))
        parts = filesOfModel(model, snapshot.dialect);
    const std::string stem = model.stem().string();
    const auto copyOf = [&](const fs::path& part, int number) {
        const std::string rest = part.lexically_relative(model.parent_path()).string().substr(stem.size());
        return model.parent_path() / fmt::format("{}.backup{}{}", stem, number, rest);
    };
    int number = 1;
    while (std::ranges::any_of(parts, [&](const fs::path& part) { return fs::exists(copyOf(part, number)); }))
        ++number;
    for (const fs::path& part : parts) {
        if (fs::is_directory(part))
            plan.makeFolder(copyOf(part, number));
        else
            plan.write(copyOf(part, number), WritePlan::copierOf(part));
    }
    return copyOf(model, number);
}

} // namespace gm
