#pragma once

#include "checks/finding.h"

namespace gm {

class Analysis;
class Library;

/// The one link from findings to repairs. A finding gets the passes that list its kinds under `repairs`, and for an op
/// that the target lacks, the rewrite that suits the target. The user's come before the built-in ones.
void offerRepairs(const std::shared_ptr<const Analysis>& analysis, const Library& library, Findings& findings);

} // namespace gm
