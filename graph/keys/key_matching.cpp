#include "keys/key_matching.h"

#include "base/text.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

/// Past this many pairs of equal shape, the user has to say.
constexpr std::size_t kMostPairs = 2000000;
constexpr const char* kChosen = "it was chosen";
constexpr const char* kInSameScope = "weights and biases are called kernel and bias";

using Parts = std::vector<std::string>;
using Proposal = std::pair<std::string, std::string>;

std::string withoutNumber(const std::string& part)
{
    const std::size_t end = part.find_last_not_of("0123456789");
    return end != std::string::npos && end > 0 && end + 1 < part.size() && part[end] == '_' ? part.substr(0, end)
                                                                                            : part;
}

Parts withoutNumbers(Parts parts)
{
    std::ranges::transform(parts, parts.begin(), withoutNumber);
    return parts;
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

bool isOptimizerSlot(const std::string& key)
{
    const std::string last = withoutNumber(key.substr(key.rfind('/') + 1));
    return key.find(".OPTIMIZER_SLOT") != std::string::npos || key.starts_with("optimizer/") ||
           key == kObjectGraphKey ||
           isOneOf(last, {"Adam", "Adamax", "Momentum", "RMSProp", "Adagrad", "Adadelta", "Ftrl",
                          "ExponentialMovingAverage", "adam_m", "adam_v", "beta1_power", "beta2_power"});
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

class Matcher {
public:
    Matcher(const Checkpoint& checkpoint, KeyMatching& matching) : m_checkpoint(checkpoint), m_matching(matching) {}

    void pair(const std::string& wanted, const std::string& stored, std::string rule)
    {
        m_matching.pairs[wanted] = {stored, std::move(rule)};
        m_taken.insert(stored);
    }

    void infer()
    {
        collectRules();
        // Rules that explain more go first, so that a coincidence cannot take a key from the real cause.
        while (true) {
            std::size_t best = 0;
            for (auto& [rule, proposals] : m_rules) {
                std::erase_if(proposals, [&](const Proposal& proposal) { return !isOpen(proposal); });
                best = std::max(best, strengthOf(proposals));
            }
            if (best == 0)
                break;
            applyRulesOfStrength(best);
        }
        withdrawShifts();
        for (auto& [wanted, candidates] : m_matching.candidates)
            std::erase_if(candidates, [&](const std::string& stored) { return m_taken.contains(stored); });
        std::erase_if(m_matching.candidates, [&](const auto& entry) { return m_matching.pairs.contains(entry.first); });
        for (const auto& [key, stored] : m_checkpoint.tensors) {
            if (!m_taken.contains(key) && !isOptimizerSlot(key))
                m_matching.unused.push_back(key);
        }
    }

private:
    bool isOpen(const Proposal& proposal) const
    {
        return !m_matching.pairs.contains(proposal.first) && !m_taken.contains(proposal.second) &&
               !m_disputedWanted.contains(proposal.first) && !m_disputedStored.contains(proposal.second);
    }

    static std::size_t strengthOf(const std::vector<Proposal>& proposals)
    {
        std::set<std::string_view> explained;
        for (const Proposal& proposal : proposals)
            explained.insert(proposal.first);
        return explained.size();
    }

    /// Keys that differ only in their numbers, and hold the same dtype and shape.
    static std::string familyOf(const std::string& key, const StoredTensor& stored)
    {
        return fmt::format("{} {} {}", join(withoutNumbers(partsOf(key)), "/"), toString(stored.dtype),
                           toString(stored.shape));
    }

    std::string storedFamilyOf(const std::string& key) const
    {
        const StoredTensor& stored = m_checkpoint.tensors.at(key);
        return familyOf(stored.variableName.empty() ? key : stored.variableName, stored);
    }

    /// Where the numbering of layers has shifted, some names still fit, and belong to other layers. So a family is
    /// paired only if one rule pairs all of it, on both sides.
    void withdrawShifts()
    {
        std::map<std::string, std::set<std::string>> rules;
        const auto familiesOf = [&](const std::string& wanted, const std::string& stored) {
            return std::array{"graph " + familyOf(wanted, m_checkpoint.tensors.at(stored)), storedFamilyOf(stored)};
        };
        for (const auto& [wanted, pair] : m_matching.pairs) {
            for (const std::string& family : familiesOf(wanted, pair.stored)) {
                if (pair.rule != kChosen)
                    rules[family].insert(pair.rule);
            }
        }
        for (const auto& [wanted, candidates] : m_matching.candidates) {
            if (!m_matching.pairs.contains(wanted) && !candidates.empty())
                rules[familiesOf(wanted, candidates.front()).front()].insert("no pair");
        }
        for (const auto& [key, stored] : m_checkpoint.tensors) {
            if (!m_taken.contains(key))
                rules[storedFamilyOf(key)].insert("no pair");
        }
        std::erase_if(m_matching.pairs, [&](const auto& entry) {
            const auto& [wanted, pair] = entry;
            const bool isDoubtful =
                !pair.rule.empty() && pair.rule != kChosen &&
                std::ranges::any_of(familiesOf(wanted, pair.stored),
                                    [&](const std::string& family) { return rules[family].size() > 1; });
            if (isDoubtful)
                m_taken.erase(pair.stored);
            return isDoubtful;
        });
    }

    void collectRules()
    {
        std::size_t count = 0;
        for (const WantedKey& wanted : m_matching.wanted) {
            if (m_matching.pairs.contains(wanted.key) || !m_matching.candidates.try_emplace(wanted.key).second)
                continue;
            const Parts parts = partsOf(wanted.key);
            for (const auto& [key, stored] : m_checkpoint.tensors) {
                if (m_taken.contains(key) || !fits(wanted, stored) ||
                    isOptimizerSlot(key) != isOptimizerSlot(wanted.key))
                    continue;
                if (++count > kMostPairs)
                    return m_rules.clear();
                m_matching.candidates[wanted.key].push_back(key);
                const bool isByObject = !stored.variableName.empty();
                std::optional<std::string> rule = ruleBetween(parts, partsOf(isByObject ? stored.variableName : key));
                if (stored.variableName == wanted.key)
                    rule = "the checkpoint names its keys by objects";
                if (rule)
                    m_rules[*rule].emplace_back(wanted.key, key);
            }
        }
    }

    void applyRulesOfStrength(std::size_t strength)
    {
        // Layers of equal size could also have changed places, but nothing speaks for that while their scopes fit.
        const bool scopesFit = m_rules.contains(kInSameScope) && strengthOf(m_rules.at(kInSameScope)) == strength;
        std::map<Proposal, std::string> offered;
        for (const auto& [rule, proposals] : m_rules) {
            const bool applies = scopesFit ? rule == kInSameScope : strengthOf(proposals) == strength;
            for (const Proposal& proposal : applies ? std::span(proposals) : std::span<const Proposal>())
                offered.emplace(proposal, rule);
        }
        std::map<std::string_view, int> perWanted;
        std::map<std::string_view, int> perStored;
        for (const auto& [proposal, rule] : offered) {
            ++perWanted[proposal.first];
            ++perStored[proposal.second];
        }
        for (const auto& [proposal, rule] : offered) {
            if (perWanted[proposal.first] == 1 && perStored[proposal.second] == 1) {
                pair(proposal.first, proposal.second, rule);
            } else {
                m_disputedWanted.insert(proposal.first);
                m_disputedStored.insert(proposal.second);
            }
        }
    }

    const Checkpoint& m_checkpoint;
    KeyMatching& m_matching;
    std::set<std::string> m_taken;
    std::set<std::string> m_disputedWanted;
    std::set<std::string> m_disputedStored;
    std::map<std::string, std::vector<Proposal>> m_rules;
};

std::map<std::string, std::string> pairsUnder(const Checkpoint& checkpoint, const std::string& inCheckpoint,
                                              const std::vector<WantedKey>& wantedKeys, const std::string& inGraph)
{
    std::map<std::string, std::string> chosen;
    for (const WantedKey& wanted : wantedKeys) {
        const std::string rest = wanted.key.starts_with(inGraph) ? wanted.key.substr(inGraph.size()) : "";
        const bool isInScope = wanted.key == inGraph || rest.starts_with('/') ||
                               (!rest.empty() && (inGraph.empty() || inGraph.ends_with('/')));
        std::string stored = inCheckpoint.empty() && rest.starts_with('/') ? rest.substr(1) : inCheckpoint + rest;
        if (isInScope && checkpoint.tensors.contains(stored))
            chosen[wanted.key] = std::move(stored);
    }
    return chosen;
}

} // namespace

bool fits(const WantedKey& wanted, const StoredTensor& stored)
{
    return wanted.dtype == stored.dtype && unify(wanted.shape, stored.shape);
}

KeyMatching matchKeys(const Analysis& analysis)
{
    const Snapshot& snapshot = analysis.snapshot();
    KeyMatching matching{.wanted = findWantedKeys(analysis)};
    Matcher matcher(*snapshot.variables.checkpoint, matching);
    std::set<std::string_view> givenAway;
    for (const auto& [wanted, stored] : snapshot.variables.chosenKeys)
        givenAway.insert(stored);
    for (const WantedKey& wanted : matching.wanted) {
        const auto chosen = snapshot.variables.chosenKeys.find(wanted.key);
        if (chosen != snapshot.variables.chosenKeys.end() && chosen->second != wanted.key &&
            snapshot.variables.checkpoint->tensors.contains(chosen->second))
            matcher.pair(wanted.key, chosen->second, kChosen);
        else if (snapshot.variables.checkpoint->tensors.contains(wanted.key) &&
                 (chosen != snapshot.variables.chosenKeys.end() || !givenAway.contains(wanted.key)))
            matcher.pair(wanted.key, wanted.key, "");
    }
    matcher.infer();
    return matching;
}

Result<std::map<std::string, std::string>> resolveKeyMap(const Analysis& analysis,
                                                         const std::map<std::string, std::string>& pairs)
{
    const Checkpoint& checkpoint = *analysis.snapshot().variables.checkpoint;
    const std::vector<WantedKey> wanted = findWantedKeys(analysis);
    std::map<std::string, std::string> all;
    for (const auto& [one, other] : pairs) {
        std::map<std::string, std::string> chosen = pairsUnder(checkpoint, one, wanted, other);
        if (chosen.empty())
            chosen = pairsUnder(checkpoint, other, wanted, one);
        if (chosen.empty())
            return fail("{}={} pairs no key of the checkpoint with one that the graph asks for.", one, other);
        for (const auto& [key, stored] : chosen)
            all[key] = stored;
    }
    return all;
}

Result<Checkpoint> renamedForGraph(const Analysis& analysis)
{
    std::map<std::string, std::string> newNames;
    for (const auto& [wanted, pair] : matchKeys(analysis).pairs) {
        if (!newNames.emplace(pair.stored, wanted).second)
            return fail("{} is paired with both {} and {}.", pair.stored, newNames[pair.stored], wanted);
    }
    // The slots of an optimizer follow their variable, so that training can go on.
    const Checkpoint& checkpoint = *analysis.snapshot().variables.checkpoint;
    for (const auto& [key, stored] : checkpoint.tensors) {
        const auto owner = isOptimizerSlot(key) ? newNames.find(key.substr(0, key.rfind('/'))) : newNames.end();
        if (owner != newNames.end() && owner->first != key)
            newNames.emplace(key, owner->second + key.substr(key.rfind('/')));
    }
    return withKeysRenamed(checkpoint, newNames);
}

} // namespace gm
