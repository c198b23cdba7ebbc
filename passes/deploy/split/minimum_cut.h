#pragma once

#include <cstdint>
#include <vector>

namespace gm {

/// Divides vertices between a source and a sink, so that the arcs from the first side to the second cost least.
struct CutProblem {
    static constexpr int kSource = 0;
    static constexpr int kSink = 1;
    static constexpr std::int64_t kForbidden = std::int64_t{1} << 60;

    struct Arc {
        int from;
        int to;
        std::int64_t cost;
    };

    /// Returns the first of them.
    int addVertices(int count) { return (vertexCount += count) - count; }

    int vertexCount = 2;
    std::vector<Arc> arcs;
};

struct MinimumCut {
    std::int64_t cost = 0;
    /// By vertex. One that may lie on either side is on the sink's.
    std::vector<bool> isWithSink;
};

/// There has to be a cut without a forbidden arc.
MinimumCut minimumCutOf(const CutProblem& problem);

} // namespace gm
