#pragma once

#include "deploy/split/chain.h"
#include "pipeline/pipeline.h"

namespace gm {

/// A model that a job repairs, writes and verifies.
struct Artifact {
    /// The name of its file, or what it is if it has none.
    std::string title() const;
    /// What the runtime has said of it, and then what the checks say.
    std::string verdict() const;

    Diagnosis original;
    /// After the steps, and once it has been staged of that file.
    Diagnosis result;
    std::vector<PerformedStep> steps;
    /// Also of the passes that declined.
    std::vector<PassReport> reports;
    std::optional<Verification> verification;
    bool isReadBack = false;
    /// It was written only for a converter or for a run.
    bool isTemporary = false;
    /// Empty unless it is kept.
    std::filesystem::path output;
    /// Where its bytes lie while the report is made.
    std::filesystem::path stagedOutput;
};

struct JobResult {
    bool isWritten() const { return !files.empty(); }

    /// The model, and then any IR that a converter has made of it for the target.
    std::vector<Artifact> artifacts;
    /// Null unless the model was split. The first artifact is then the main part, and its verification is the chain's.
    std::shared_ptr<const Split> split;
    /// One for each part of that.
    std::vector<PartFile> parts;
    /// The files that are kept as a converter has made them. The one that a host loads comes last.
    std::vector<std::pair<std::filesystem::path, Bytes>> converted;
    /// The steps that repeat the job.
    Recipe recipe;
    /// The words of the command that does.
    std::vector<std::string> command;
    /// Why the files are not to be handed over; empty if all is well. They are then written only if that is forced.
    std::string blocker;
    /// The target needs a converter, which has not run.
    bool awaitsConverter = false;
    std::vector<std::string> warnings;
    /// Those that were written.
    std::vector<std::filesystem::path> files;
    std::filesystem::path backup;
    /// The folder that is to have them, if they are a package.
    std::filesystem::path package;
};

/// A sentence on the split, and a line for each part. None for a model that was not split.
std::vector<std::string> describeParts(const JobResult& job);

} // namespace gm
