#include "analysis/roots.h"

namespace gm {

std::vector<LocatedRoot> rootsOf(const Snapshot& snapshot, const GraphIndex& main)
{
    std::vector<LocatedRoot> roots;
    static const Root kSaver{Root::Kind::Saver};
    static const Root kRestore{Root::Kind::Restore};
    const AddedVariables& added = snapshot.variables.added;
    for (const LocatedRoot& root :
         {LocatedRoot{&kSaver, added.filename}, {&kSaver, added.save}, {&kRestore, added.restore}}) {
        if (main.graph().nodes.find(root.node) != nullptr)
            roots.push_back(root);
    }
    if (!snapshot.metadata)
        return roots;
    for (const Root& root : snapshot.metadata->roots) {
        const bool servesVariables = root.kind >= Root::Kind::Restore;
        const NodeId node = main.find(snapshot.presentName(root.node));
        if (node != kNoNode && !(servesVariables && snapshot.variables.areFrozen))
            roots.push_back({&root, node});
    }
    return roots;
}

std::vector<NodeId> rootsOf(const Snapshot& snapshot, const GraphIndex& main, Root::Kind kind)
{
    std::vector<NodeId> nodes;
    for (const auto& [root, node] : rootsOf(snapshot, main)) {
        if (root->kind == kind)
            nodes.push_back(node);
    }
    return nodes;
}

} // namespace gm
