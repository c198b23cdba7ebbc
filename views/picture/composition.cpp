#include "picture/composition.h"

#include "base/containers.h"
#include "network/layer_details.h"
#include "picture/box_text.h"

namespace gm {
namespace {

constexpr double kWidestNameInFile = 600;
constexpr double kScopeHeader = 28;
constexpr double kScopeMargin = 14;

std::string labelOf(const Edge& edge)
{
    return edge.hidesDType ? shortTypeOf({DType::Unknown, edge.facts->shape}) : toString(*edge.facts);
}

/// Each tensor once.
std::vector<const Edge*> tensorsAmong(std::span<const Edge> edges)
{
    std::vector<const Edge*> tensors;
    for (const Edge& edge : edges) {
        if (edge.facts != nullptr)
            tensors.push_back(&edge);
    }
    const auto tensorOf = [](const Edge* edge) { return std::pair(edge->source, edge->port); };
    std::ranges::stable_sort(tensors, {}, tensorOf);
    tensors.erase(std::ranges::unique(tensors, {}, tensorOf).begin(), tensors.end());
    return tensors;
}

std::string labelOf(std::span<const Edge* const> tensors)
{
    constexpr double kWidestPair = 150;
    std::string first = labelOf(*tensors.front());
    if (tensors.size() == 1)
        return first;
    const std::string last = labelOf(*tensors.back());
    const std::string pair = first == last ? "2 × " + first : first + " " + last;
    const bool showsPair = tensors.size() == 2 && !first.empty() && !last.empty() && widthOfText(pair) <= kWidestPair;
    return showsPair ? pair : fmt::format("{} tensors", tensors.size());
}

Size sizeOfLabel(const Wire& wire)
{
    if (!wire.fault.empty())
        return {std::max(widthOfText(wire.label, true), widthOfText(wire.fault, true)) + kBadgeSize + (3 * kBoxPadding),
                (2 * kLineHeight) + kBoxPadding};
    return wire.label.empty() ? Size() : Size{widthOfText(wire.label) + kBoxPadding, kLineHeight - 2};
}

/// A shape stands below its source, once for all its consumers. A fault stands at the input that has it.
void placeLabelsAtEnds(std::vector<Wire*> wiresOfSource)
{
    std::ranges::sort(wiresOfSource, {}, [](const Wire* wire) { return wire->points.front().x; });
    const std::string first = wiresOfSource.front()->label;
    const bool isOneTensor = std::ranges::all_of(wiresOfSource, [&](const Wire* wire) { return wire->label == first; });
    for (Wire* wire : wiresOfSource) {
        const Size size = wire->labelRect.size;
        const Point end = wire->points.back();
        const bool startsUpwards = wire->points[2].y < wire->points[0].y;
        if (!wire->fault.empty())
            wire->labelRect.corner = end + Point{-size.width / 2, -size.height - kLineHeight};
        else if (isOneTensor)
            wire->labelRect.corner = wire->points.front() + Point{-size.width, startsUpwards ? -kLineHeight : 3};
        else
            wire->labelRect.corner = end + Point{-size.width, -kLineHeight};
        if (wire->fault.empty() && isOneTensor && wire != wiresOfSource.front())
            wire->label.clear();
    }
}

Rect boundsOf(const Wire& wire)
{
    std::vector<Point> points = wire.points;
    if (!wire.label.empty())
        points.insert(points.end(), {wire.labelRect.corner, wire.labelRect.farCorner()});
    const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
    const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
    return {{left.x - kArrowLength, top.y - kArrowLength},
            {right.x - left.x + (2 * kArrowLength), bottom.y - top.y + (2 * kArrowLength)}};
}

} // namespace

Composition::Composition(const PictureRequest& request, std::function<Box(int)> boxOfEnd)
    : m_request(request), m_boxOfEnd(std::move(boxOfEnd)), m_picture{.diagnosis = request.diagnosis}
{
    m_levels.try_emplace(kNoPosition);
}

Box Composition::fitted(Box box) const
{
    if (m_request.censor) {
        for (std::string* text : {&box.title, &box.details, &box.subtitle})
            *text = m_request.censor(*text);
        for (Box::Row& row : box.rows)
            row.text = m_request.censor(row.text);
    }
    // A file has no tooltip for the rest of a node's name.
    fitText(box, m_request.isForFile && m_request.view == View::Ops ? kWidestNameInFile : kWidestText);
    return box;
}

int Composition::add(int parent, Box box)
{
    box.parent = parent;
    box.depth = parent == kNoPosition ? 0 : (*this)[parent].depth + 1;
    m_picture.boxes.push_back(fitted(std::move(box)));
    return m_levels[parent].boxes.emplace_back(static_cast<int>(m_picture.boxes.size()) - 1);
}

int Composition::stub(int parent, std::string_view word, int end, int variant)
{
    const auto [entry, isNew] = m_stubs.try_emplace({parent, word, end, variant});
    if (isNew) {
        Box box = m_boxOfEnd(end);
        box.kind = Box::Kind::Stub;
        box.subtitle = fmt::format("{} {}", word, box.subtitle);
        entry->second = add(parent, std::move(box));
    }
    return entry->second;
}

std::pair<int, int> Composition::siblingsAround(int from, int to) const
{
    while ((*this)[from].parent != (*this)[to].parent) {
        int& deeper = (*this)[from].depth > (*this)[to].depth ? from : to;
        deeper = (*this)[deeper].parent;
    }
    return {from, to};
}

void Composition::join(int from, int to, const Edge& edge)
{
    Level& level = m_levels[(*this)[from].parent];
    const auto [entry, isNew] = level.bundleBetween.try_emplace({from, to}, level.bundles.size());
    if (isNew)
        level.bundles.push_back({{.from = from, .to = to}});
    std::vector<Edge>& edges = level.bundles[entry->second].edges;
    edges.push_back(edge);
    const auto weightOf = [](const Edge& one) { return std::pair(one.fault != nullptr, one.facts != nullptr); };
    if (weightOf(edges.back()) > weightOf(edges.front()))
        std::swap(edges.front(), edges.back());
}

void Composition::word(Wire& wire, std::span<const Edge> edges) const
{
    const Edge& first = edges.front();
    wire.isControl = first.facts == nullptr;
    wire.graph = first.consumer.graph;
    if (first.fault != nullptr) {
        wire.label = toString(*first.facts);
        wire.fault = shortFault(*m_request.diagnosis->analysis, *first.fault);
        wire.severity = first.fault->severity;
    } else if (!wire.isControl) {
        wire.label = labelOf(tensorsAmong(edges));
    } else if (first.isBack) {
        wire.label = "back edge";
    }
    wire.label = elided(wire.label, Keep::Start);
    wire.labelRect.size = sizeOfLabel(wire);
    const bool isOneInput = std::ranges::count(edges, nullptr, &Edge::facts) + 1 == std::ssize(edges);
    if (!wire.isControl && first.consumer.exists() && (isOneInput || first.fault != nullptr))
        wire.edge = Use{first.consumer.node, first.slot, first.port};
}

LayoutRequest Composition::layoutRequestOf(const Level& level) const
{
    constexpr int kHeavy = LayoutRequest::kHeaviestPlain;
    LayoutRequest request{mapped(level.boxes, [&](int box) { return (*this)[box].rect.size; })};
    const auto numberOf = [&](int box) {
        return static_cast<int>(std::ranges::lower_bound(level.boxes, box) - level.boxes.begin());
    };
    for (const auto& [wire, edges] : level.bundles) {
        LayoutRequest::Link link{numberOf(wire.from), numberOf(wire.to), wire.labelRect.size, !wire.fault.empty(),
                                 edges.front().isBack};
        const bool hasStub = (*this)[wire.from].kind == Box::Kind::Stub || (*this)[wire.to].kind == Box::Kind::Stub;
        if (!wire.isControl && !link.isBack)
            link.weight = hasStub ? kHeavy : 2;
        if (link.isFaulty && !link.isBack)
            link.weight = kHeavy + 1;
        request.links.push_back(link);
    }
    return request;
}

/// As from the pivot of a loop to all that it starts. They would cover the data.
void Composition::dropFansOfControlWires(Level& level)
{
    std::map<int, int> leaving;
    for (const Bundle& bundle : level.bundles)
        ++leaving[bundle.wire.from];
    std::erase_if(level.bundles, [&](const Bundle& bundle) {
        return bundle.wire.isControl && leaving[bundle.wire.from] > kMostLongLinks;
    });
}

/// Graphviz takes minutes over the weights of an unrolled loop otherwise, and nobody could follow the wires.
void Composition::replaceHubsByStubs(int parent)
{
    Level& level = m_levels[parent];
    const LayoutRequest request = layoutRequestOf(level);
    const std::vector<int> rows = rowsOf(request);
    const auto isLong = [&](const LayoutRequest::Link& link) { return rows[link.to] - rows[link.from] > 2; };
    std::vector<int> leaving(rows.size());
    std::vector<int> arriving(rows.size());
    for (const LayoutRequest::Link& link : request.links | std::views::filter(isLong)) {
        ++leaving[link.from];
        ++arriving[link.to];
    }
    for (std::size_t nth = 0; nth < request.links.size(); ++nth) {
        const LayoutRequest::Link& link = request.links[nth];
        Wire& wire = level.bundles[nth].wire;
        const Edge& edge = level.bundles[nth].edges.front();
        // Each wire gets a stub of its own, which no variant of a view can equal.
        const int variant = INT32_MIN + static_cast<int>(nth);
        if (isLong(link) && leaving[link.from] > kMostLongLinks)
            wire.from = stub(parent, "from", edge.source, variant);
        else if (isLong(link) && arriving[link.to] > kMostLongLinks)
            wire.to = stub(parent, "to", edge.target, variant);
    }
}

void Composition::place(Level& level, Point origin)
{
    for (std::size_t nth = 0; nth < level.boxes.size(); ++nth)
        m_picture.boxes[level.boxes[nth]].rect.corner = origin + level.layout.corners[nth];
    std::map<int, std::vector<Wire*>> unplacedBySource;
    for (std::size_t nth = 0; nth < level.bundles.size(); ++nth) {
        const Layout::Route& route = level.layout.routes[nth];
        Wire& wire = level.bundles[nth].wire;
        wire.points = mapped(route.points, [&](Point point) { return origin + point; });
        if (route.labelCenter)
            wire.labelRect = Rect::around(origin + *route.labelCenter, wire.labelRect.size);
        else if (wire.points.size() >= 4)
            unplacedBySource[wire.from].push_back(&wire);
    }
    for (const auto& [source, wires] : unplacedBySource)
        placeLabelsAtEnds(wires);
    for (auto& [wire, edges] : level.bundles) {
        // Graphviz gives up on a route now and then.
        if (wire.points.size() < 4)
            continue;
        wire.bounds = boundsOf(wire);
        wire.isDimmed = (*this)[wire.from].isDimmed || (*this)[wire.to].isDimmed;
        m_picture.wires.push_back(std::move(wire));
    }
}

Picture Composition::finish(const LayOut& layOut)
{
    for (auto& [parent, level] : std::views::reverse(m_levels)) {
        for (auto& [wire, edges] : level.bundles)
            word(wire, edges);
        dropFansOfControlWires(level);
        replaceHubsByStubs(parent);
        level.layout = layOut(layoutRequestOf(level));
        m_picture.isFallback = m_picture.isFallback || level.layout.isFallback;
        if (parent != kNoPosition) {
            Size& size = m_picture.boxes[parent].rect.size;
            size = {std::max(size.width, level.layout.size.width + (2 * kScopeMargin)),
                    level.layout.size.height + kScopeHeader + (2 * kScopeMargin)};
        }
    }
    for (auto& [parent, level] : m_levels) {
        Point origin;
        if (parent != kNoPosition) {
            const Rect& scope = (*this)[parent].rect;
            origin = {scope.center().x - (level.layout.size.width / 2), scope.corner.y + kScopeHeader + kScopeMargin};
        }
        place(level, origin);
    }
    m_picture.size = m_levels[kNoPosition].layout.size;
    return std::move(m_picture);
}

} // namespace gm
