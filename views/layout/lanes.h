#pragma once

#include "layout/layout.h"

namespace gm {

/// Where boxes and links lie across the flow. The longest path is at 0, and every other path has a straight lane.
struct Lanes {
    /// `request` has no link that leads upwards.
    Lanes(const LayoutRequest& request, const std::vector<int>& rows);

    /// The middle of each box, and of each link while it passes other rows.
    std::vector<double> ofBox;
    std::vector<double> ofLink;
    /// By row: how far it reaches to each side.
    std::vector<double> left;
    std::vector<double> right;
};

} // namespace gm
