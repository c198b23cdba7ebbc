#pragma once

#include "analysis/changes.h"

namespace gm {

struct Difference {
    ChangeKind kind = ChangeKind::Changed;
    /// Empty for the main graph.
    std::string function;
    std::string node;
    std::vector<std::string> details;
};

/// Compares any two models. Nodes and functions are paired by name, so their order does not count.
std::vector<Difference> differencesByName(const Snapshot& before, const Snapshot& after);

std::string_view toString(ChangeKind kind);

} // namespace gm
