#pragma once

#include "cli/commands.h"
#include "deploy/job/job_result.h"

namespace gm {

/// Grouped by cause, each with its repairs.
void printFindings(const Console& console, const Library& library, const Snapshot& snapshot, const Findings& findings);
/// "230 nodes, 3 errors: fails in TensorFlow 2.18"
void printVerdict(const Console& console, const Diagnosis& diagnosis);
/// With the cause of a refusal.
void printVerification(const Console& console, const Library& library, const Snapshot& snapshot,
                       const Verification& verification);
/// Its steps, what is left, and how it ran.
void printArtifact(const Console& console, const Artifact& artifact);

} // namespace gm
