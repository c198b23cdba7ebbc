#pragma once

#include "analysis/analysis.h"
#include "base/write_plan.h"
#include "formats/format.h"

namespace gm {

/// What one job is to write. Empty paths are left out.
struct OutputFiles {
    /// With the ending of what the target converts to, it names that file, and the converter's input is not kept.
    std::filesystem::path model;
    /// By default the model's own, unless the extension asks for another.
    std::optional<Format> format;
    /// The prefix of a checkpoint with the values that the model has now.
    std::filesystem::path checkpoint;
    std::filesystem::path recipe;
    std::filesystem::path report;
    /// The folder of a package, which has `model`, and a recipe and a report of its own. asPackage sets it.
    std::filesystem::path package;
    /// What has been read for it beside the model's own sources: scripts, a recipe, arrays.
    std::vector<std::filesystem::path> inputs;
    /// `model` is the source, of which a backup is made.
    bool replacesSource = false;
    /// The user has agreed that what a converter makes may replace files beside `model`.
    bool replacesConverted = false;
    /// `model` has no name yet, and gets the format that suits the target best.
    bool suitsTarget = false;
};

bool namesConvertedFile(const Analysis& model, const OutputFiles& files);
/// In which the model is saved, or given to the converter.
Format formatOf(const Analysis& model, const OutputFiles& files);
/// Empty for a folder.
std::string usualEndingOf(Format format);
/// Whether the files have no place for the values of variables.
bool losesValues(const Analysis& model, const OutputFiles& files);
bool becomesSavedModel(const Analysis& model, const OutputFiles& files);

void protectInputs(WritePlan& plan, const Snapshot& source, const OutputFiles& files);
/// Refuses an ending that promises a format which neither GraphMedic nor a stage of the target writes.
Result<> checkOutputName(const Analysis& model, const OutputFiles& files);
/// Also refuses, before any work is done, an output that is an input or cannot be written.
Result<> checkOutputs(const Analysis& model, const OutputFiles& files);

} // namespace gm
