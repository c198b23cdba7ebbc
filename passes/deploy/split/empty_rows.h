#pragma once

// Consumers fail on a tensor without rows, as when a first stage proposes no box. So the host pads what it has
// selected to one row, and takes that row out of the results again.

#include "deploy/isolate/cutting.h"
#include "deploy/split/partition.h"

namespace gm {

/// An axis of a tensor that crosses into the target, whose size is 0 where nothing is selected.
struct EmptyAxis {
    Port tensor;
    int axis = 0;
    /// That of the target which takes it.
    Stage stage = 0;
    /// The results of that stage that depend on it, each with whether its axes are then empty.
    std::map<Port, std::vector<bool>> results;
};

struct EmptyRows {
    std::vector<EmptyAxis> axes;
    /// A padded row might show in what these nodes of the target compute. If there are any, `axes` is incomplete.
    std::set<NodeId> forHost;
};

/// Padding is sound where inference shows that every result of an empty input is empty too.
EmptyRows findEmptyRows(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::vector<Stage>& stages);

/// The same computation, with the host's nodes that pad and slice. They are added to `stages`, and to a new last stage
/// of `order` where the target had the last.
Snapshot withPaddedRows(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::vector<EmptyAxis>& axes,
                        std::vector<Stage>& stages, std::vector<Stage>& order);

} // namespace gm
