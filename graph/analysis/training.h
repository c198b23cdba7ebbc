#pragma once

// Finds what is left of training in a graph. It goes by what the nodes do, since names may be scrambled.

#include "analysis/analysis.h"

namespace gm {

/// A dropout, by the noise that it draws.
struct Dropout {
    NodeId noise = kNoNode;
    /// The Floor or the comparison that makes ones and zeros of the noise.
    NodeId mask = kNoNode;
    /// The keep probability or the drop rate, traced back as far as it goes.
    Port control;
    /// The value of `control` that keeps every element.
    double neutralValue = 1;
};

std::vector<Dropout> findDropouts(const GraphAnalysis& graph);
/// Not counting a layer norm, which has nothing to do with training.
bool isTrainingBatchNorm(const GraphAnalysis& graph, NodeId id);
/// Keras writes it as a batch norm in training mode, of one image whose channels are the rows to normalize.
bool isLayerNorm(const GraphAnalysis& graph, NodeId id);

/// The scalar placeholders that switch between training and inference, each with its value for inference.
std::map<NodeId, double> findTrainingFlags(const Analysis& analysis);

} // namespace gm
