#include "layout/lanes.h"

#include "base/containers.h"

#include <numeric>
#include <utility>

namespace gm {
namespace {

constexpr double kGapBesideBox = 22;
constexpr double kGapBesideLink = 14;

/// Boxes that feed each other, one below the other, and the links that run along with them. It may be one link alone.
struct Path {
    std::vector<int> boxes;
    std::vector<int> links;
    int firstRow = 0;
    int lastRow = 0;
    /// The one that it branches off from.
    int parent = 0;
    /// -1 or 1; 0 for the main path.
    int side = 0;
};

class PathFinder {
public:
    PathFinder(const LayoutRequest& request, const std::vector<int>& rows)
        : m_request(request), m_rows(rows), m_incoming(rows.size()), m_outgoing(rows.size()), m_lengths(rows.size()),
          m_pathOfBox(rows.size(), -1), m_isLaid(request.links.size())
    {
        for (int link = 0; link < std::ssize(request.links); ++link) {
            m_incoming[request.links[link].to].push_back(link);
            m_outgoing[request.links[link].from].push_back(link);
        }
    }

    std::vector<Path> find()
    {
        std::vector<int> boxes(m_rows.size());
        std::iota(boxes.begin(), boxes.end(), 0);
        std::ranges::stable_sort(boxes, {}, [&](int box) { return m_rows[box]; });
        for (const int box : boxes) {
            for (const int link : m_incoming[box])
                m_lengths[box] = std::max(m_lengths[box], m_lengths[m_request.links[link].from]);
            // A link counts for more than any box, so that one that stands alone is not taken for the main path.
            m_lengths[box] += m_request.boxes[box].height + (m_incoming[box].empty() ? 0 : 100);
        }
        std::ranges::stable_sort(boxes, std::greater(), [&](int box) { return m_lengths[box]; });
        for (const int box : boxes) {
            if (m_pathOfBox[box] < 0)
                addPathEndingAt(box);
        }
        for (int link = 0; link < std::ssize(m_isLaid); ++link) {
            const int from = m_request.links[link].from;
            const int to = m_request.links[link].to;
            if (!m_isLaid[link] && m_rows[to] > m_rows[from] + 1)
                m_paths.push_back(
                    {{}, {link}, m_rows[from] + 1, m_rows[to] - 1, std::max(m_pathOfBox[from], m_pathOfBox[to])});
        }
        return std::move(m_paths);
    }

private:
    void addPathEndingAt(int last)
    {
        const auto number = static_cast<int>(m_paths.size());
        Path path{.lastRow = m_rows[last]};
        const auto lay = [&](int link) {
            path.links.push_back(link);
            m_isLaid[link] = true;
        };
        if (const auto onward = std::ranges::min_element(m_outgoing[last], {},
                                                         [&](int link) { return m_rows[m_request.links[link].to]; });
            onward != m_outgoing[last].end()) {
            lay(*onward);
            path.lastRow = m_rows[m_request.links[*onward].to] - 1;
            path.parent = std::max(m_pathOfBox[m_request.links[*onward].to], 0);
        }
        for (int box = last; box >= 0;) {
            m_pathOfBox[box] = number;
            path.boxes.push_back(box);
            path.firstRow = m_rows[box];
            const std::vector<int>& incoming = m_incoming[box];
            const auto best = std::ranges::max_element(incoming, {}, [&](int link) {
                return std::pair(m_pathOfBox[m_request.links[link].from] < 0, m_lengths[m_request.links[link].from]);
            });
            box = best == incoming.end() ? -1 : m_request.links[*best].from;
            if (box >= 0 && m_pathOfBox[box] >= 0)
                path.parent = std::max(path.parent, m_pathOfBox[std::exchange(box, -1)]);
            else if (box >= 0)
                lay(*best);
        }
        m_paths.push_back(std::move(path));
    }

    const LayoutRequest& m_request;
    const std::vector<int>& m_rows;
    std::vector<std::vector<int>> m_incoming;
    std::vector<std::vector<int>> m_outgoing;
    /// By box: of the longest way to it.
    std::vector<double> m_lengths;
    std::vector<int> m_pathOfBox;
    std::vector<bool> m_isLaid;
    std::vector<Path> m_paths;
};

/// Each path just after the one that it branches off from, and the shorter first, so that they nest and do not cross.
std::vector<int> orderOfPlacing(const LayoutRequest& request, const std::vector<Path>& paths)
{
    std::vector<std::vector<int>> children(paths.size());
    for (int path = 1; path < std::ssize(paths); ++path)
        children[paths[path].parent].push_back(path);
    std::vector<bool> isLinked(request.boxes.size());
    for (const LayoutRequest::Link& link : request.links)
        isLinked[link.from] = isLinked[link.to] = true;
    std::vector<int> order;
    for (std::vector<int> open{0}; !open.empty();) {
        order.push_back(takeLast(open));
        std::vector<int>& next = children[order.back()];
        std::ranges::stable_sort(next, {}, [&](int path) {
            return std::pair(!paths[path].boxes.empty() && !isLinked[paths[path].boxes.front()],
                             paths[path].lastRow - paths[path].firstRow);
        });
        open.insert(open.end(), next.rbegin(), next.rend());
    }
    return order;
}

} // namespace

Lanes::Lanes(const LayoutRequest& request, const std::vector<int>& rows)
    : ofBox(rows.size()), ofLink(request.links.size()), left(std::ranges::max(rows) + 1), right(left.size())
{
    std::vector<Path> paths = PathFinder(request, rows).find();
    for (const int number : orderOfPlacing(request, paths)) {
        Path& path = paths[number];
        std::vector<double> halfWidths(path.lastRow - path.firstRow + 1);
        for (const int box : path.boxes)
            halfWidths[rows[box] - path.firstRow] = request.boxes[box].width / 2;
        const auto distanceOn = [&](const std::vector<double>& reach) {
            double distance = 0;
            for (int row = path.firstRow; row <= path.lastRow; ++row) {
                const double half = halfWidths[row - path.firstRow];
                distance = std::max(distance, reach[row] + half + (half > 0 ? kGapBesideBox : kGapBesideLink));
            }
            return distance;
        };
        // Shortcuts keep to the right, since the shapes stand on the left of the links.
        path.side = number > 0 ? paths[path.parent].side : path.side;
        if (number > 0 && path.side == 0)
            path.side = !path.boxes.empty() && distanceOn(left) + 1 < distanceOn(right) ? -1 : 1;
        const double middle = number == 0 ? 0 : path.side * distanceOn(path.side < 0 ? left : right);
        for (int row = path.firstRow; row <= path.lastRow; ++row) {
            left[row] = std::max(left[row], halfWidths[row - path.firstRow] - middle);
            right[row] = std::max(right[row], halfWidths[row - path.firstRow] + middle);
        }
        for (const int box : path.boxes)
            ofBox[box] = middle;
        for (const int link : path.links)
            ofLink[link] = middle;
    }
}

} // namespace gm
