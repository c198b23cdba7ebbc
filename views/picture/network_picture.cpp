#include "picture/composition.h"

#include "base/containers.h"

#include <utility>

namespace gm {
namespace {

using Kind = NetworkBox::Kind;

/// The keys of the calls and the repeated blocks, for as long as the picture stays flat. The loop of a recurrent layer
/// opens with it.
std::set<std::string> openAtFirst(const Network& network)
{
    std::set<std::string> keys;
    for (const NetworkBox& box : network.boxes) {
        if (box.kind == Kind::Loop && network[box.parent].kind == Kind::Recognised)
            keys.insert(box.key);
    }
    std::size_t shown = network[kWholeNetwork].members.size();
    for (std::vector<BoxId> level = network[kWholeNetwork].members; !level.empty();) {
        std::erase_if(level,
                      [&](BoxId id) { return network[id].kind != Kind::Call && network[id].kind != Kind::Blocks; });
        std::vector<BoxId> inner;
        for (const BoxId id : level)
            append(inner, network[id].members);
        shown += inner.size();
        if (shown > kMostFlatBoxes)
            break;
        for (const BoxId id : std::exchange(level, std::move(inner)))
            keys.insert(network[id].key);
    }
    return keys;
}

std::set<std::string> keysToOpen(const Network& network, const PictureRequest& request)
{
    const auto chosen = request.openScopes.find(kNoGraph);
    std::set<std::string> keys = chosen != request.openScopes.end() ? chosen->second : openAtFirst(network);
    if (const BoxId sought = network.boxOf(request.reveal); request.reveal.exists() && sought != kNoBox) {
        for (BoxId id = network[sought].parent; id > kWholeNetwork; id = network[id].parent)
            keys.insert(network[id].key);
    }
    return keys;
}

/// By box.
std::vector<bool> boxesInLens(const Network& network, const Lens& lens)
{
    const BoxId start = lens.kind == Lens::Kind::None ? kNoBox : network.boxOf(lens.node);
    std::vector<bool> isInLens(network.boxes.size(), start == kNoBox);
    if (start == kNoBox)
        return isInLens;
    std::multimap<BoxId, BoxId> onward;
    for (const NetworkLink& link : network.links) {
        if (lens.kind != Lens::Kind::Inputs)
            onward.emplace(link.from, link.to);
        if (lens.kind != Lens::Kind::Outputs)
            onward.emplace(link.to, link.from);
    }
    std::vector<BoxId> front = network.leavesOf(start);
    int reach = lens.kind == Lens::Kind::Neighbourhood ? lens.reach : INT32_MAX;
    for (; reach >= 0 && !front.empty(); --reach) {
        for (const BoxId id : std::exchange(front, {})) {
            if (isInLens[id])
                continue;
            for (auto [link, end] = onward.equal_range(id); link != end; ++link)
                front.push_back(link->second);
            for (BoxId around = id; around != kNoBox; around = network[around].parent)
                isInLens[around] = true;
        }
    }
    return isInLens;
}

/// In the free corner below the last column if there is one, else beside the picture.
void addAside(Picture& picture, Box box)
{
    constexpr double kDistance = 48;
    Rect& rect = box.rect;
    rect.corner = {picture.size.width - rect.size.width, picture.size.height - rect.size.height};
    const auto isNear = [&](Point point) {
        return point.x > rect.corner.x - kLineHeight && point.y > rect.corner.y - kDistance;
    };
    const bool isTaken =
        std::ranges::any_of(picture.boxes, [&](const Box& other) { return isNear(other.rect.farCorner()); }) ||
        std::ranges::any_of(picture.wires, [&](const Wire& wire) { return std::ranges::any_of(wire.points, isNear); });
    if (isTaken || picture.boxes.empty())
        rect.corner = {picture.size.width + kDistance, 0};
    picture.size = {rect.farCorner().x, std::max(picture.size.height, rect.size.height)};
    picture.boxes.push_back(std::move(box));
}

class NetworkComposer {
public:
    NetworkComposer(const Network& network, const PictureRequest& request)
        : m_network(network), m_openKeys(keysToOpen(network, request)), m_faults(request.diagnosis->findings),
          m_faultCounts(countFaults(network, request.diagnosis->findings)),
          m_isInLens(boxesInLens(network, request.lens)), m_positions(network.boxes.size(), kNoPosition),
          m_composition(request, [this](BoxId id) { return stubOf(id); })
    {
        for (const NetworkLink& link : network.links) {
            if (link.received->dtype != DType::Float32)
                m_dtypesTaken.emplace(link.to, link.received->dtype);
        }
    }

    Picture compose()
    {
        addMembers(kWholeNetwork);
        for (const NetworkLink& link : m_network.links)
            link.isBack ? addLinkToNextStep(link) : addLink(link);
        Picture picture = m_composition.finish(layOutInLanes);
        if (const BoxId id = indexOf(m_network.boxes, Kind::Side, &NetworkBox::kind); id >= 0) {
            m_positions[id] = static_cast<int>(picture.boxes.size());
            addAside(picture, m_composition.fitted(boxOf(id)));
        }
        for (const std::vector<BoxId>& owners : m_network.owners)
            picture.positions.push_back(
                mapped(owners, [&](BoxId id) { return id == kNoBox ? kNoPosition : positionShowing(id); }));
        picture.partFaults = std::move(m_faultCounts);
        picture.openScopes = std::move(m_openKeys);
        return picture;
    }

private:
    Box stubOf(BoxId id) const
    {
        const NetworkBox& source = m_network[id];
        return {.node = source.head,
                .part = id,
                .subtitle = source.kind == Kind::Layer ? source.title + " " + source.name : source.title,
                .color = colorOf(source.family),
                .isDimmed = !m_isInLens[id]};
    }

    Box boxOf(BoxId id) const
    {
        // A short title still gets room to grow when the picture is seen from afar.
        constexpr double kNarrowest = 110;
        const NetworkBox& source = m_network[id];
        Box box = stubOf(id);
        if (source.opens())
            box.kind = m_openKeys.contains(source.key) ? Box::Kind::OpenScope : Box::Kind::ClosedScope;
        box.scopeKey = source.key;
        box.title = source.title;
        box.details = source.details;
        box.subtitle = source.name;
        box.isRound = source.kind == Kind::Input || source.kind == Kind::Output || source.kind == Kind::LoopInput;
        box.faults = m_faultCounts[id];
        box.rect.size.width = kNarrowest;
        for (const NetworkBox::Row& row : source.rows) {
            const bool isFaulty = box.faults.count > 0 && row.node != source.head && !m_faults.at(row.node).empty();
            box.rows.push_back({row.node, row.text, row.isStacked, isFaulty});
        }
        return box;
    }

    void addMembers(BoxId id)
    {
        for (const BoxId member : m_network[id].members) {
            if (m_network[member].kind == Kind::Side)
                continue;
            m_positions[member] = m_composition.add(m_positions[id], boxOf(member));
            if (isOpen(m_positions[member]))
                addMembers(member);
        }
    }

    bool isOpen(int position) const { return m_composition[position].kind == Box::Kind::OpenScope; }

    /// Its own, or that of the closed box around it.
    int positionShowing(BoxId id) const
    {
        while (id != kWholeNetwork && m_positions[id] == kNoPosition)
            id = m_network[id].parent;
        return m_positions[id];
    }

    void join(int from, int to, const NetworkLink& link, const TensorFacts* facts)
    {
        // A dtype is told where it starts, and not on each edge of a model in float16.
        const bool hidesDType = baseType(facts->dtype) == DType::Float32 || facts->dtype == DType::Unknown ||
                                m_network[link.from].kind == Kind::Input ||
                                m_dtypesTaken.contains({link.from, facts->dtype});
        const Finding* fault = m_faults.atInput(link.consumer, link.slot);
        m_composition.join(from, to,
                           {link.from, link.to, link.port, fault != nullptr ? link.received : facts, hidesDType,
                            link.consumer, link.slot, fault});
    }

    void addLink(const NetworkLink& link)
    {
        const int source = positionShowing(link.from);
        const int target = positionShowing(link.to);
        const auto [from, to] = m_composition.siblingsAround(source, target);
        if (from == to)
            return;
        join(from, to, link, from == m_positions[link.from] ? link.sent : link.received);
        // Inside an open box, a stub tells where an edge that crosses its border comes from or goes to.
        for (int inner = target; inner != to; inner = m_composition[inner].parent) {
            if (m_network[m_composition[inner].part].kind != Kind::LoopInput)
                join(m_composition.stub(m_composition[inner].parent, "from", link.from, link.port), inner, link,
                     link.received);
        }
        for (int inner = source; inner != from; inner = m_composition[inner].parent)
            join(inner, m_composition.stub(m_composition[inner].parent, "to", link.to), link, link.sent);
    }

    void addLinkToNextStep(const NetworkLink& link)
    {
        const int state = m_positions[link.to];
        if (state == kNoPosition)
            return;
        const int loop = m_composition[state].parent;
        const int source = m_network.holds(m_network[link.to].parent, link.from)
                               ? m_composition.siblingsAround(positionShowing(link.from), state).first
                               : m_composition.stub(loop, "from", link.from, link.port);
        join(source, m_composition.stub(loop, "next", link.to), link, link.received);
    }

    const Network& m_network;
    std::set<std::string> m_openKeys;
    FaultIndex m_faults;
    std::set<std::pair<BoxId, DType>> m_dtypesTaken;
    // By box.
    std::vector<FaultCount> m_faultCounts;
    std::vector<bool> m_isInLens;
    std::vector<int> m_positions;
    Composition m_composition;
};

} // namespace

std::vector<FaultCount> countFaults(const Network& network, const Findings& findings)
{
    std::vector<FaultCount> counts(network.boxes.size());
    for (const Finding& finding : findings) {
        if (!isFault(finding))
            continue;
        for (BoxId id = network.boxOf(nodeOf(finding)); id != kNoBox; id = network[id].parent)
            counts[id].add(finding.severity);
    }
    return counts;
}

Picture composeNetwork(const std::shared_ptr<const Network>& network, const PictureRequest& request)
{
    Picture picture = NetworkComposer(*network, request).compose();
    picture.network = network;
    return picture;
}

} // namespace gm
