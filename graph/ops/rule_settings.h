#pragma once

#include "model/shape.h"

namespace gm {

/// Thrown by a shape rule, and caught where the rule was called.
struct ShapeConflict {
    /// The rest of a sentence that starts with the node.
    std::string reason;
    /// The input to blame, or -1 where inputs disagree with each other.
    int slot = -1;
};

struct RuleSettings {
    /// Follow what TensorFlow's importer does not: values carried by loops, and what is written to arrays.
    bool isDeep = false;
    /// Follow long lists of indices too, and not only sizes and scalars.
    bool tracksLargeValues = false;
    bool fillsUnusedBatchNormOutputs = false;
    /// The first reader of IR v10 takes the shape of a Const from its port.
    bool constantShapesFromPorts = false;
    /// An input of the IR has a size such as 2..10. Facts hold that as unknown, though it cannot be 1.
    bool hasBoundedSizes = false;
    int producerVersion = 0;
    Dim mostTrackedReals = 1;
};

/// Before this GraphDef version, a Placeholder with no dimensions has an unknown rank.
constexpr int kFirstVersionWithScalarPlaceholders = 22;

} // namespace gm
