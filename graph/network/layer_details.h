#pragma once

#include "analysis/analysis.h"

namespace gm {

/// What defines the node as a layer: "3×3, stride 2, SAME". Empty where its op says it all.
std::string detailsOf(const GraphAnalysis& graph, NodeId node);
/// Whether those details already tell the node's constant operands.
bool detailsCoverOperands(const GraphAnalysis& graph, NodeId node);

/// The shape, after the dtype unless that is float32. Empty if nothing is known.
std::string shortTypeOf(const TensorFacts& facts);
/// A few elements if they are known, else the shape.
std::string shortValueOf(const TensorFacts& facts);

} // namespace gm
