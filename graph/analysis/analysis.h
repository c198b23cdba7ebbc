#pragma once

#include "analysis/frames.h"
#include "analysis/inference.h"
#include "analysis/op_lookup.h"

namespace gm {

struct AnalysisOptions {
    /// It gives way to targetFor the model.
    const Target* target = &defaultTarget();
    /// Shapes to try, by the name of a placeholder.
    std::map<std::string, Shape> inputShapes;
    /// Values to assume for scalar placeholders.
    std::map<NodeId, double> assumedValues;
    bool trustsNotes = true;
    bool computesWeights = false;

    friend bool operator==(const AnalysisOptions&, const AnalysisOptions&) = default;
};

/// All that is known of one graph.
struct GraphAnalysis {
    GraphAnalysis(GraphId graphId, const Graph& graph, const OpLookup& ops, const GraphAnalysis* earlier)
        : id(graphId), index(graph, ops, earlier != nullptr ? &earlier->index : nullptr), frames(index)
    {
    }
    GraphAnalysis(const GraphAnalysis&) = delete;
    GraphAnalysis& operator=(const GraphAnalysis&) = delete;

    /// Unknown for a port that does not exist.
    const TensorFacts& facts(Port port) const;
    const TensorFacts& inputFacts(NodeId node, int slot) const { return facts(index.input(node, slot)); }
    /// What the op's signature asks of each input; nothing if that cannot be told.
    std::optional<std::vector<DType>> expectedTypes(NodeId node) const;

    GraphId id;
    GraphIndex index;
    Frames frames;
    Inference imported;
    /// Empty where it would add nothing.
    Inference deep;
    /// A loader may run or build it.
    bool isInUse = true;
    /// The main graph leads to it through calls and loops alone, with no branch to choose.
    bool isAlwaysCalled = true;
};

/// A snapshot with its edges resolved and its dtypes, shapes and loops inferred. It never changes, so threads share it.
class Analysis {
public:
    /// With the analysis of an earlier state of the same model, it works only on what the edits since then reach.
    explicit Analysis(Snapshot snapshot, AnalysisOptions options = {}, const Analysis* earlier = nullptr);
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;

    const Snapshot& snapshot() const { return m_snapshot; }
    const AnalysisOptions& options() const { return m_options; }
    const Target& target() const { return *m_options.target; }
    const OpLookup& ops() const { return m_ops; }
    const GraphAnalysis& graph(GraphId id) const { return *m_graphs[id]; }
    const GraphAnalysis& main() const { return graph(kMainGraph); }

private:
    InferenceSetup commonSetup() const;
    InferenceSetup mainSetup() const;
    void refine();
    bool differsOnlyInMainGraph(const Analysis& earlier) const;

    Snapshot m_snapshot;
    AnalysisOptions m_options;
    OpLookup m_ops;
    std::vector<std::unique_ptr<GraphAnalysis>> m_graphs;
};

/// The shape that a placeholder allows, minding that old files wrote "unknown" as they now write "scalar".
Shape declaredInputShape(const Node& placeholder, const Versions& versions);

} // namespace gm
