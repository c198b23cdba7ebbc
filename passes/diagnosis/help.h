#pragma once

#include "checks/finding.h"

namespace gm {

struct Target;

/// Markdown: what the check means, the right repair, and the popular wrong one. `target` may have a page of its own.
std::string helpOn(std::string_view check, const Target* target = nullptr);
/// Without the paragraphs that are about other kinds of finding. Those start with a line <!-- for KIND ... -->, in
/// which `other` stands for a finding of none of the kinds that the page names. The page of a rule's group follows.
std::string helpOn(const Finding& finding, const Target* target);

} // namespace gm
