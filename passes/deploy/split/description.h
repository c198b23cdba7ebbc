#pragma once

// A split in words.

#include "deploy/split/partition.h"

namespace gm {

/// What the nodes of a part do, as its users call it: "parsing", "non-max suppression". Else the ops that the target
/// has refused.
std::vector<std::string> dutiesOf(const Analysis& model, const std::vector<NodeId>& nodes,
                                  const std::set<NodeId>& refused);

struct WorkShare {
    /// From 0 to 1.
    double share = 0;
    /// "99% of the multiply-adds"
    std::string text;
    /// The stage of the target that does most.
    Stage busiest = 0;
};

WorkShare shareOfTarget(const std::shared_ptr<const Analysis>& model, const std::vector<Stage>& stages);

} // namespace gm
