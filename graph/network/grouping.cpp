#include "network/projection.h"

#include "base/containers.h"
#include "base/text.h"
#include "network/flow.h"
#include "network/layer_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Kind = NetworkBox::Kind;

/// A group of so many opens to about one screen.
constexpr std::size_t kMostInGroup = 60;
constexpr std::size_t kMostParts = 16;

class Grouper {
public:
    Grouper(Network& network, BoxId whole, const std::vector<std::pair<int, int>>& links) : m_network(network)
    {
        const MemberLine line(network, whole, links);
        const std::vector<BoxId> all = std::exchange(network.boxes[whole].members, {});
        std::vector<Item> items;
        std::vector<BoxId> last;
        for (std::size_t position = 0; position < all.size(); ++position) {
            const NetworkBox& box = network[all[position]];
            if (box.kind == Kind::Input || box.kind == Kind::LoopInput) {
                network.boxes[whole].members.push_back(all[position]);
            } else if (box.kind == Kind::Output || box.kind == Kind::Side) {
                last.push_back(all[position]);
            } else {
                items.push_back({all[position], line.crossings[position], line.patterns[position]});
            }
        }
        fill(whole, items);
        append(network.boxes[whole].members, last);
    }

private:
    struct Item {
        BoxId box;
        int crossing;
        int pattern;
    };

    /// How often the shortest block that makes up the items is repeated.
    static std::size_t repeatsIn(std::span<const Item> items)
    {
        for (std::size_t period = 1; period <= items.size() / 2; ++period) {
            if (items.size() % period == 0 &&
                std::ranges::equal(items.subspan(period), items.first(items.size() - period), {}, &Item::pattern,
                                   &Item::pattern))
                return items.size() / period;
        }
        return 1;
    }

    /// Near the due length: at the narrowest place, between the outermost scopes, and where the start comes again.
    std::size_t lengthOfPart(std::span<const Item> items, std::size_t due) const
    {
        if (items.size() <= due * 3 / 2)
            return items.size();
        const auto costOf = [&](std::size_t length) {
            constexpr std::size_t kCompared = 12;
            const std::size_t compared = std::min(kCompared, items.size() - length);
            const std::string& before = m_network[items[length - 1].box].name;
            const std::size_t shared = sharedScopeOf(before, m_network[items[length].box].name);
            return std::tuple(
                items[length - 1].crossing,
                shared == 0 ? 0 : 1 + std::count(before.begin(), before.begin() + std::ptrdiff_t(shared), '/'),
                !std::ranges::equal(items.first(compared), items.subspan(length, compared), {}, &Item::pattern,
                                    &Item::pattern),
                length > due ? length - due : due - length);
        };
        std::size_t best = due;
        auto lowest = costOf(best);
        for (std::size_t length = (due / 3) + 1; length < due * 3 / 2; ++length) {
            if (const auto cost = costOf(length); cost < lowest) {
                best = length;
                lowest = cost;
            }
        }
        return best;
    }

    /// Each level has far fewer items than the one before, which bounds the recursion.
    void fill(BoxId parent, std::span<const Item> items)
    {
        const std::size_t due = std::max((items.size() / kMostParts) + 1, kMostInGroup * 2 / 3);
        const bool isCrowded = items.size() > kMostInGroup;
        while (!items.empty()) {
            const std::span<const Item> part = items.first(isCrowded ? lengthOfPart(items, due) : 1);
            items = items.subspan(part.size());
            const BoxId member = part.size() == 1 ? part.front().box : addGroup(parent, part);
            m_network.boxes[member].parent = parent;
            m_network.boxes[parent].members.push_back(member);
        }
    }

    BoxId addGroup(BoxId parent, std::span<const Item> items)
    {
        const std::size_t repeats = repeatsIn(items);
        const std::vector<BoxId> boxes = mapped(items, &Item::box);
        const std::string& first = m_network[boxes.front()].name;
        std::size_t shared = first.size();
        for (const BoxId id : boxes)
            shared = std::min(shared, sharedScopeOf(first, m_network[id].name));
        const std::string content = summarizeLayers(m_network, std::span(boxes).first(boxes.size() / repeats), 2);
        NetworkBox group{.kind = Kind::Group,
                         .key = fmt::format("{}\n{}", m_network[parent].key, m_network[parent].members.size()),
                         .title = repeats > 1 ? fmt::format("({}) × {}", content, repeats) : content,
                         .details = counted(boxes.size(), "layer"),
                         .name = first.substr(0, shared)};
        group.family =
            m_network[*std::ranges::max_element(boxes, {}, [&](BoxId id) { return m_network[id].cost.multiplyAdds; })]
                .family;
        m_network.boxes.push_back(std::move(group));
        const BoxId id = static_cast<BoxId>(m_network.boxes.size()) - 1;
        fill(id, items);
        return id;
    }

    Network& m_network;
};

} // namespace

MemberLinks linksByParent(const Network& network)
{
    std::vector<int> positions(network.boxes.size());
    for (const NetworkBox& box : network.boxes) {
        for (int position = 0; position < std::ssize(box.members); ++position)
            positions[box.members[position]] = position;
    }
    MemberLinks links;
    for (const NetworkLink& link : network.links) {
        if (const auto [from, to] = network.siblingsAround(link.from, link.to); !link.isBack && from != to)
            links[network[from].parent].emplace_back(positions[from], positions[to]);
    }
    return links;
}

MemberLine::MemberLine(const Network& network, BoxId parent, const std::vector<std::pair<int, int>>& links)
{
    const std::vector<BoxId>& members = network[parent].members;
    std::vector<int> lastUses(members.size());
    std::vector<int> consumers(members.size());
    // A hub is drawn beside each of its consumers, and so ties no groups together.
    for (const auto& [from, to] : links)
        lastUses[from] = ++consumers[from] <= kMostLongLinks ? std::max(lastUses[from], to) : 0;
    crossings = crossingsOf(lastUses);
    std::map<std::string, int> numbers;
    for (const BoxId id : members) {
        std::string pattern = network[id].title + network[id].details;
        for (const NetworkBox::Row& row : network[id].rows)
            pattern += row.isStacked ? row.text : "";
        patterns.push_back(numbers.try_emplace(pattern, static_cast<int>(numbers.size())).first->second);
    }
}

void sortMembers(Network& network)
{
    for (const auto& [parent, links] : linksByParent(network)) {
        std::vector<BoxId>& members = network.boxes[parent].members;
        members = mapped(producersFirst(static_cast<int>(members.size()), links), [&](int at) { return members[at]; });
    }
}

void groupCrowdedBoxes(Network& network)
{
    if (network.boxes.size() <= kMostFlatBoxes)
        return;
    auto links = linksByParent(network);
    for (BoxId id = 0, count = static_cast<BoxId>(network.boxes.size()); id < count; ++id) {
        if (filtered(network[id].members, [&](BoxId member) { return network[member].computes(); }).size() >
            kMostFlatBoxes)
            const Grouper grouper(network, id, links[id]);
    }
}

std::string summarizeLayers(const Network& network, std::span<const BoxId> leaves, std::size_t most)
{
    struct Tally {
        int count = 0;
        int weight = 0;
    };
    std::map<std::string_view, Tally> tallies;
    for (const BoxId id : leaves) {
        const NetworkBox& box = network[id];
        if (!box.computes())
            continue;
        for (const NetworkBox::Row& row : box.rows) {
            // They are what tells one recurrent cell from another.
            if (row.isStacked && isOneOf(row.text, {"Sigmoid", "Tanh"}))
                tallies[row.text] = {tallies[row.text].count + 1, tallies[row.text].weight + 2};
        }
        ++tallies[box.title].count;
        tallies[box.title].weight +=
            doesHeavyWork(box.family) || box.opens() ? 10 : 1 + (box.family == Family::Activation ? 1 : 0);
    }
    std::vector<std::string> parts;
    while (parts.size() < most && !tallies.empty()) {
        const auto top = tallies.extract(
            std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.weight; }));
        parts.push_back(top.mapped().count > 1 ? fmt::format("{} {}", top.mapped().count, top.key())
                                               : std::string(top.key()));
    }
    return join(parts);
}

} // namespace gm
