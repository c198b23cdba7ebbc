#pragma once

#include "cli/commands.h"
#include "deploy/isolate/locate.h"
#include "deploy/job/job_result.h"
#include "diff/differences.h"
#include "explain/explain.h"

namespace gm {

void printCheckJson(const Console& console, const Diagnosis& diagnosis);
void printTargetChecksJson(const Console& console, const std::vector<Diagnosis>& diagnoses);
/// `output` is empty if nothing was written.
void printRepairJson(const Console& console, const JobResult& job, const std::string& output);
void printInspectJson(const Console& console, const Analysis& analysis, bool listsTensors);
void printPassesJson(const Console& console, const std::vector<Pass>& passes);
void printDiffJson(const Console& console, const std::vector<Difference>& differences);
void printVerifyJson(const Console& console, const Snapshot& snapshot, const Verification& verification,
                     const Location* location);
void printExplainJson(const Console& console, const Analysis& analysis, const Explanation& explanation);

} // namespace gm
