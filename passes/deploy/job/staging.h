#pragma once

#include "deploy/job/output_files.h"
#include "deploy/verify/verify.h"

namespace gm {

/// A model that has been written where nobody sees it yet. It lasts as long as its plan.
struct StagedModel {
    Result<Verification> verify(const Analysis* original, VerifyOptions options) const;

    /// Of the file, read back.
    Diagnosis written;
    /// What the format cannot hold, a sentence each.
    std::vector<std::string> warnings;
    std::filesystem::path backup;
    /// Those that the model had before, since a GraphDef loses the signature that named them.
    std::vector<std::string> outputs;
    /// The checkpoint beside the source, which a MetaGraph still runs with.
    std::filesystem::path valuesBesideSource;
};

/// Stages the model and the checkpoint of `files`, opens them again and checks them.
Result<StagedModel> stageModel(WritePlan& plan, const Diagnosis& edited, const OutputFiles& files);

} // namespace gm
