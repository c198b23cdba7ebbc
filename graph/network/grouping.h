#pragma once

#include "network/network.h"

namespace gm {

/// Sorts the members of every box so that each comes after those that feed it.
void sortMembers(Network& network);

/// Where a box has too many members to draw, puts runs of them into groups. Runs in the order of execution cannot
/// form a cycle.
void groupCrowdedBoxes(Network& network);

/// "24 Conv2D, 12 Add"
std::string summarizeLayers(const Network& network, std::span<const BoxId> leaves, std::size_t most);

} // namespace gm
