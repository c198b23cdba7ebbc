#pragma once

#include "analysis/analysis.h"

#include <map>

namespace gm {

/// What a run takes in the place of tensors of the graph.
struct Substitutes {
    std::map<Port, Tensor> values;
    /// Each has the value of a tensor before it.
    std::map<Port, Port> aliases;
};

/// Runs a graph without loops in the evaluator. Declines where a tensor that is wanted cannot be computed.
std::vector<Tensor> evaluateTensors(const GraphAnalysis& graph, const std::vector<Port>& wanted,
                                    const Substitutes& given);

} // namespace gm
