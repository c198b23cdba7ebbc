#include "deploy/job/output_files.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/package/package.h"
#include "deploy/verify/conversion.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "formats/save.h"

namespace gm {
namespace {

Format formatThatSuitsTarget(const Analysis& model, bool isConverted)
{
    const Snapshot& snapshot = model.snapshot();
    const Target& target = model.target();
    const Format own = snapshot.origin->format;
    if (snapshot.dialect == Dialect::OpenVino)
        return own;
    const bool isRead = own.container != Container::EventFile && own.container != Container::Checkpoint &&
                        (target.formats.empty() || contains(target.formats, toString(own)));
    const std::vector<const TargetStage*> stages = target.stagesFor(snapshot.dialect);
    if (!isRead || stages.empty() || target.isReferenceFor(snapshot.dialect))
        return isRead ? own : Format();
    // It has all of the signatures then, and the job tells the stage their keys.
    if (isConverted && convertsOnlyIfWanted(*stages.front()))
        return {};
    // Consumers do best with a frozen GraphDef, but a converter takes the signatures from the file that it is given.
    const bool handsOnSignatures = own.container == Container::SavedModel && !stages.front()->writes.empty() &&
                                   !convertsOnlyIfWanted(*stages.front());
    return stages.front()->prefersFrozen || (snapshot.variables.areFrozen && !handsOnSignatures) ? Format() : own;
}

} // namespace

bool namesConvertedFile(const Analysis& model, const OutputFiles& files)
{
    const std::string ending = files.replacesSource ? "" : lowered(files.model.extension().string());
    return contains(convertersOf(model.target(), model.snapshot().dialect), ending, &TargetStage::ending);
}

Format formatOf(const Analysis& model, const OutputFiles& files)
{
    if (files.model.empty())
        return files.format.value_or(model.snapshot().origin->format);
    if (!files.suitsTarget && !namesConvertedFile(model, files))
        return files.format.value_or(formatFor(model.snapshot(), files.model));
    // No converter is given the IR that it is to make.
    return files.format && files.format->container != Container::Ir
               ? *files.format
               : formatThatSuitsTarget(model, namesConvertedFile(model, files));
}

std::string usualEndingOf(Format format)
{
    if (format.container == Container::SavedModel)
        return {};
    if (format.container == Container::GraphDef)
        return format.isText ? ".pbtxt" : ".pb";
    return format.container == Container::Ir ? ".xml" : ".meta";
}

bool losesValues(const Analysis& model, const OutputFiles& files)
{
    return !files.model.empty() && files.checkpoint.empty() && model.snapshot().dialect == Dialect::TensorFlow &&
           !holdsVariables(formatOf(model, files), files.model);
}

bool becomesSavedModel(const Analysis& model, const OutputFiles& files)
{
    return !files.model.empty() && model.snapshot().origin->format.container != Container::SavedModel &&
           formatOf(model, files).container == Container::SavedModel;
}

void protectInputs(WritePlan& plan, const Snapshot& source, const OutputFiles& files)
{
    if (!files.replacesSource)
        protectSources(plan, source);
    for (const std::filesystem::path& input : files.inputs)
        plan.protect(input);
}

Result<> checkOutputName(const Analysis& model, const OutputFiles& files)
{
    if (!namesConvertedFile(model, files))
        return files.model.empty() ? Result<>() : checkEnding(model.snapshot(), files.model);
    if (!files.checkpoint.empty())
        return fail("{} holds its own weights, and takes no checkpoint beside it.", files.model.string());
    return {};
}

Result<> checkOutputs(const Analysis& model, const OutputFiles& files)
{
    WritePlan plan;
    protectInputs(plan, model.snapshot(), files);
    if (Result<> reserved = reservePackage(plan, files); !reserved)
        return reserved;
    const bool isFolder = !files.model.empty() && !namesConvertedFile(model, files) &&
                          formatOf(model, files).container == Container::SavedModel &&
                          !namesSavedModelFile(placeOf(files.model));
    if (isFolder)
        plan.makeFolder(files.model);
    for (const std::filesystem::path& file :
         {isFolder ? placeOf(files.model / kSavedModelGraphs.front()) : files.model, files.recipe, files.report}) {
        if (!file.empty())
            plan.reserve(file);
    }
    return checkOutputName(model, files).and_then([&] { return plan.check(); });
}

} // namespace gm
