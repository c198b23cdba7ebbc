#pragma once

// The element types that layers take and give.

#include "analysis/analysis.h"
#include "targets/opsets.h"

namespace gm {

/// Null for a layer of an unknown type or opset.
const LayerSignature* signatureOfLayer(const Node& node);

/// DType::Unknown where only the file can tell.
DType layerOutputType(const Node& node, std::span<const TensorFacts* const> inputs, int output);

/// The type that an operand should be converted to: its own if the layer takes that, and unknown if nothing tells.
DType expectedOperandType(const GraphAnalysis& graph, NodeId id, int slot);

} // namespace gm
