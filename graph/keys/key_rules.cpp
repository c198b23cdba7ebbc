#include "keys/key_rules.h"

#include "base/containers.h"
#include "base/text.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

namespace gm {
namespace {

using Parts = std::vector<std::string>;

/// Keys that agree in all but one run of scopes are weighed against each other up to this many partners each.
constexpr std::size_t kMostPartners = 128;
/// Enough to show that a key has rivals.
constexpr std::size_t kSomePartners = 6;
/// Of the scopes that two names share at their start, and at their end.
constexpr std::size_t kMostSharedScopes = 16;

Parts withoutNumbers(const Parts& parts)
{
    return mapped(parts, withoutNumber);
}

Parts partsOf(const std::string& key)
{
    Parts parts = split(key, '/');
    if (!parts.empty() && isOneOf(parts.back(), {"weights", "weight", "W", "w", "Matrix"}))
        parts.back() = "kernel";
    if (!parts.empty() && isOneOf(parts.back(), {"biases", "b", "B", "Bias"}))
        parts.back() = "bias";
    return parts;
}

/// What sets two names apart; nothing if they name different kinds of weight.
std::optional<std::string> ruleBetween(const Parts& wanted, const Parts& stored)
{
    if (wanted.empty() || stored.empty() || withoutNumber(wanted.back()) != withoutNumber(stored.back()))
        return std::nullopt;
    if (wanted == stored)
        return kInSameScope;
    if (withoutNumbers(wanted) == withoutNumbers(stored))
        return "a number is added to a name, or dropped";
    auto [left, right] = std::ranges::mismatch(wanted, stored);
    Parts from(left, wanted.end());
    Parts to(right, stored.end());
    while (!from.empty() && !to.empty() && from.back() == to.back()) {
        from.pop_back();
        to.pop_back();
    }
    if (from.empty() || to.empty())
        return fmt::format("only the {} has the scope {}/", to.empty() ? "graph" : "checkpoint",
                           join(to.empty() ? from : to, "/"));
    return fmt::format("the graph's {} is the checkpoint's {}", join(from, "/"), join(to, "/"));
}

std::size_t mixed(std::size_t hash, std::string_view part)
{
    return (hash * 0x9e3779b97f4a7c15) ^ std::hash<std::string_view>()(part);
}

std::size_t hashOf(std::span<const std::string> parts, std::size_t hash = 1)
{
    for (const std::string& part : parts)
        hash = mixed(hash, part);
    return hash;
}

/// A rule puts one run of scopes in the place of another. It explains no more keys than have that run, so a search for
/// strong rules need not compare keys by the runs that are rare.
class RuleSearch {
public:
    RuleSearch(const std::vector<OpenKey>& wanted, const std::vector<OpenKey>& stored)
        : m_sides{sideOf(wanted), sideOf(stored)}
    {
    }

    StrongestRules run()
    {
        proposeAlike();
        for (std::size_t least = m_sides[0].names.size(); least > 0;) {
            proposeRuns(least);
            if (!m_found.crowdedWanted.empty())
                return std::move(m_found);
            std::size_t best = 0;
            for (const auto& [rule, proposed] : m_rules)
                best = std::max(best, proposed.explained.size());
            if (best >= least || least == 1)
                return withStrength(best);
            least = std::max(best, (least + 1) / 2);
        }
        return {};
    }

private:
    /// Hashes of a run of scopes in a name, and of the rest.
    struct Cut {
        std::size_t run;
        std::size_t rest;
    };

    struct Name {
        const OpenKey* key;
        Parts parts;
        /// The hash of the kind of weight.
        std::size_t kind;
        std::vector<Cut> cuts;
    };

    struct Side {
        std::vector<Name> names;
        std::unordered_map<std::size_t, std::size_t> runCounts;
    };

    struct Proposed {
        std::vector<std::pair<int, int>> pairs;
        std::unordered_set<int> explained;
    };

    using Group = std::array<std::vector<int>, 2>;
    using Groups = std::map<std::pair<std::size_t, int>, Group>;

    static Side sideOf(const std::vector<OpenKey>& keys)
    {
        Side side;
        for (const OpenKey& key : keys) {
            Name name{&key, partsOf(key.variableName.empty() ? key.key : key.variableName)};
            const std::span<const std::string> parts = name.parts;
            name.kind = mixed(0, parts.empty() ? "" : withoutNumber(parts.back()));
            for (std::size_t front = 0; front <= std::min(parts.size(), kMostSharedScopes); ++front) {
                const std::size_t start = mixed(hashOf(parts.first(front), name.kind), "/");
                for (std::size_t back = 0; back <= std::min(parts.size() - front, kMostSharedScopes); ++back) {
                    name.cuts.push_back(
                        {hashOf(parts.subspan(front, parts.size() - front - back)), hashOf(parts.last(back), start)});
                    ++side.runCounts[name.cuts.back().run];
                }
            }
            side.names.push_back(std::move(name));
        }
        return side;
    }

    template <typename HashesOf>
    Groups groupedBy(const HashesOf& hashesOf) const
    {
        Groups groups;
        for (const int side : {0, 1}) {
            for (int number = 0; number < std::ssize(m_sides[side].names); ++number) {
                const Name& name = m_sides[side].names[number];
                for (const std::size_t hash : hashesOf(name, side)) {
                    for (const int fit : name.key->fits)
                        groups[{hash, fit}][side].push_back(number);
                }
            }
        }
        return groups;
    }

    void propose(int wanted, int stored)
    {
        if (!m_seen.insert((std::int64_t{wanted} << 32) | stored).second)
            return;
        const Name& one = m_sides[0].names[wanted];
        const Name& other = m_sides[1].names[stored];
        const std::optional<std::string> rule = other.key->variableName == one.key->key
                                                    ? "the checkpoint names its keys by objects"
                                                    : ruleBetween(one.parts, other.parts);
        if (rule) {
            m_rules[*rule].pairs.emplace_back(wanted, stored);
            m_rules[*rule].explained.insert(wanted);
        }
    }

    /// Pairs each key with the first `most` of the other side.
    void proposeIn(const Group& group, std::size_t most)
    {
        for (std::size_t wanted = 0; wanted < group[0].size(); ++wanted) {
            for (const int stored :
                 std::span(group[1]).first(wanted < most ? group[1].size() : std::min(most, group[1].size())))
                propose(group[0][wanted], stored);
        }
    }

    /// The rules that need no run: equal scopes, keys named by objects, and other numbers.
    void proposeAlike()
    {
        const Groups groups = groupedBy([](const Name& name, int side) {
            return std::array{hashOf(name.parts, 1), hashOf(withoutNumbers(name.parts), 2),
                              mixed(3, side == 0 ? name.key->key : name.key->variableName)};
        });
        for (const auto& [hash, group] : groups)
            proposeIn(group, kSomePartners);
    }

    /// Finds all that each rule explains, if that is `least` keys or more.
    void proposeRuns(std::size_t least)
    {
        const Groups groups = groupedBy([&](const Name& name, int side) {
            if (least <= 1)
                return std::vector{name.kind};
            std::vector<std::size_t> rests;
            for (const Cut& cut : name.cuts) {
                if (m_sides[side].runCounts.at(cut.run) >= least)
                    rests.push_back(cut.rest);
            }
            return rests;
        });
        for (const auto& [hash, group] : groups) {
            if (least > 1 && group[0].size() * group[1].size() > kMostPartners * (group[0].size() + group[1].size())) {
                append(m_found.crowdedWanted, group[0]);
                append(m_found.crowdedStored, group[1]);
            } else if (m_found.crowdedWanted.empty()) {
                proposeIn(group, least > 1 ? SIZE_MAX : kSomePartners);
            }
        }
    }

    StrongestRules withStrength(std::size_t strength)
    {
        // Layers of equal size could also have changed places, but nothing speaks for that while their scopes fit.
        const bool scopesFit = m_rules.contains(kInSameScope) && m_rules.at(kInSameScope).explained.size() == strength;
        for (const auto& [rule, proposed] : m_rules) {
            if (scopesFit ? rule != kInSameScope : proposed.explained.size() != strength)
                continue;
            for (const auto& [wanted, stored] : proposed.pairs)
                m_found.proposals.push_back({wanted, stored, rule});
        }
        return std::move(m_found);
    }

    std::array<Side, 2> m_sides;
    std::unordered_set<std::int64_t> m_seen;
    std::unordered_map<std::string, Proposed> m_rules;
    StrongestRules m_found;
};

} // namespace

StrongestRules findStrongestRules(const std::vector<OpenKey>& wanted, const std::vector<OpenKey>& stored)
{
    return RuleSearch(wanted, stored).run();
}

std::string withoutNumber(const std::string& part)
{
    const std::size_t end = part.find_last_not_of("0123456789");
    return end != std::string::npos && end > 0 && end + 1 < part.size() && part[end] == '_' ? part.substr(0, end)
                                                                                            : part;
}

std::string familyOfKey(const std::string& key)
{
    return join(withoutNumbers(partsOf(key)), "/");
}

} // namespace gm
