#pragma once

#include "model/node_table.h"

namespace gm {

/// A walk over a large graph would mostly wait for memory. `soon` was `later` some steps ago, so that its own parts can
/// be found by now. As a call, GCC drops this as pure.
[[gnu::always_inline]] inline void fetchAhead(const Node* soon, const Node* later)
{
    if (soon == nullptr || later == nullptr)
        return;
    __builtin_prefetch(later);
    __builtin_prefetch(&later->attrs);
    __builtin_prefetch(&later->role);
    __builtin_prefetch(soon->name.data());
    __builtin_prefetch(soon->inputs.data());
    for (const Attribute& attribute : soon->attrs)
        __builtin_prefetch(&attribute);
}

/// For a walk in the order of ids.
[[gnu::always_inline]] inline void fetchAhead(const NodeTable& nodes, NodeId present)
{
    fetchAhead(nodes.find(present + 8), nodes.find(present + 24));
}

} // namespace gm
