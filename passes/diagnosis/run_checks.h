#pragma once

// The steps of a diagnosis.

#include "checks/check.h"
#include "checks/finding.h"

#include <atomic>

namespace gm {

class Analysis;
class Library;
struct Target;

/// The checks in C++ that the target uses, in their order. `earlier` are the findings of the analysis that this one
/// updates.
Findings runChecks(const Analysis& analysis, const CheckOptions& options = {}, const Findings* earlier = nullptr);

/// Whether the checks of single nodes report, for `stricter`, each node that they would report for `other`.
bool isStricterOnNodes(const Target& stricter, const Target& other);
/// As runChecks, given what was found in the same model for such a stricter target.
Findings runChecksAfter(const Analysis& analysis, const Findings& ofStricterTarget);

/// For a verdict, it may leave out all but the first obstacle.
enum class FaultsWanted : std::uint8_t { Whole, FirstObstacle };

/// What the `fault` rules of the target match, each with its fix on offer. It starts no Lua for a target without rules.
Findings findTargetFaults(const std::shared_ptr<const Analysis>& analysis, const Library& library,
                          const std::atomic<bool>* stop = nullptr, FaultsWanted search = FaultsWanted::Whole);

/// The one link from findings to repairs. A finding gets the passes that list its kinds under `repairs`, and for an op
/// that the target lacks, the rewrite that suits the target. The user's come before the built-in ones.
void offerRepairs(const std::shared_ptr<const Analysis>& analysis, const Library& library, Findings& findings);

/// The check under which a mistake in a target's own files is reported.
constexpr std::string_view kTargetRules = "target-rules";

std::vector<std::string_view> checkNames();

} // namespace gm
