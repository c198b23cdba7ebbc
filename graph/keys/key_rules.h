#pragma once

#include <string>
#include <vector>

namespace gm {

inline constexpr const char* kInSameScope = "weights and biases are called kernel and bias";

/// A key that has no partner yet.
struct OpenKey {
    std::string key;
    /// The name of its variable, where a checkpoint has that beside the key.
    std::string variableName;
    /// Numbers for dtypes and shapes. Two keys can be a pair only if they share one.
    std::vector<int> fits;
};

struct KeyProposal {
    /// Positions in the two lists.
    int wanted = 0;
    int stored = 0;
    std::string rule;
};

struct StrongestRules {
    /// Where a key has many partners, only some are listed, but always more than one.
    std::vector<KeyProposal> proposals;
    /// Wanted and stored keys with too many likely partners to weigh. There are no proposals if there are these.
    std::vector<int> crowdedWanted;
    std::vector<int> crowdedStored;
};

/// Of the rules that turn wanted names into stored ones, those that explain the most keys.
StrongestRules findStrongestRules(const std::vector<OpenKey>& wanted, const std::vector<OpenKey>& stored);

/// "dense" for "dense_2".
std::string withoutNumber(const std::string& part);
/// The key with one word for each kind of weight, and without the numbers of its scopes.
std::string familyOfKey(const std::string& key);

} // namespace gm
