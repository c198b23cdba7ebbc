#pragma once

// Where boxes and links go. They are anonymous, so that no text from a model reaches a layout. Y runs downwards.

#include <optional>
#include <vector>

namespace gm {

struct Point {
    double x = 0;
    double y = 0;

    friend Point operator+(Point one, Point other) { return {one.x + other.x, one.y + other.y}; }
};

struct Size {
    double width = 0;
    double height = 0;
};

struct Rect {
    static Rect around(Point center, Size size)
    {
        return {{center.x - (size.width / 2), center.y - (size.height / 2)}, size};
    }

    Point center() const { return corner + Point{size.width / 2, size.height / 2}; }
    Point farCorner() const { return corner + Point{size.width, size.height}; }

    /// The top left.
    Point corner;
    Size size;
};

struct LayoutRequest {
    /// Graphviz also keeps other links from crossing one of more weight.
    static constexpr int kHeaviestPlain = 8;

    /// Between two different boxes.
    struct Link {
        int from = 0;
        int to = 0;
        Size label;
        /// Its label has to stand out, just above its target.
        bool isFaulty = false;
        /// It closes a loop, and should run upwards.
        bool isBack = false;
        /// How much it matters that it is short and straight.
        int weight = 1;
    };

    std::vector<Size> boxes;
    std::vector<Link> links;
};

struct Layout {
    struct Route {
        /// A start, and then three points per cubic curve.
        std::vector<Point> points;
        /// None where the layout leaves room beside the ends of the link instead.
        std::optional<Point> labelCenter;
    };

    Size size;
    /// The top left of each box.
    std::vector<Point> corners;
    std::vector<Route> routes;
    /// Graphviz was asked for it, and failed or took too long.
    bool isFallback = false;
};

/// By box: its row. A box lies below all that feed it, unless they form a cycle.
std::vector<int> rowsOf(const LayoutRequest& request);

/// Each path runs straight, and a long network is folded into columns. Graphviz does neither, and takes seconds over a
/// thousand boxes.
Layout layOutInLanes(const LayoutRequest& request);

} // namespace gm
