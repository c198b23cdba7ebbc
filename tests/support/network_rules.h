#pragma once

#include "checks/finding.h"
#include "network/network.h"

namespace gm {

/// What must hold of every network: each node in one box, no cycle that the graph lacks (among the scopes of Ops
/// neither), inputs and outputs at the top, no boxes that overlap, and every fault counted. One line per breach.
std::vector<std::string> brokenRulesOf(const Network& network, const Findings& findings);

/// Each layer by its title, its details and what is stacked on it, sorted.
std::vector<std::string> layersOf(const Network& network);

} // namespace gm
