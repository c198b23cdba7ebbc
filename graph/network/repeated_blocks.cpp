#include "network/projection.h"

#include "base/containers.h"
#include "network/layer_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Kind = NetworkBox::Kind;

struct Repetition {
    int start = 0;
    int period = 0;
    int count = 0;

    int length() const { return period * count; }
};

/// The longest around `anchor` with that period that starts no earlier than `first`.
Repetition repetitionAround(const MemberLine& line, int first, int anchor, int period)
{
    const std::vector<int>& patterns = line.patterns;
    int low = anchor;
    int high = anchor;
    while (low > first && patterns[low - 1] == patterns[low - 1 + period])
        --low;
    while (high + period < std::ssize(patterns) && patterns[high] == patterns[high + period])
        ++high;
    const int length = high + period - low;
    // Where there is a choice, a block ends at a single tensor.
    const auto crossingBefore = [&](int start) { return line.crossings[start + period - 1]; };
    int start = low;
    for (int other = low; other <= std::min(low + (length % period), anchor); ++other)
        start = crossingBefore(other) <= crossingBefore(start) ? other : start;
    return {start, period, length / period};
}

BoxId addBlocks(Network& network, BoxId parent, std::span<const BoxId> members, const Repetition& repetition)
{
    const auto id = static_cast<BoxId>(network.boxes.size());
    const std::string first = network[members.front()].name;
    std::size_t shared = first.size();
    for (const BoxId member : members) {
        shared = std::min(shared, sharedScopeOf(first, network[member].name));
        network.boxes[member].parent = id;
    }
    for (const BoxId member : members)
        network.boxes[member].name.erase(0, shared == 0 ? 0 : shared + 1);
    network.boxes.push_back({.kind = Kind::Blocks,
                             .family = Family::Dense,
                             .key = fmt::format("{}\n× {}", network[parent].key, repetition.start),
                             .title = fmt::format("Transformer block × {}", repetition.count),
                             .name = first.substr(0, shared),
                             .rows = {{{}, summarizeLayers(network, members.first(repetition.period), 3), true}},
                             .parent = parent,
                             .members = {members.begin(), members.end()}});
    return id;
}

void groupBlocksIn(Network& network, BoxId parent, const MemberLine& line, const std::vector<int>& attentions)
{
    // A decoder's block has two attentions.
    constexpr std::size_t kMostAttentionsInBlock = 2;
    const std::vector<BoxId> all = network[parent].members;
    std::vector<BoxId> members;
    int done = 0;
    for (std::size_t nth = 0; nth < attentions.size(); ++nth) {
        Repetition best;
        const std::size_t end =
            attentions[nth] < done ? nth : std::min(nth + kMostAttentionsInBlock + 1, attentions.size());
        for (std::size_t next = nth + 1; next < end; ++next) {
            const Repetition found = repetitionAround(line, done, attentions[nth], attentions[next] - attentions[nth]);
            best = found.count > 1 && found.length() > best.length() ? found : best;
        }
        if (best.count == 0)
            continue;
        members.insert(members.end(), all.begin() + done, all.begin() + best.start);
        members.push_back(addBlocks(network, parent, std::span(all).subspan(best.start, best.length()), best));
        done = best.start + best.length();
    }
    members.insert(members.end(), all.begin() + done, all.end());
    network.boxes[parent].members = std::move(members);
}

} // namespace

void groupRepeatedBlocks(Network& network)
{
    std::map<BoxId, std::vector<int>> attentions;
    for (const NetworkBox& box : network.boxes) {
        for (int position = 0; position < std::ssize(box.members); ++position) {
            const NetworkBox& member = network[box.members[position]];
            if (member.kind == Kind::Recognised && member.family == Family::Dense)
                attentions[member.parent].push_back(position);
        }
    }
    std::erase_if(attentions, [](const auto& entry) { return entry.second.size() < 2; });
    if (attentions.empty())
        return;
    MemberLinks links = linksByParent(network);
    for (const auto& [parent, positions] : attentions)
        groupBlocksIn(network, parent, MemberLine(network, parent, links[parent]), positions);
}

} // namespace gm
