#include "keys/key_matching.h"

#include "base/containers.h"
#include "base/text.h"
#include "keys/key_rules.h"

#include <set>

namespace gm {
namespace {

constexpr const char* kChosen = "it was chosen";

bool isOptimizerSlot(const std::string& key)
{
    const std::string last = withoutNumber(key.substr(key.rfind('/') + 1));
    return key.find(".OPTIMIZER_SLOT") != std::string::npos || key.starts_with("optimizer/") ||
           key == kObjectGraphKey ||
           isOneOf(last, {"Adam", "Adamax", "Momentum", "RMSProp", "Adagrad", "Adadelta", "Ftrl",
                          "ExponentialMovingAverage", "adam_m", "adam_v", "beta1_power", "beta2_power"});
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
        collectOpenKeys();
        // Rules that explain more go first, so that a coincidence cannot take a key from the real cause.
        while (!m_wanted.empty() && !m_stored.empty() && settle(findStrongestRules(m_wanted, m_stored))) {
        }
        withdrawShifts();
        for (const std::shared_ptr<std::vector<std::string>>& keys : m_keysThatFit)
            std::erase_if(*keys, [&](const std::string& stored) { return m_taken.contains(stored); });
        std::erase_if(m_matching.candidates, [&](const auto& entry) { return m_matching.pairs.contains(entry.first); });
        for (const auto& [key, stored] : m_checkpoint.tensors) {
            if (!m_taken.contains(key) && !isOptimizerSlot(key))
                m_matching.unused.push_back(key);
        }
    }

private:
    /// Keys that differ only in their numbers, and hold the same dtype and shape.
    static std::string familyOf(const std::string& key, const StoredTensor& stored)
    {
        return fmt::format("{} {} {}", familyOfKey(key), toString(stored.dtype), toString(stored.shape));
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
            if (!m_matching.pairs.contains(wanted) && !candidates->empty())
                rules[familiesOf(wanted, candidates->front()).front()].insert("no pair");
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

    static std::string fitOf(const std::string& key, DType dtype, const Shape& shape)
    {
        return fmt::format("{} {} {}", isOptimizerSlot(key), toString(dtype), toString(shape));
    }

    void collectOpenKeys()
    {
        std::map<std::string, int> numbers;
        std::map<int, const WantedKey*> partlyKnown;
        for (const WantedKey& wanted : m_matching.wanted) {
            if (m_matching.pairs.contains(wanted.key) || m_matching.candidates.contains(wanted.key))
                continue;
            const auto [entry, isNew] =
                numbers.try_emplace(fitOf(wanted.key, wanted.dtype, wanted.shape), static_cast<int>(numbers.size()));
            if (isNew)
                m_keysThatFit.push_back(std::make_shared<std::vector<std::string>>());
            if (!wanted.shape.isFullyKnown())
                partlyKnown.emplace(entry->second, &wanted);
            m_matching.candidates[wanted.key] = m_keysThatFit[entry->second];
            m_wanted.push_back({.key = wanted.key, .fits = {entry->second}});
        }
        for (const auto& [key, stored] : m_checkpoint.tensors) {
            if (m_wanted.empty() || m_taken.contains(key))
                continue;
            OpenKey open{key, stored.variableName};
            if (const auto same = numbers.find(fitOf(key, stored.dtype, stored.shape));
                same != numbers.end() && !partlyKnown.contains(same->second))
                open.fits.push_back(same->second);
            for (const auto& [number, wanted] : partlyKnown) {
                if (fits(*wanted, stored) && isOptimizerSlot(key) == isOptimizerSlot(wanted->key))
                    open.fits.push_back(number);
            }
            for (const int number : open.fits)
                m_keysThatFit[number]->push_back(key);
            if (!open.fits.empty())
                m_stored.push_back(std::move(open));
        }
    }

    /// Pairs the keys that have no rival, and leaves the others to the user. Returns whether there were any.
    bool settle(const StrongestRules& rules)
    {
        std::vector<int> perWanted(m_wanted.size());
        std::vector<int> perStored(m_stored.size());
        for (const KeyProposal& proposal : rules.proposals) {
            ++perWanted[proposal.wanted];
            ++perStored[proposal.stored];
        }
        for (const auto& [wanted, stored, rule] : rules.proposals) {
            if (perWanted[wanted] == 1 && perStored[stored] == 1)
                pair(m_wanted[wanted].key, m_stored[stored].key, rule);
        }
        for (const int wanted : rules.crowdedWanted) {
            ++perWanted[wanted];
            m_matching.crowded.insert(m_wanted[wanted].key);
        }
        for (const int stored : rules.crowdedStored)
            ++perStored[stored];
        const auto dropCounted = [](std::vector<OpenKey>& keys, const std::vector<int>& counts) {
            return std::erase_if(keys, [&](const OpenKey& key) { return counts[&key - keys.data()] > 0; });
        };
        dropCounted(m_stored, perStored);
        return dropCounted(m_wanted, perWanted) > 0;
    }

    const Checkpoint& m_checkpoint;
    KeyMatching& m_matching;
    std::set<std::string> m_taken;
    std::vector<OpenKey> m_wanted;
    std::vector<OpenKey> m_stored;
    /// By the numbers of OpenKey::fits.
    std::vector<std::shared_ptr<std::vector<std::string>>> m_keysThatFit;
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
    const Checkpoint& checkpoint = *snapshot.variables.checkpoint;
    Matcher matcher(checkpoint, matching);
    std::set<std::string_view> givenAway;
    for (const auto& [wanted, stored] : snapshot.variables.chosenKeys)
        givenAway.insert(stored);
    for (const WantedKey& wanted : matching.wanted) {
        const std::string* chosen = findIn(snapshot.variables.chosenKeys, wanted.key);
        if (chosen != nullptr && *chosen != wanted.key && checkpoint.tensors.contains(*chosen))
            matcher.pair(wanted.key, *chosen, kChosen);
        else if (checkpoint.tensors.contains(wanted.key) && (chosen != nullptr || !givenAway.contains(wanted.key)))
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
