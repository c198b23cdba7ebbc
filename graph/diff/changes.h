#pragma once

#include "model/snapshot.h"

namespace gm {

enum class ChangeKind : std::uint8_t { Added, Removed, Changed };

struct Change {
    ChangeKind kind = ChangeKind::Changed;
    GraphId graph = kMainGraph;
    /// kNoNode for a whole function that is removed, and for a part of the metadata that has changed.
    NodeId node = kNoNode;
    std::string name;

    bool isOfMetadata() const { return node == kNoNode && kind == ChangeKind::Changed; }
};

/// `after` must descend from `before`, so that ids mean the same in both.
std::vector<Change> changesBetween(const Snapshot& before, const Snapshot& after);
/// "3 nodes changed, 1 added"
std::string summarize(const std::vector<Change>& changes);

} // namespace gm
