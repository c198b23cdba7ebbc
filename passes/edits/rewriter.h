#pragma once

#include "analysis/analysis.h"
#include "analysis/effects.h"
#include "analysis/interface.h"
#include "edits/graph_editor.h"

#include <set>

namespace gm {

struct Caveat {
    bool isLossy = false;
    std::string text;
};

enum class Varying : std::uint8_t {
    /// It is no weight: it takes an input or its shape, noise, or what a loop carries.
    AtAll,
    WithInputValues,
};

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
    void removeUnusedFunctions();
    /// For a pass that would ask after each of thousands of calls. `finish` does it.
    void removeUnusedFunctionsAtEnd() { m_endsWithSweep = true; }

    const Variables& variables() const { return *m_variables; }
    void setVariables(Variables variables) { m_variables = std::make_shared<const Variables>(std::move(variables)); }
    /// Changes what a loader finds beside the graph. A bare graph starts from nothing.
    void editMetadata(const std::function<void(Metadata&)>& edit);

    /// The model as it was when the pass began, or at the last refresh. It does not know later nodes.
    const Analysis& analysis() const { return *m_latest; }
    const Analysis& base() const { return *m_base; }
    void refresh();
    /// Analyses the edits so far, without trusting recorded shapes.
    std::unique_ptr<const Analysis> analyseStrictly(const std::function<void(AnalysisOptions&)>& adjust = {}) const;
    /// As of the analysis, but with the present dtype.
    TensorFacts facts(GraphId graph, Port port);
    /// The two parts of that.
    const TensorFacts& analysedFacts(GraphId graph, Port port) const;
    DType typeOf(GraphId graph, Port port);
    /// Whether the node may run any number of times, and not just once: it lies in a loop or a branch.
    bool isGuarded(GraphId graph, NodeId node);

    /// What analysis/dependence.h says, followed into the functions from their calls.
    bool varies(GraphId graph, Port port, Varying how);
    /// In how many branches and bodies of loops the node's outputs lie.
    int guardDepth(GraphId graph, NodeId node);

    /// Of the node as it is now.
    Effects effectsOf(GraphId graph, NodeId node) { return effects().of(this->graph(graph)[node]); }
    /// These two are as of the analysis.
    const EffectAccount& effects();
    const EffectOrder& order(GraphId graph);
    /// The nodes that name the function.
    const std::vector<std::pair<GraphId, NodeId>>& callersOf(GraphId function);
    /// The arguments or the results of a function, which no edit adds or removes.
    const std::vector<NodeId>& endsOf(GraphId function, NodeRole role);
    /// Has `node` wait for a tensor that it no longer takes, if that orders it after an effect or before a write.
    void keepWaiting(GraphId graph, NodeId node, Port source);
    /// The present inputs that order the node after an effect or before a write.
    std::vector<Port> awaitedInputs(GraphId graph, NodeId node);

    /// The inputs and outputs when the pass began.
    const Endpoints& endpoints() const { return interfaceOf(*m_base); }
    /// Whether a host knows the node by its name, so that it must keep that name and its meaning.
    bool isPublic(GraphId graph, NodeId node);

    /// A line for the pass's report.
    void note(std::string line) { m_notes.push_back(std::move(line)); }
    const std::vector<std::string>& notes() const { return m_notes; }
    /// The edits so far hold only under a condition, or change results.
    void weaken(Caveat caveat) { m_caveats.push_back(std::move(caveat)); }
    const std::vector<Caveat>& caveats() const { return m_caveats; }

    /// From now on, an attempt whose edits lose an effect, an order, a branch's anchor or a root is declined.
    void guardExactness() { m_isGuarding = true; }
    /// For a primitive that asks the account of effects itself, and may drop what it has shown never to run.
    void trust(const std::function<void()>& primitive);

    /// Runs `edits`. If they decline, takes them back and returns the reason.
    std::optional<std::string> attempt(const std::function<void()>& edits);
    Snapshot commit() const;
    /// The last commit of a pass.
    Snapshot finish();
    /// Frees the edits in a way that a stop can interrupt. Only the destructor may follow.
    void dismantle();

private:
    /// What is worked out from the analysis on first use.
    struct Derived {
        std::optional<EffectAccount> effects;
        std::map<GraphId, EffectOrder> orders;
        std::map<GraphId, std::vector<int>> depths;
        std::vector<std::vector<std::pair<GraphId, NodeId>>> callers;
        std::map<Varying, std::vector<std::vector<bool>>> varying;
    };

    void setLatest(std::shared_ptr<const Analysis> analysis);
    void checkUncheckedEdits();

    std::shared_ptr<const Analysis> m_base;
    std::shared_ptr<const Analysis> m_latest;
    /// The graph of each edit, in their order.
    std::vector<GraphId> m_editedGraphs;
    std::map<GraphId, GraphEditor> m_editors;
    std::vector<GraphId> m_removedFunctions;
    bool m_endsWithSweep = false;
    std::shared_ptr<const Variables> m_variables;
    std::shared_ptr<const Metadata> m_metadata;
    std::map<std::pair<GraphId, NodeRole>, std::vector<NodeId>> m_ends;
    std::optional<std::set<NodeId>> m_publicNodes;
    std::unique_ptr<Derived> m_derived = std::make_unique<Derived>();
    std::vector<std::string> m_notes;
    std::vector<Caveat> m_caveats;
    bool m_isGuarding = false;
    /// This many edits have been checked or trusted.
    std::size_t m_checked = 0;
};

/// Declines if the edits to a graph since the mark have lost an effect, an order between effects, the anchor of a
/// branch, or a node that the file names from outside.
void requireExact(Rewriter& rewriter, GraphId graph, std::size_t mark);

} // namespace gm
