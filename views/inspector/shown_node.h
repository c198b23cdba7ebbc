#pragma once

#include "network/node_ref.h"
#include "pipeline/pipeline.h"

namespace gm {

/// What a node has computed in a run, and what the original has.
struct ComparedTensors {
    NodeRef node;
    Tensor value;
    Tensor original;
};

/// The node that the inspector's pages are about. It may be gone, or there may be none.
struct ShownNode {
    std::shared_ptr<const Diagnosis> diagnosis;
    GraphId graph = kMainGraph;
    NodeId id = kNoNode;

    const Node* node() const
    {
        const bool hasGraph = diagnosis && graph >= 0 && graph < std::ssize(diagnosis->snapshot().graphs) &&
                              diagnosis->snapshot().graphs[graph];
        return hasGraph ? diagnosis->snapshot().graphs[graph]->nodes.find(id) : nullptr;
    }

    /// A hand edit of this node, by one of the built-in passes.
    Step edit(std::string pass, PassArguments arguments) const
    {
        arguments.emplace("node", node()->name);
        return inGraph({Step::Kind::Pass, std::move(pass), std::move(arguments)});
    }

    Step inGraph(Step step) const
    {
        if (graph != kMainGraph)
            step.arguments["graph"] = diagnosis->snapshot().graphs[graph]->name;
        return step;
    }
};

} // namespace gm
