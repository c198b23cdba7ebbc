#include "layout/layout.h"

#include "base/containers.h"
#include "layout/lanes.h"
#include "network/flow.h"

#include <cmath>
#include <numeric>

namespace gm {
namespace {

constexpr double kGapBetweenRows = 32;
constexpr double kGapBetweenColumns = 40;
/// Between links that go on in the next column.
constexpr double kGapInGutter = 6;
/// Room for a shape beside a link.
constexpr double kLeastReach = 100;
/// The canvas of a common window. The picture does not go by the real one, so that it is the same everywhere.
constexpr Size kPage{1000, 640};
/// A picture that fits at this zoom is not folded further.
constexpr double kGoodZoom = 0.8;
/// In links, and boxes that they come from.
constexpr int kWidestFold = 20;

struct Column {
    int firstRow = 0;
    int lastRow = 0;
    double left = kLeastReach;
    double right = 0;
    double height = 0;
    /// Where its main path runs.
    double axis = 0;
};

class Route {
public:
    explicit Route(Point start) : m_points{start} {}

    void lineTo(Point end)
    {
        const Point start = m_points.back();
        if (start.x != end.x || start.y != end.y)
            m_points.insert(m_points.end(), {start, {(start.x + end.x) / 2, (start.y + end.y) / 2}, end});
    }

    /// Leaves and arrives downwards.
    void swerveTo(Point end)
    {
        const Point start = m_points.back();
        const double middle = (start.y + end.y) / 2;
        m_points.insert(m_points.end(), {{start.x, middle}, {end.x, middle}, end});
    }

    /// Along the corners, which are rounded.
    void turnThrough(std::span<const Point> corners, Point end)
    {
        constexpr double kRadius = 9;
        const auto towards = [&](Point from, Point to) {
            const double share = std::min(kRadius / std::max(std::hypot(to.x - from.x, to.y - from.y), 1.0), 0.5);
            return Point{from.x + ((to.x - from.x) * share), from.y + ((to.y - from.y) * share)};
        };
        for (std::size_t nth = 0; nth < corners.size(); ++nth) {
            const Point corner = corners[nth];
            lineTo(towards(corner, m_points.back()));
            m_points.insert(m_points.end(),
                            {corner, corner, towards(corner, nth + 1 < corners.size() ? corners[nth + 1] : end)});
        }
        lineTo(end);
    }

    Point end() const { return m_points.back(); }
    std::vector<Point> take() { return std::move(m_points); }

private:
    std::vector<Point> m_points;
};

class Arranger {
public:
    Arranger(const LayoutRequest& request, const std::vector<int>& rows)
        : m_request(request), m_rows(rows), m_lanes(request, rows), m_heights(m_lanes.left.size()),
          m_gaps(m_heights.size(), kGapBetweenRows), m_crossings(m_heights.size()), m_sources(m_heights.size()),
          m_tops(m_heights.size()), m_columnOfRow(m_heights.size())
    {
        for (std::size_t box = 0; box < rows.size(); ++box)
            m_heights[rows[box]] = std::max(m_heights[rows[box]], request.boxes[box].height);
        std::vector<int> lastConsumers = rows;
        for (const LayoutRequest::Link& link : request.links) {
            lastConsumers[link.from] = std::max(lastConsumers[link.from], rows[link.to]);
            ++m_crossings[rows[link.from]];
            --m_crossings[rows[link.to]];
            // A wide swerve needs height, or it runs along the boxes.
            const double swerve = std::abs(m_lanes.ofBox[link.from] - m_lanes.ofBox[link.to]);
            double& gap = m_gaps[rows[link.to] - 1];
            const double room = link.isFaulty ? link.label.height : 0;
            gap = std::max(gap, kGapBetweenRows + std::max(room, std::min(swerve / 16, kGapBetweenRows)));
        }
        for (std::size_t box = 0; box < rows.size(); ++box) {
            ++m_sources[rows[box]];
            --m_sources[lastConsumers[box]];
        }
        for (std::vector<int>* counts : {&m_crossings, &m_sources})
            std::partial_sum(counts->begin(), counts->end(), counts->begin());
    }

    Layout arrange()
    {
        chooseColumns();
        Layout layout{.size = placeRows()};
        for (std::size_t box = 0; box < m_rows.size(); ++box)
            layout.corners.push_back(
                {xOf(m_lanes.ofBox[box], m_rows[box]) - (m_request.boxes[box].width / 2), m_tops[m_rows[box]]});
        for (int link = 0; link < std::ssize(m_request.links); ++link) {
            for (int column = m_columnOfRow[m_rows[m_request.links[link].from]];
                 column < m_columnOfRow[m_rows[m_request.links[link].to]]; ++column)
                m_gutters[column].emplace_back(-laneAt(link, m_columns[column].lastRow), link);
        }
        for (auto& gutter : m_gutters)
            std::ranges::sort(gutter);
        for (int link = 0; link < std::ssize(m_request.links); ++link)
            layout.routes.push_back({route(link)});
        return layout;
    }

private:
    int rowCount() const { return static_cast<int>(m_heights.size()); }
    double xOf(double lane, int row) const { return m_columns[m_columnOfRow[row]].axis + lane; }
    double gutterAfter(const Column& column) const
    {
        return kGapBetweenColumns + (kGapInGutter * m_crossings[column.lastRow]);
    }

    /// Near the height, where the fewest links cross. Further off, if that lets it end at a single tensor.
    int lastRowOfColumn(int first, double height) const
    {
        int last = rowCount() - 1;
        std::tuple<bool, bool, int, double> lowest{true, true, 0, 0};
        bool hasEnd = false;
        double reached = 0;
        for (int row = first; row < rowCount(); reached += m_gaps[row++]) {
            reached += m_heights[row];
            const bool isLast = row + 1 == rowCount();
            const bool cutsBranch = !isLast && m_sources[row] > 1;
            const bool isFarOff = (reached < height * 0.65 && !isLast) || reached > height * 1.15;
            const int links = isLast ? 0 : m_sources[row] + m_crossings[row];
            if (hasEnd && reached > height * 1.5)
                break;
            const std::tuple cost(cutsBranch, isFarOff, links, std::abs(reached - height));
            const bool isLongEnough = isLast || reached >= height * (cutsBranch ? 0.65 : 0.4);
            if (isLongEnough && links <= kWidestFold && (!hasEnd || cost < lowest)) {
                lowest = cost;
                last = row;
                hasEnd = true;
            }
        }
        return last;
    }

    std::vector<Column> columnsOf(double height) const
    {
        std::vector<Column> columns;
        for (int first = 0; first < rowCount(); first = columns.back().lastRow + 1) {
            Column column{first, lastRowOfColumn(first, height)};
            // An output does not get a column to itself.
            if (column.lastRow + 3 >= rowCount())
                column.lastRow = rowCount() - 1;
            for (int row = first; row <= column.lastRow; ++row) {
                column.left = std::max(column.left, m_lanes.left[row]);
                column.right = std::max(column.right, m_lanes.right[row]);
                column.height += m_heights[row] + (row < column.lastRow ? m_gaps[row] : 0);
            }
            columns.push_back(column);
        }
        return columns;
    }

    /// The zoom at which they fit the page, less for each awkward fold.
    double meritOf(const std::vector<Column>& columns) const
    {
        Size size;
        // A fold through a block is harder to follow than one between blocks.
        double clarity = 1;
        for (const Column& column : columns) {
            clarity -= m_sources[column.lastRow] > 1 ? 0.25 / static_cast<double>(columns.size()) : 0;
            size = {size.width + column.left + column.right + gutterAfter(column),
                    std::max(size.height, column.height)};
        }
        return clarity * std::min({kPage.width / size.width, kPage.height / size.height, kGoodZoom});
    }

    void chooseColumns()
    {
        m_columns = columnsOf(HUGE_VAL);
        double best = meritOf(m_columns);
        // A fold costs the reader something, so it has to pay.
        double demanded = 1.25;
        double height = m_columns.front().height / 2;
        while (height > kPage.height * 0.6 && best < kGoodZoom) {
            std::vector<Column> columns = columnsOf(height * 1.05);
            height *= 0.93;
            if (const double zoom = meritOf(columns); zoom > best * demanded) {
                best = zoom;
                demanded = 1.02;
                m_columns = std::move(columns);
            }
        }
        m_gutters.resize(m_columns.size());
    }

    Size placeRows()
    {
        double margin = 0;
        for (const Column& column : std::span(m_columns).first(m_columns.size() - 1))
            margin = std::max(margin, std::max(m_gaps[column.lastRow], kGapBetweenRows) +
                                          (kGapInGutter * m_crossings[column.lastRow]));
        Size size;
        for (Column& column : m_columns) {
            column.axis = size.width + column.left;
            double top = margin;
            for (int row = column.firstRow; row <= column.lastRow; ++row) {
                m_columnOfRow[row] = static_cast<int>(&column - m_columns.data());
                m_tops[row] = top;
                top += m_heights[row] + m_gaps[row];
            }
            size = {column.axis + column.right + (&column == &m_columns.back() ? 0 : gutterAfter(column)),
                    std::max(size.height, column.height + (2 * margin))};
        }
        return size;
    }

    /// At its own boxes, a link leaves and arrives on the side that it goes to.
    double laneAt(int number, int row) const
    {
        const LayoutRequest::Link& link = m_request.links[number];
        const bool isStart = row == m_rows[link.from];
        if (!isStart && row != m_rows[link.to])
            return m_lanes.ofLink[number];
        const int box = isStart ? link.from : link.to;
        const bool isShort = m_rows[link.to] == m_rows[link.from] + 1;
        const double other = isShort ? m_lanes.ofBox[isStart ? link.to : link.from] : m_lanes.ofLink[number];
        const double most = m_request.boxes[box].width / 3;
        return m_lanes.ofBox[box] + (most * std::tanh((other - m_lanes.ofBox[box]) / (4 * most + 1)));
    }

    void goRoundToNextColumn(Route& route, int link, int row, Point end) const
    {
        const Column& column = m_columns[m_columnOfRow[row]];
        const auto& gutter = m_gutters[m_columnOfRow[row]];
        const double nth = indexOf(gutter, link, &std::pair<double, int>::second);
        const double below = m_tops[row] + m_heights[row] + (kGapBetweenRows * 0.8) + (kGapInGutter * nth);
        const double across = column.axis + column.right + (kGapBetweenColumns / 2) + (kGapInGutter * nth);
        const double above =
            end.y - (m_gaps[row] * 0.8) - (kGapInGutter * (static_cast<double>(gutter.size()) - 1 - nth));
        route.turnThrough({{{route.end().x, below}, {across, below}, {across, above}, {end.x, above}}}, end);
    }

    std::vector<Point> route(int number) const
    {
        const LayoutRequest::Link& link = m_request.links[number];
        const int first = m_rows[link.from];
        Route route({xOf(laneAt(number, first), first), m_tops[first] + m_request.boxes[link.from].height});
        for (int row = first; row < m_rows[link.to]; ++row) {
            const Point next{xOf(laneAt(number, row + 1), row + 1), m_tops[row + 1]};
            if (m_columnOfRow[row] != m_columnOfRow[row + 1]) {
                goRoundToNextColumn(route, number, row, next);
            } else if (next.x != route.end().x) {
                route.lineTo({route.end().x, m_tops[row] + m_heights[row]});
                route.swerveTo(next);
            } else if (row + 1 == m_rows[link.to]) {
                route.lineTo(next);
            }
        }
        return route.take();
    }

    const LayoutRequest& m_request;
    const std::vector<int>& m_rows;
    Lanes m_lanes;
    // By row. A gap, and the links that cross it, lie below their row.
    std::vector<double> m_heights;
    std::vector<double> m_gaps;
    std::vector<int> m_crossings;
    /// The boxes that those links come from.
    std::vector<int> m_sources;
    std::vector<double> m_tops;
    std::vector<int> m_columnOfRow;
    std::vector<Column> m_columns;
    /// By column: the links that go on in the next, from the right to the left.
    std::vector<std::vector<std::pair<double, int>>> m_gutters;
};

} // namespace

std::vector<int> rowsOf(const LayoutRequest& request)
{
    const auto count = static_cast<int>(request.boxes.size());
    std::vector<std::pair<int, int>> links;
    for (const LayoutRequest::Link& link : request.links)
        links.push_back(link.isBack ? std::pair(link.to, link.from) : std::pair(link.from, link.to));
    const std::vector<int> order = producersFirst(count, links);
    std::vector<int> positions(count);
    for (int position = 0; position < count; ++position)
        positions[order[position]] = position;
    for (auto& [from, to] : links) {
        if (positions[from] > positions[to])
            std::swap(from, to);
    }
    std::ranges::sort(links, {}, [&](const std::pair<int, int>& link) { return positions[link.first]; });
    std::vector<int> rows(count);
    for (const auto& [from, to] : links)
        rows[to] = std::max(rows[to], rows[from] + 1);
    // What nothing feeds lies just above its first consumer, and so does what would lie far from it.
    constexpr int kFar = 8;
    std::vector<int> firstConsumers(count, INT32_MAX);
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
        const auto [from, to] = *link;
        firstConsumers[from] = std::min(firstConsumers[from], rows[to]);
        const bool isLastOfBox = link + 1 == links.rend() || (link + 1)->first != from;
        if (isLastOfBox && (rows[from] == 0 || firstConsumers[from] - rows[from] > kFar))
            rows[from] = firstConsumers[from] - 1;
    }
    return rows;
}

Layout layOutInLanes(const LayoutRequest& request)
{
    if (request.boxes.empty())
        return {};
    const std::vector<int> rows = rowsOf(request);
    LayoutRequest downwards = request;
    for (LayoutRequest::Link& link : downwards.links) {
        if (rows[link.from] > rows[link.to])
            std::swap(link.from, link.to);
    }
    Layout layout = Arranger(downwards, rows).arrange();
    for (std::size_t link = 0; link < request.links.size(); ++link) {
        if (downwards.links[link].from != request.links[link].from)
            std::ranges::reverse(layout.routes[link].points);
    }
    return layout;
}

} // namespace gm
