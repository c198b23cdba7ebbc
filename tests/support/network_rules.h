#pragma once

#include "picture/picture.h"

namespace gm {

/// One line for each two boxes of one depth that overlap.
std::vector<std::string> overlapsIn(const Picture& picture);

/// What must hold of every network: each node in one box, no cycle that the graph lacks (among the scopes of Ops
/// neither), inputs and outputs at the top, no boxes that overlap, and every fault counted. One line per breach.
std::vector<std::string> brokenRulesOf(const Network& network, const Diagnosis& diagnosis);

/// Each layer by its title, its details and what is stacked on it, sorted.
std::vector<std::string> layersOf(const Network& network);

} // namespace gm
