#pragma once

// The folder that `deploy` and Prepare for deployment write. It replaces only an earlier package that is unchanged.

#include "deploy/job/job_result.h"
#include "deploy/job/output_files.h"

namespace gm {

inline constexpr std::string_view kReportOfPackage = "report.html";
inline constexpr std::string_view kRecipeOfPackage = "recipe.json";

/// With the model in that folder, in the form that its consumer loads.
OutputFiles asPackage(const Analysis& model, const std::filesystem::path& folder, OutputFiles files = {});

// These do nothing for a job that writes no package.

/// For checkOutputs: adds the folder and its fixed files to a plan that is only checked.
Result<> reservePackage(WritePlan& plan, const OutputFiles& files);
/// Why the result makes no package that can check itself; empty if it does.
std::string lackOfSample(const JobResult& job);
/// Adds all but the model to a plan that has the folder and the model, and lists it in `job`.
Result<> completePackage(WritePlan& plan, JobResult& job, const std::function<std::string(const JobResult&)>& report);

} // namespace gm
