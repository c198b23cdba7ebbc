#pragma once

#include "checks/check.h"
#include "checks/finding.h"

namespace gm {

class Analysis;
struct Target;

/// The checks in C++ that the target uses, in their order. `earlier` are the findings of the analysis that this one
/// updates.
Findings runChecks(const Analysis& analysis, const CheckOptions& options = {}, const Findings* earlier = nullptr);

/// Whether the checks of single nodes report, for `stricter`, each node that they would report for `other`.
bool isStricterOnNodes(const Target& stricter, const Target& other);
/// As runChecks, given what was found in the same model for such a stricter target.
Findings runChecksAfter(const Analysis& analysis, const Findings& ofStricterTarget);

/// The check under which a mistake in a target's own files is reported.
constexpr std::string_view kTargetRules = "target-rules";

std::vector<std::string_view> checkNames();

} // namespace gm
