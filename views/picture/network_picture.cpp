#include "picture/network_picture.h"

#include "network/layer_details.h"
#include "picture/picture_box.h"

#include <algorithm>
#include <utility>

namespace gm {
namespace {

using Form = PictureBox::Form;
using Kind = NetworkBox::Kind;

/// A box with more long edges than this is drawn as a stub at the far end of each.
constexpr int kMostLongEdges = 8;
constexpr double kFaultHeight = (2 * kLineHeight) + kBoxPadding;

/// The members of one open box.
struct Level {
    std::vector<int> boxes;
    std::vector<PictureWire> wires;
    std::map<std::pair<int, int>, std::size_t> wireBetween;
    /// By the box and the tensor that they stand for, and whether they lead out.
    std::map<std::tuple<BoxId, int, bool>, int> stubs;
    LaneLayout layout;
};

class Composer {
public:
    Composer(const Network& network, const Findings& findings, const std::set<std::string>& openKeys)
        : m_network(network), m_openKeys(openKeys), m_faults(countFaults(network, findings)),
          m_drawn(network.boxes.size(), -1)
    {
        for (const NetworkLink& link : network.links) {
            if (link.received->dtype != DType::Float32)
                m_typesTaken.emplace(link.to, link.received->dtype);
        }
        for (const Finding& finding : findings) {
            if (finding.severity != Severity::Note && finding.input >= 0)
                m_edgeFaults.try_emplace({{finding.graph, finding.node}, finding.input}, &finding);
        }
    }

    NetworkPicture compose()
    {
        addMembers(kWholeNetwork);
        for (const NetworkLink& link : m_network.links)
            addLink(link);
        m_picture.size = layOut(kWholeNetwork);
        place(kWholeNetwork, {});
        placeSideEntry();
        return std::move(m_picture);
    }

private:
    int add(BoxId level, PictureBox box)
    {
        box.depth = level == kWholeNetwork ? 0 : m_picture.boxes[m_drawn[level]].depth + 1;
        m_picture.boxes.push_back(std::move(box));
        return m_levels[level].boxes.emplace_back(static_cast<int>(m_picture.boxes.size()) - 1);
    }

    void addMembers(BoxId id)
    {
        m_levels.try_emplace(id);
        for (const BoxId member : m_network[id].members) {
            if (m_network[member].kind == Kind::Side)
                continue;
            m_drawn[member] = add(id, pictureBoxOf(m_network, member, m_faults[member]));
            if (!m_network[member].opens() || !m_openKeys.contains(m_network[member].key))
                continue;
            PictureBox& box = m_picture.boxes.back();
            box.form = Form::Open;
            box.title.replace(0, std::string_view("▸").size(), "▾");
            box.details =
                m_network[member].details + (box.subtitle == m_network[member].details ? "" : "   " + box.subtitle);
            box.size.width = widthOfText(box.title, true) + widthOfText(box.details) + (5 * kBadgeSize);
            box.rows.clear();
            addMembers(member);
        }
    }

    /// The member of an open box that is `leaf`, or holds it.
    BoxId memberAround(BoxId level, BoxId leaf) const
    {
        while (m_network[leaf].parent != level)
            leaf = m_network[leaf].parent;
        return leaf;
    }

    std::string nameOf(BoxId id) const
    {
        const NetworkBox& box = m_network[id];
        return box.kind == Kind::Layer ? box.title + " " + box.name : box.title;
    }

    int stubFor(BoxId level, BoxId far, int port, bool leadsOut, std::string_view word)
    {
        const auto [entry, isNew] = m_levels[level].stubs.try_emplace({far, port, leadsOut});
        if (isNew)
            entry->second = add(level, stubOf(far, std::string(word) + nameOf(far)));
        return entry->second;
    }

    void join(BoxId levelId, int from, int to, const NetworkLink& link, const TensorFacts& facts)
    {
        Level& level = m_levels[levelId];
        const auto [entry, isNew] = level.wireBetween.try_emplace({from, to}, level.wires.size());
        // A dtype is told where it starts, and not on each edge of a model in float16.
        const bool keepsType =
            m_network[link.from].kind == Kind::Input || m_typesTaken.contains({link.from, facts.dtype});
        const std::string label = shortTypeOf({keepsType ? DType::Unknown : facts.dtype, facts.shape});
        if (isNew)
            level.wires.push_back({.from = from, .to = to, .label = label, .link = &link});
        PictureWire& wire = level.wires[entry->second];
        if (!isNew && wire.fault.empty())
            wire.link = nullptr;
        if (!isNew && wire.fault.empty() && wire.label.find(label) == std::string::npos && !wire.label.ends_with("…"))
            wire.label += wire.label.find("] ") == std::string::npos ? " " + label : " …";
        const auto fault = m_edgeFaults.find({link.consumer, link.slot});
        if (fault != m_edgeFaults.end() && wire.fault.empty()) {
            wire.label = toString(*link.received);
            wire.fault = shortFault(m_network.analysis->graph(link.consumer.graph), *fault->second);
            wire.severity = fault->second->severity;
            wire.link = &link;
        }
    }

    void addLink(const NetworkLink& link)
    {
        if (link.isBack)
            return addLinkToNextStep(link);
        const auto [from, to] = m_network.siblingsAround(link.from, link.to);
        if (from == to || !m_levels.contains(m_network[from].parent))
            return;
        join(m_network[from].parent, m_drawn[from], m_drawn[to], link, from == link.from ? *link.sent : *link.received);
        // Inside an open box, a stub tells where an edge that crosses its border comes from or goes to.
        for (BoxId level = to; m_levels.contains(level); level = memberAround(level, link.to)) {
            if (const BoxId member = memberAround(level, link.to); m_network[member].kind != Kind::LoopInput)
                join(level, stubFor(level, link.from, link.port, false, "from "), m_drawn[member], link,
                     *link.received);
        }
        for (BoxId level = from; m_levels.contains(level); level = memberAround(level, link.from))
            join(level, m_drawn[memberAround(level, link.from)], stubFor(level, link.to, 0, true, "to "), link,
                 *link.sent);
    }

    void addLinkToNextStep(const NetworkLink& link)
    {
        const BoxId loop = m_network[link.to].parent;
        if (!m_levels.contains(loop))
            return;
        const int source = m_network.holds(loop, link.from) ? m_drawn[memberAround(loop, link.from)]
                                                            : stubFor(loop, link.from, link.port, false, "from ");
        join(loop, source, stubFor(loop, link.to, 0, true, "next "), link, *link.received);
    }

    LaneRequest requestOf(const Level& level) const
    {
        LaneRequest request;
        std::unordered_map<int, int> positions;
        for (const int box : level.boxes) {
            positions[box] = static_cast<int>(request.boxes.size());
            request.boxes.push_back(m_picture.boxes[box].size);
        }
        for (const PictureWire& wire : level.wires)
            request.links.push_back({positions[wire.from], positions[wire.to], wire.fault.empty() ? 0 : kFaultHeight});
        return request;
    }

    /// As for the input of an unrolled loop, and for what stacks its results.
    void replaceHubsByStubs(BoxId id)
    {
        Level& level = m_levels[id];
        const LaneRequest request = requestOf(level);
        const std::vector<int> rows = rowsOf(request);
        const auto isLong = [&](const LaneRequest::Link& link) { return rows[link.to] - rows[link.from] > 2; };
        std::vector<int> leaving(rows.size());
        std::vector<int> arriving(rows.size());
        for (const LaneRequest::Link& link : request.links) {
            leaving[link.from] += isLong(link) ? 1 : 0;
            arriving[link.to] += isLong(link) ? 1 : 0;
        }
        for (std::size_t nth = 0; nth < request.links.size(); ++nth) {
            const LaneRequest::Link& link = request.links[nth];
            const bool leadsOut = leaving[link.from] <= kMostLongEdges;
            if (!isLong(link) || (leadsOut && arriving[link.to] <= kMostLongEdges))
                continue;
            int& far = leadsOut ? level.wires[nth].to : level.wires[nth].from;
            const BoxId hub = m_picture.boxes[far].box;
            far = add(id, stubOf(hub, (leadsOut ? "to " : "from ") + nameOf(hub)));
        }
    }

    Extent layOut(BoxId id)
    {
        for (const BoxId member : m_network[id].members) {
            if (!m_levels.contains(member))
                continue;
            const Extent inner = layOut(member);
            Extent& size = m_picture.boxes[m_drawn[member]].size;
            size = {std::max(size.width, inner.width + (2 * kScopeMargin)),
                    inner.height + kScopeHeader + (2 * kScopeMargin)};
        }
        replaceHubsByStubs(id);
        Level& level = m_levels[id];
        level.layout = layOutInLanes(requestOf(level));
        return level.layout.size;
    }

    /// A shape stands below its source, once for all its takers. A fault stands at the input that has it.
    static void placeLabels(Level& level)
    {
        std::map<int, std::vector<PictureWire*>> bySource;
        for (PictureWire& wire : level.wires)
            bySource[wire.from].push_back(&wire);
        for (auto& [source, wires] : bySource) {
            std::ranges::sort(wires, {}, [](const PictureWire* wire) { return wire->points.front().x; });
            const std::string first = wires.front()->label;
            const bool isOneTensor =
                std::ranges::all_of(wires, [&](const PictureWire* wire) { return wire->label == first; });
            for (PictureWire* wire : wires) {
                if (isOneTensor && wire != wires.front() && wire->fault.empty())
                    wire->label.clear();
                const Spot end = wire->points.back();
                if (!wire->fault.empty()) {
                    wire->labelSize = {std::max(widthOfText(wire->label, true), widthOfText(wire->fault, true)) +
                                           kBadgeSize + (3 * kBoxPadding),
                                       kFaultHeight};
                    wire->labelCorner = {end.x - (wire->labelSize.width / 2), end.y - kFaultHeight - kLineHeight};
                    continue;
                }
                wire->labelSize = {widthOfText(wire->label), kLineHeight - 2};
                const Spot at = isOneTensor ? wire->points.front() : Spot{end.x, end.y - kLineHeight - 3};
                wire->labelCorner = {at.x - wire->labelSize.width - 5, at.y + 3};
            }
        }
    }

    void place(BoxId id, Spot origin)
    {
        Level& level = m_levels[id];
        const auto moved = [&](Spot spot) { return Spot{origin.x + spot.x, origin.y + spot.y}; };
        for (std::size_t position = 0; position < level.boxes.size(); ++position)
            m_picture.boxes[level.boxes[position]].corner = moved(level.layout.corners[position]);
        for (std::size_t position = 0; position < level.wires.size(); ++position)
            std::ranges::transform(level.layout.routes[position], std::back_inserter(level.wires[position].points),
                                   moved);
        placeLabels(level);
        std::ranges::move(level.wires, std::back_inserter(m_picture.wires));
        for (const BoxId member : m_network[id].members) {
            if (!m_levels.contains(member))
                continue;
            const PictureBox& box = m_picture.boxes[m_drawn[member]];
            place(member, {box.corner.x + ((box.size.width - m_levels[member].layout.size.width) / 2),
                           box.corner.y + kScopeHeader + kScopeMargin});
        }
    }

    /// In the free corner below the last column if there is one, else beside the picture.
    void placeSideEntry()
    {
        constexpr double kDistance = 48;
        const auto found = std::ranges::find(m_network.boxes, Kind::Side, &NetworkBox::kind);
        if (found == m_network.boxes.end())
            return;
        const auto id = static_cast<BoxId>(found - m_network.boxes.begin());
        PictureBox side = pictureBoxOf(m_network, id, m_faults[id]);
        Extent& size = m_picture.size;
        side.corner = {size.width - side.size.width, size.height - side.size.height};
        const auto isNear = [&](Spot spot) {
            return spot.x > side.corner.x - kScopeMargin && spot.y > side.corner.y - kDistance;
        };
        const bool isTaken =
            std::ranges::any_of(m_picture.boxes,
                                [&](const PictureBox& box) {
                                    return isNear({box.corner.x + box.size.width, box.corner.y + box.size.height});
                                }) ||
            std::ranges::any_of(m_picture.wires,
                                [&](const PictureWire& wire) { return std::ranges::any_of(wire.points, isNear); });
        if (isTaken || m_picture.boxes.empty())
            side.corner = {size.width + kDistance, 0};
        size = {side.corner.x + side.size.width, std::max(size.height, side.size.height)};
        m_picture.boxes.push_back(std::move(side));
    }

    const Network& m_network;
    const std::set<std::string>& m_openKeys;
    std::vector<FaultCount> m_faults;
    std::map<std::pair<NodeRef, int>, const Finding*> m_edgeFaults;
    std::set<std::pair<BoxId, DType>> m_typesTaken;
    /// By box: its position in the picture.
    std::vector<int> m_drawn;
    std::map<BoxId, Level> m_levels;
    NetworkPicture m_picture;
};

} // namespace

Network networkOf(const Diagnosis& diagnosis, NetworkOptions options)
{
    for (const Finding& finding : diagnosis.findings) {
        if (finding.severity != Severity::Note && finding.node != kNoNode)
            options.faulty.push_back({finding.graph, finding.node});
    }
    return projectNetwork(diagnosis.analysis, options);
}

std::set<std::string> openAtFirst(const Network& network)
{
    std::set<std::string> keys;
    std::size_t shown = network[kWholeNetwork].members.size();
    for (std::vector<BoxId> level = network[kWholeNetwork].members; !level.empty();) {
        std::erase_if(level, [&](BoxId id) { return network[id].kind != Kind::Call; });
        std::vector<BoxId> inner;
        for (const BoxId id : level)
            inner.insert(inner.end(), network[id].members.begin(), network[id].members.end());
        shown += inner.size();
        if (shown > kMostFlatBoxes)
            break;
        for (const BoxId id : std::exchange(level, std::move(inner)))
            keys.insert(network[id].key);
    }
    return keys;
}

std::vector<FaultCount> countFaults(const Network& network, const Findings& findings)
{
    std::vector<FaultCount> counts(network.boxes.size());
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::Note)
            continue;
        for (BoxId id = network.boxOf({finding.graph, finding.node}); id != kNoBox; id = network[id].parent)
            counts[id].add(finding.severity);
    }
    return counts;
}

NetworkPicture pictureOf(const Network& network, const Findings& findings, const std::set<std::string>& openKeys)
{
    return Composer(network, findings, openKeys).compose();
}

} // namespace gm
