#pragma once

#include "checks/finding.h"

#include <map>

namespace gm {

/// As groupByCause, but causes that differ only by an op or a node are one group, whose `cause` names the first few.
/// They have the same repairs, or else remarks that begin alike. Those go by cause.
std::vector<FindingGroup> groupByKindOfCause(const Snapshot& snapshot, const Findings& findings,
                                             const std::map<std::string, std::string>& remarks = {});
/// The first member that offers a repair, or else the first.
const Finding& leadOf(const FindingGroup& group, const Findings& findings);

} // namespace gm
