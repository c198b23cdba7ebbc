#include "layout/layout.h"

#include <algorithm>

namespace gm {
namespace {

constexpr double kGapInRow = 24;
constexpr double kGapBetweenRows = 56;

std::vector<std::vector<int>> rowsOf(const LayoutRequest& request)
{
    const auto count = static_cast<int>(request.boxes.size());
    std::vector<std::vector<int>> consumers(count);
    std::vector<int> pending(count);
    for (const LayoutRequest::Link& link : request.links) {
        if (!link.isBack) {
            consumers[link.from].push_back(link.to);
            ++pending[link.to];
        }
    }
    std::vector<int> row(count);
    std::vector<int> ready;
    std::vector<std::vector<int>> rows;
    for (int box = 0; box < count; ++box) {
        if (pending[box] == 0)
            ready.push_back(box);
    }
    for (int next = 0, stuck = 0; next < count; ++next) {
        // Scopes can feed each other in a circle; any of them may then go first.
        while (next == std::ssize(ready) && pending[stuck] <= 0)
            ++stuck;
        if (next == std::ssize(ready)) {
            pending[stuck] = 0;
            ready.push_back(stuck);
        }
        const int box = ready[next];
        rows.resize(std::max<std::size_t>(rows.size(), row[box] + 1));
        rows[row[box]].push_back(box);
        for (const int consumer : consumers[box]) {
            if (pending[consumer] > 0)
                row[consumer] = std::max(row[consumer], row[box] + 1);
            if (--pending[consumer] == 0)
                ready.push_back(consumer);
        }
    }
    return rows;
}

} // namespace

Layout layOutInLayers(const LayoutRequest& request)
{
    Layout layout{.size = {0, 0}, .centers = std::vector<QPointF>(request.boxes.size()), .isFallback = true};
    double top = 0;
    for (const std::vector<int>& row : rowsOf(request)) {
        double left = 0;
        double height = 0;
        for (const int box : row) {
            const QSizeF size = request.boxes[box];
            layout.centers[box] = {left + (size.width() / 2), top + (size.height() / 2)};
            left += size.width() + kGapInRow;
            height = std::max(height, size.height());
        }
        layout.size = {std::max(layout.size.width(), left - kGapInRow), top + height};
        top += height + kGapBetweenRows;
    }
    for (const LayoutRequest::Link& link : request.links) {
        const QPointF start = layout.centers[link.from] + QPointF(0, request.boxes[link.from].height() / 2.0);
        const QPointF end = layout.centers[link.to] - QPointF(0, request.boxes[link.to].height() / 2.0);
        const QPointF bend(0, kGapBetweenRows / 2);
        layout.routes.push_back({{start, start + bend, end - bend, end}, (start + end) / 2});
    }
    return layout;
}

} // namespace gm
