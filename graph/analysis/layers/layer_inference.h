#pragma once

#include "analysis/analysis.h"
#include "model/layer.h"

namespace gm {

/// Infers an IR model from its Parameters on, through bodies. Where no rule applies, the declared ports stand.
void inferLayers(GraphAnalyses graphs, const OpLookup& ops, const InferenceSetup& setup);

/// Those that the model has, each with its kind.
std::vector<std::pair<layer::Body, GraphId>> bodiesOf(const Node& node, const OpLookup& ops);

/// How many slices an entry of a port map makes of an axis of that size.
Dim stepsOfSlicing(const layer::Record& entry, Dim size);

/// The layer that bears the id; of two, the later.
NodeId layerWithId(const GraphIndex& index, std::optional<std::int64_t> id);

/// The entries of a port map for the outputs, in the order of the layer's outputs.
std::vector<layer::Record> mappedOutputs(const Node& node, const layer::Body& body);

} // namespace gm
