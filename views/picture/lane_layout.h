#pragma once

// Lays out a network so that each of its paths runs straight, and folds a long one into columns. Graphviz does
// neither, and takes seconds over a thousand boxes.

#include <vector>

namespace gm {

struct Spot {
    double x = 0;
    double y = 0;
};

struct Extent {
    double width = 0;
    double height = 0;
};

struct LaneRequest {
    /// Between two different boxes.
    struct Link {
        int from = 0;
        int to = 0;
        /// How much room it needs above its target, beyond the usual.
        double room = 0;
    };

    std::vector<Extent> boxes;
    std::vector<Link> links;
};

struct LaneLayout {
    Extent size;
    /// The top left of each box.
    std::vector<Spot> corners;
    /// By link: a start, and then three points per cubic curve.
    std::vector<std::vector<Spot>> routes;
};

/// By box: its row. A box lies below all that feed it, unless they form a cycle.
std::vector<int> rowsOf(const LaneRequest& request);
LaneLayout layOutInLanes(const LaneRequest& request);

} // namespace gm
