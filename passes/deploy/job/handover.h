#pragma once

#include "deploy/verify/verify.h"
#include "pipeline/pipeline.h"

namespace gm {

/// What a deployment team is told about a repaired model.
struct Handover {
    Diagnosis original;
    /// Of the written file, read back.
    Diagnosis result;
    std::vector<PerformedStep> steps;
    std::optional<Verification> verification;
    /// Empty if nothing was written.
    std::filesystem::path output;
    /// Where its bytes lie while the report is made.
    std::filesystem::path stagedOutput;
    /// What its format cannot hold.
    std::vector<std::string> warnings;
    /// The words of the command that repeats it.
    std::vector<std::string> command;
    /// What the target's converter has made of the output, written beside it.
    std::vector<std::filesystem::path> converted;
    /// Where that is an IR for another target: its own repair.
    std::shared_ptr<const Handover> next;
};

/// The output, or the original if nothing was written.
std::filesystem::path fileOf(const Handover& handover);
/// What the runtime has said of the file, and then what the checks say.
std::string verdictOn(const Handover& handover);
/// What consumes the files that are handed over; empty if the target does not say.
std::string codeToLoad(const Handover& handover);

} // namespace gm
