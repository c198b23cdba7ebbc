#pragma once

// The second half of a job, after planSteps: write the artifacts, verify them, and commit all or none. `repair`, Save
// as and Prepare for deployment all end here.

#include "deploy/job/job_result.h"
#include "deploy/job/output_files.h"

namespace gm {

struct JobRequest {
    /// Whether the result is run in the user's runtime.
    enum class Run : std::uint8_t {
        /// Only where the files take a converter.
        IfConverting,
        IfPossible,
        /// Nothing is written without a run. A partial verification will do, as for a broken original.
        Always
    };

    /// Whether the job starts any runtime, and so needs `verifying` and the model's original.
    bool runs(const Analysis& edited) const;

    OutputFiles files;
    /// The model is checked for it, or for the converter that leads to it. By default the model's own.
    TargetPtr target;
    Artifact model;
    /// Of `model`, which then gives only the original and the steps for the recipe. The main part gets its file.
    std::shared_ptr<const Split> split;
    /// A step that was asked for has declined.
    bool hasDeclined = false;
    Run run = Run::IfConverting;
    VerifyOptions verifying;
    /// Writes in spite of a blocker.
    bool isForced = false;
    bool isDryRun = false;
    std::vector<std::string> command;
    /// Words and draws the report, which is the views' work.
    std::function<std::string(const JobResult&)> renderReport;
    std::function<void(const char*)> showActivity = [](const char*) {};
};

/// All that it says is said of the files, read back.
Result<JobResult> runJob(JobRequest request);

/// Writes a model as it is and gives no verdict, for `convert` and the parts of `reduce`. Returns what the format
/// cannot hold.
Result<std::vector<std::string>> writeModel(const Analysis& model, const std::filesystem::path& output,
                                            std::optional<Format> format);

} // namespace gm
