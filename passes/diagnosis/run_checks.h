#pragma once

#include "checks/check_options.h"
#include "checks/finding.h"

namespace gm {

class Analysis;
struct Target;

/// The checks in C++ that the target uses, in their order. `earlier` are the findings of the analysis that this one
/// updates.
Findings runChecks(const Analysis& analysis, const CheckOptions& options = {}, const Findings* earlier = nullptr);

/// The check under which a mistake in a target's own files is reported.
constexpr std::string_view kTargetRules = "target-rules";

std::vector<std::string_view> checkNames();
/// Markdown: what the check means, the right repair, and the popular wrong one. `target` may have a page of its own.
std::string helpOn(std::string_view check, const Target* target = nullptr);
/// Without the paragraphs that are about other kinds of finding. Those start with a line <!-- for KIND ... -->, in
/// which `other` stands for a finding of none of the kinds that the page names.
std::string helpOn(const Finding& finding, const Target* target);

} // namespace gm
