#pragma once

// A real export is a network between code for the host. This finds the network, and makes a GraphDef of each side.

#include "network/node_ref.h"
#include "pipeline/pipeline.h"

namespace gm {

struct ModelPart {
    bool runsInTarget = false;
    /// Repaired for where it runs.
    Diagnosis model;
    std::vector<PerformedStep> steps;
    std::vector<PassReport> reports;
    /// A tensor has the same name in every part.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// The node that fills its tables; empty if it has none.
    std::string init;
    /// Of a part for the host: what it does that the target cannot, such as "non-max suppression".
    std::vector<std::string> duties;
};

struct Split {
    /// Where a node of the model has gone.
    struct Place {
        NodeRef source;
        /// The name that it has in the parts.
        std::string name;
        bool runsInTarget = false;
    };

    /// The percentage of the work that stays in the target, up to 99, and minus the parts that it has there.
    using Merit = std::pair<long, std::ptrdiff_t>;
    static constexpr Merit kBestMerit{99, -1};

    Merit merit() const;
    /// What the host has to do, where the cut is, and how much of the work stays in the target. Without a full stop.
    std::string sentence() const;

    /// What was cut: the model as one frozen graph without calls, and its outputs.
    Diagnosis whole;
    std::vector<std::string> outputs;
    /// Those that made it, and then those of each part.
    std::vector<PerformedStep> steps;
    std::vector<PassReport> reports;
    /// In the order in which they run. There are at least two.
    std::vector<ModelPart> parts;
    /// The part in the target that does most of the work.
    std::size_t main = 0;
    /// Of the work that stays in the target: 0.99, and "99% of the multiply-adds".
    double share = 0;
    std::string shareInWords;
    std::vector<Place> places;
    /// Those that were asked for.
    std::vector<std::string> cuts;
    /// The target would compute the whole model after end-in-detection-layer.
    bool fitsDetectionLayer = false;
};

/// What the target can compute after its automatic repairs stays in it. The cut goes through the tensors of `cuts`,
/// of which a later one may move an earlier one, and elsewhere where it is best. It takes a few trial repairs. The
/// error is the rest of a sentence.
Result<Split> splitModel(const Diagnosis& model, const std::vector<std::string>& cuts = {},
                         const ScriptLimits& limits = {});

/// The sentence of a split as a finding, to stand before those that it ends.
Finding findingOfSplit(const std::string& sentence, const Findings& others);
/// Those that its target lacks, and has no rewrite for. No trial is needed to tell that they go to the host.
std::vector<NodeRef> suppressionsForHost(const Diagnosis& model);
/// Whether the model is one that a split could help: of TensorFlow, for another runtime, and not sure to load there.
bool maySplit(const Diagnosis& model);

} // namespace gm
