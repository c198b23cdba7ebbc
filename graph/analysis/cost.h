#pragma once

#include "analysis/analysis.h"

namespace gm {

class OpContext;

/// The size of a part of a model, and the work of one run. An open batch counts as one.
struct Cost {
    double parameters = 0;
    double bytes = 0;
    /// Of convolutions, matrix products and recurrent cells.
    double multiplyAdds = 0;
    /// One for each element that an elementwise op gives, where their number is known.
    double elementwiseOps = 0;
    /// An open size or trip count has kept some multiply-adds from being counted.
    bool isPartial = false;

    Cost& operator+=(const Cost& other);
};

/// What the node holds. Shapes, axes and scalar constants are no parameters.
Cost sizeOf(const GraphAnalysis& graph, NodeId node);
Cost workOf(const GraphAnalysis& graph, NodeId node);
Cost workOf(const OpRow& row, const OpContext& context);

/// "304", "30.2 k", "1.25 G"
std::string abbreviated(double count);

} // namespace gm
