#pragma once

#include "analysis/analysis.h"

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

} // namespace gm
