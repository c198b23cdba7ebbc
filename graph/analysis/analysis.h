#pragma once

#include "analysis/frames.h"
#include "analysis/inference.h"
#include "analysis/op_lookup.h"
#include "targets/target.h"

#include <mutex>

namespace gm {

struct ModelInterface;

struct AnalysisOptions {
    /// It gives way to targetFor the model, so null means the default.
    TargetPtr target;
    /// Shapes to try, by the name of a placeholder.
    std::map<std::string, Shape> inputShapes;
    /// Values to assume for scalar placeholders.
    std::map<NodeId, double> assumedValues;
    bool trustsNotes = true;
    bool tracksLargeValues = false;

    friend bool operator==(const AnalysisOptions&, const AnalysisOptions&) = default;
};

/// All that is known of one graph.
struct GraphAnalysis {
    GraphAnalysis(GraphId graphId, GraphIndex indexed) : id(graphId), index(std::move(indexed)), frames(index) {}
    GraphAnalysis(const GraphAnalysis&) = delete;
    GraphAnalysis& operator=(const GraphAnalysis&) = delete;

    /// Unknown for a port that does not exist.
    const TensorFacts& facts(Port port) const;
    const TensorFacts& inputFacts(NodeId node, int slot) const { return facts(index.input(node, slot)); }
    const Shape& inputShape(NodeId node, int slot) const { return inputFacts(node, slot).shape; }
    const Shape& outputShape(NodeId node) const { return facts({node, 0}).shape; }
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
    /// A node or a gradient leads to it, and not just the object graph.
    bool isCalled = true;
    /// The main graph leads to it through calls and loops alone, with no branch to choose.
    bool isAlwaysCalled = true;
};

using GraphAnalyses = std::span<const std::unique_ptr<GraphAnalysis>>;

/// What a user of the model feeds and fetches.
struct Endpoints {
    std::vector<NodeId> inputs;
    std::vector<Port> outputs;
};

/// A snapshot with its edges resolved and its dtypes, shapes and loops inferred. It never changes, so threads share it.
class Analysis {
public:
    /// With the analysis of an earlier state of the same model, it works only on what the edits since then reach.
    explicit Analysis(Snapshot model, AnalysisOptions options = {}, const Analysis* earlier = nullptr);
    Analysis& operator=(const Analysis&) = delete;

    /// The same model for another target. Where that infers alike, the two share all their work.
    std::shared_ptr<const Analysis> forTarget(const TargetPtr& other) const;

    const Snapshot& snapshot() const { return m_model->snapshot; }
    const AnalysisOptions& options() const { return m_options; }
    const Target& target() const { return *m_options.target; }
    const DialectRules& dialect() const { return ops().dialect(); }
    const OpLookup& ops() const { return m_model->ops; }
    const GraphAnalysis& graph(GraphId id) const { return *m_model->graphs[id]; }
    const GraphAnalysis& main() const { return graph(kMainGraph); }

private:
    struct Model {
        Model(Snapshot analysed, const Target& target)
            : snapshot(std::move(analysed)), ops(snapshot, target.signatures), graphs(snapshot.graphs.size())
        {
        }

        Snapshot snapshot;
        OpLookup ops;
        std::vector<std::unique_ptr<GraphAnalysis>> graphs;
        /// interface.h works these out on first use.
        std::once_flag onceForInterface;
        std::shared_ptr<const ModelInterface> interface;
        std::once_flag onceForState;
        std::vector<NodeId> stateWrites;
    };

    friend const ModelInterface& interfaceOf(const Analysis& analysis);
    friend const std::vector<NodeId>& stateWritesOf(const Analysis& analysis);

    Analysis(const Analysis&) = default;

    InferenceSetup commonSetup() const;
    InferenceSetup mainSetup() const;

    void analyseGraph(GraphId id, GraphIndex index, const GraphAnalysis* earlier = nullptr);
    bool hasSameOps(const Analysis& earlier) const;

    AnalysisOptions m_options;
    std::shared_ptr<Model> m_model;
};

/// The shape that a placeholder allows, minding that old files wrote "unknown" as they now write "scalar".
Shape declaredInputShape(const Node& placeholder, const Versions& versions);

} // namespace gm
