#pragma once

#include "checks/finding.h"

namespace gm {

/// As groupByCause, but causes that differ only by an op or a node are one group, whose `cause` names the first few.
std::vector<FindingGroup> groupByKindOfCause(const Snapshot& snapshot, const Findings& findings);

} // namespace gm
