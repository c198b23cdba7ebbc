#pragma once

#include "diff/changes.h"

namespace gm {

/// A node that differs between two models.
struct Difference {
    ChangeKind kind = ChangeKind::Changed;
    /// Empty for the main graph.
    std::string function;
    /// Where it lies in the later model. A removed node has only a graph, if that.
    GraphId graph = kNoGraph;
    NodeId id = kNoNode;
    /// Null on the side that lacks it. The earlier one names its inputs as the later model does.
    std::shared_ptr<const Node> was;
    std::shared_ptr<const Node> is;
    /// Between two values of one shape.
    std::optional<double> largestDifference;

    const std::string& name() const { return (is ? is : was)->name; }
    /// One line per difference, such as "T: resource → float32".
    std::vector<std::string> details() const;
    /// The node's lines, behind "-", "+" or a blank.
    std::string asTextDiff() const;
};

/// Compares any two models. Nodes and functions are paired by name and then by structure, so order does not count.
std::vector<Difference> compareModels(const Snapshot& before, const Snapshot& after);
/// `after` must descend from `before`, so that ids mean the same in both.
std::vector<Difference> compareRevisions(const Snapshot& before, const Snapshot& after);

std::string_view toString(ChangeKind kind);

} // namespace gm
