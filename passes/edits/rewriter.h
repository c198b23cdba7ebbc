#pragma once

#include "analysis/endpoints.h"
#include "edits/graph_editor.h"

#include <set>

namespace gm {

/// One transaction on a model. The snapshot that it starts from never changes.
class Rewriter {
public:
    explicit Rewriter(std::shared_ptr<const Analysis> base);

    GraphEditor& graph(GraphId id);
    GraphEditor& main() { return graph(kMainGraph); }
    /// Without the functions that were removed.
    std::vector<GraphId> graphIds() const;
    /// The graphs in which what the analysis knows holds for every run. A loader may call the functions of an object
    /// graph with anything.
    std::vector<GraphId> graphsWithKnownCallers() const;
    void removeFunction(GraphId id) { m_removedFunctions.push_back(id); }

    Variables& variables() { return m_variables; }

    /// The model as it was when the pass began, or at the last refresh. It does not know later nodes.
    const Analysis& analysis() const { return *m_latest; }
    const Analysis& base() const { return *m_base; }
    void refresh();
    /// Analyses the edits so far, without trusting recorded shapes.
    std::unique_ptr<const Analysis> analyseStrictly(const std::function<void(AnalysisOptions&)>& adjust = {}) const;
    /// As of the analysis, but with the present dtype.
    TensorFacts facts(GraphId graph, Port port);
    /// Whether the node may run any number of times, and not just once: it lies in a loop or a branch.
    bool isGuarded(GraphId graph, NodeId node);

    /// The inputs and outputs when the pass began.
    const Endpoints& endpoints();
    /// Whether a host knows the node by its name, so that it must keep that name and its meaning.
    bool isPublic(GraphId graph, NodeId node);
    /// The nodes that a loader runs or feeds by name.
    std::vector<NodeId> loaderNodes();

    /// Runs `edits`. If they decline, takes them back and returns the reason.
    std::optional<std::string> attempt(const std::function<void()>& edits);
    Snapshot commit() const;

private:
    std::shared_ptr<const Analysis> m_base;
    std::shared_ptr<const Analysis> m_latest;
    std::map<GraphId, GraphEditor> m_editors;
    std::vector<GraphId> m_removedFunctions;
    Variables m_variables;
    std::optional<Endpoints> m_endpoints;
    std::optional<std::set<NodeId>> m_publicNodes;
    std::map<GraphId, std::vector<bool>> m_conditionalNodes;
};

} // namespace gm
