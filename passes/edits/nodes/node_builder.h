#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Adds nodes under one name scope, with the dtype attribute that most ops need.
class NodeBuilder {
public:
    /// The nodes come from the one whose name the scope is, if there is one. Constants wait for `anchor`, if it exists,
    /// which keeps them in its loop or branch.
    NodeBuilder(GraphEditor& graph, std::string scope, Port anchor = {});
    /// Beside a node. The anchor counts only if that lies in a loop or a branch.
    NodeBuilder(Rewriter& rewriter, GraphId graph, NodeId node, Port anchor);

    /// Sets T from the first input, unless it is given or the op has none.
    Port add(const std::string& op, const std::vector<Port>& inputs, Attributes attrs = {});
    Port constant(Tensor value);
    Port scalar(std::int64_t value, DType type = DType::Int32);
    Port vector(const Dims& values);
    Port zeros(DType type, const Dims& shape);
    /// Element 0 of a vector, as a StridedSlice, which is the only form that Model Optimizer takes for a length.
    Port first(Port vector);
    /// Of int32, in steps of one.
    Port range(Port start, Port limit);
    Port enter(Port tensor, const std::string& frame, bool isConstant, const Attr& parallelIterations = {});

private:
    GraphEditor& m_graph;
    std::string m_scope;
    Port m_anchor;
    std::shared_ptr<const Provenance> m_provenance;
};

} // namespace gm
