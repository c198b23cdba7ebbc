#pragma once

#include "analysis/analysis.h"

namespace gm {

/// A node whose inputs are all at hand, and whose outputs have known shapes.
struct Evaluation {
    const GraphAnalysis& graph;
    NodeId node = kNoNode;
    /// With all their elements stored.
    std::vector<Tensor> inputs;

    const std::string& op() const { return graph.index.op(node); }
    const Attr& attr(std::string_view name) const { return graph.index.attr(node, name); }
    const TensorFacts& result(int output = 0) const { return graph.facts({node, output}); }
};

/// Steps through a tensor as another one's elements go by in their order.
class Cursor {
public:
    Cursor(Dims sizes, Dims strides, Dim start = 0);
    /// For a tensor that is broadcast to `wanted`.
    static Cursor broadcasting(const Shape& own, const Shape& wanted);

    /// Returns the present position, and goes on.
    Dim next();

private:
    Dims m_sizes;
    Dims m_strides;
    Dims m_indices;
    Dim m_position;
};

Dims stridesFor(const Shape& shape);

/// Ops that only pick or repeat elements, of whatever dtype.
bool isRearrangement(const GraphAnalysis& graph, NodeId node);
Tensor rearranged(const Evaluation& evaluation, int output);

/// Ops that compute floats.
bool isArithmetic(const GraphAnalysis& graph, NodeId node);
Tensor computed(const Evaluation& evaluation);

} // namespace gm
