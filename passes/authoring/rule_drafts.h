#pragma once

// Scripts that the window writes for the user.

#include "analysis/analysis.h"
#include "network/node_ref.h"
#include "pipeline/recipe.h"

namespace gm {

/// A rule that matches these nodes, and whose fix computes the same until it is edited. The error is a sentence.
Result<std::string> draftRule(const GraphAnalysis& graph, const std::vector<NodeId>& nodes,
                              const DialectRules& dialect);

/// Puts an expression in `x` on the edge into `input` of the node, or with no input on all edges from its first output.
Step stepToInsert(std::string_view expression, const std::string& node, std::optional<int> input);

struct RuleMatches {
    std::vector<NodeRef> nodes;
    /// Of the node that was asked about: its name, and for each rule whether it matches there, or why not.
    std::string askedName;
    std::vector<std::string> explanation;
};

/// The nodes that the rules of a script are for. The error is that of the script.
Result<RuleMatches> matchesOfScript(const std::shared_ptr<const Analysis>& model, std::string_view source,
                                    const ScriptLimits& limits, NodeRef asked = {});

} // namespace gm
