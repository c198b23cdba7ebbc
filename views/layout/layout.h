#pragma once

#include <QRectF>

#include <vector>

namespace gm {

/// Anonymous boxes, so that no text from a model reaches the layout program.
struct LayoutRequest {
    struct Link {
        int from = 0;
        int to = 0;
        QSize label{0, 0};
        /// It closes a loop, and should run upwards.
        bool isBack = false;
        /// How much it matters that it is short and straight.
        int weight = 1;
    };

    std::vector<QSize> boxes;
    std::vector<Link> links;
};

struct Layout {
    struct Route {
        /// A start, and then three points per cubic curve.
        std::vector<QPointF> points;
        QPointF labelCenter;
    };

    QSizeF size;
    std::vector<QPointF> centers;
    std::vector<Route> routes;
    bool isFallback = false;
};

/// Rows by distance from the inputs. Plain, but quick at any size.
Layout layOutInLayers(const LayoutRequest& request);

} // namespace gm
