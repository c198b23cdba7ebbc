#pragma once

#include "analysis/analysis.h"

namespace gm {

/// How a host calls a model. Its outputs go by the signatures, and without any by structure: results that nothing
/// consumes, other than those of savers, summaries, training and the plumbing of control flow.
struct ModelInterface : Endpoints {
    struct Entry {
        std::string key;
        Port port;
    };
    /// With those of its tensors that the graph still has, in the order of the file.
    struct Signature {
        std::string name;
        std::vector<Entry> inputs;
        std::vector<Entry> outputs;
    };

    /// Null unless a client can call one of that name.
    const Signature* findSignature(std::string_view name) const;
    std::vector<Port> outputsOf(std::string_view signature) const;
    /// Each tensor once.
    std::vector<Port> outputsOfAll(const std::vector<std::string>& names) const;

    /// Those that a client can call.
    std::vector<Signature> signatures;
    /// By node of the main graph: whether the outputs depend on it.
    std::vector<bool> isNeeded;
};

/// Worked out on first use. It lasts as long as the analysis.
const ModelInterface& interfaceOf(const Analysis& analysis);
/// The writes of the main graph that store what a later run reads, by id. They are worked out once too, but apart,
/// since that takes much longer and few ask.
const std::vector<NodeId>& stateWritesOf(const Analysis& analysis);

/// The outputs of a graph without signatures, as ModelInterface describes them.
std::vector<Port> unconsumedResults(const Analysis& model);
/// By node id: what serves only to initialize, save, restore or update variables.
std::vector<bool> nonInferenceNodesOf(const GraphIndex& index);

/// What an entry of a signature names, by whatever name its node has now. The node may be gone, or lack that output.
Port tensorOf(const Analysis& analysis, const SignatureTensor& entry);
/// As an entry of a signature, with its name for a key.
SignatureTensor describeTensor(const GraphAnalysis& graph, Port port);
/// The default signature of a model that has none.
ServingSignature proposeSignature(const Analysis& analysis);

} // namespace gm
