#pragma once

#include "analysis/analysis.h"
#include "checkpoint/checkpoint.h"

namespace gm {

/// What a graph asks a checkpoint for.
struct WantedKey {
    std::string key;
    DType dtype = DType::Unknown;
    /// Of the whole tensor, also where only a slice is wanted.
    Shape shape;
    /// As in "4 2 0,2:-"; empty for the whole.
    std::string slice;
    /// The op that asks. A variable that none restores asks by its own name, and has none.
    GraphId graph = kMainGraph;
    NodeId restore = kNoNode;
    /// In the main graph.
    NodeId variable = kNoNode;
};

std::vector<WantedKey> findWantedKeys(const Analysis& analysis);

/// How the keys that a graph wants relate to those that its checkpoint has.
struct KeyMatching {
    struct Pair {
        std::string stored;
        /// Why, as in "the scope while is dropped". Empty where the names are equal.
        std::string rule;
    };

    std::vector<WantedKey> wanted;
    /// By wanted key. Only what is certain: equal names, the user's choices, and rules that have no rival.
    std::map<std::string, Pair> pairs;
    /// For each wanted key without a pair, the free keys of its dtype and shape.
    std::map<std::string, std::shared_ptr<const std::vector<std::string>>> candidates;
    /// Wanted keys for which there were too many likely partners to weigh.
    std::set<std::string> crowded;
    /// Without the slots of optimizers.
    std::vector<std::string> unused;
};

/// The snapshot must have a checkpoint.
KeyMatching matchKeys(const Analysis& analysis);

bool fits(const WantedKey& wanted, const StoredTensor& stored);

/// Turns OLD=NEW, of keys or of scopes and with the checkpoint's name on either side, into entries for
/// Variables::chosenKeys.
Result<std::map<std::string, std::string>> resolveKeyMap(const Analysis& analysis,
                                                         const std::map<std::string, std::string>& pairs);

/// The checkpoint with the keys that the graph wants.
Result<Checkpoint> renamedForGraph(const Analysis& analysis);

} // namespace gm
