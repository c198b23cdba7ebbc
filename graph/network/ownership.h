#pragma once

#include "network/dataflow.h"
#include "network/network.h"

namespace gm {

/// The boxes that have been made of a dataflow.
struct Placement {
    /// By instance; kNoBox for one that is not drawn.
    std::vector<BoxId> boxOfInstance;
    /// By region: its box, or that of the nearest region around it that has one.
    std::vector<BoxId> boxOfRegion;
    /// The box of each output, and the instance that it takes.
    std::vector<std::pair<BoxId, InstanceId>> outputs;
};

/// Gives every node of the model to one box: a weight to its layer, plumbing to its loop, and the rest to a side entry.
void assignNodes(Network& network, const Dataflow& flow, Placement placement);

} // namespace gm
