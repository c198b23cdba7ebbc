#pragma once

#include "analysis/graph_index.h"
#include "model/facts.h"
#include "ops/rule_settings.h"

#include <set>

namespace gm {

/// Inputs that an op cannot take.
struct ShapeProblem {
    NodeId node = kNoNode;
    ShapeConflict conflict;
    /// As the rule saw them.
    std::vector<Shape> inputShapes;
};

/// An entry of _output_shapes that contradicts inference.
struct StaleNote {
    Port tensor;
    Shape recorded;
    Shape inferred;
};

struct Inference {
    /// By tensor number.
    std::vector<TensorFacts> facts;
    std::vector<ShapeProblem> problems;
    std::vector<StaleNote> staleNotes;
    /// For IR, by tensor number: whether a rule gave the facts, and not just the declared port.
    std::vector<bool> isDerived;
};

/// The results of a node that calls functions, or nothing if they cannot be told.
using CallEvaluator = std::function<std::optional<std::vector<TensorFacts>>(NodeId, std::vector<TensorFacts>)>;

struct InferenceSetup {
    RuleSettings settings;
    /// Recorded shapes may be untrue, so edits that must be exact do without them.
    bool trustsNotes = true;
    /// What is known of a placeholder or an argument from outside. It refines what the node declares.
    std::unordered_map<NodeId, TensorFacts> given;
    /// Nodes that a caller may feed, whatever they would compute.
    std::set<NodeId> fed;
    CallEvaluator evaluateCall;
};

/// What was inferred, with the same setup, for the index that another is an update of.
struct EarlierInference {
    const GraphIndex* index = nullptr;
    const Inference* inference = nullptr;
};

/// Visits each node once, as TensorFlow's importer does. What this finds wrong, the importer refuses.
Inference inferAsImporter(const GraphIndex& index, const InferenceSetup& setup, EarlierInference earlier = {});

/// Follows loops to a fixed point and calls into their functions, to refine `imported`. It lists only new problems.
Inference inferDeeply(const GraphIndex& index, const InferenceSetup& setup, const Inference& imported);

/// Whether inferDeeply could learn anything more.
bool hasHiddenFlow(const GraphIndex& index);

} // namespace gm
