#pragma once

// What a model is compared with, where that is not the original as it stands in its file.

#include "pipeline/pipeline.h"

namespace gm {

struct Baseline {
    std::shared_ptr<const Analysis> model;
    /// How it differs from the file, a sentence each.
    std::vector<std::string> notes;
};

/// The original with those of the steps that are meant to change what it computes: the user's own edits. With
/// `countsScripts`, so is each script that is no repair or rewrite, and does not call itself exact or conditional.
Baseline withOwnEdits(const Analysis& original, const std::vector<PerformedStep>& steps,
                      const std::shared_ptr<const Library>& library, bool countsScripts = false);
/// Where `model` draws no random numbers, the baseline without the augmentation and dropout that training has left on.
Baseline withoutTrainingNoise(Baseline baseline, const Analysis& model, const std::shared_ptr<const Library>& library);
/// With the automatic repairs for the runtime of that name. Nothing if there are none.
std::optional<Baseline> leastRepairOf(Baseline baseline, const std::string& runtime,
                                      const std::shared_ptr<const Library>& library);

/// Whether the user has chosen one signature, or cut outputs off.
bool choosesOutputs(const std::vector<PerformedStep>& steps);

} // namespace gm
