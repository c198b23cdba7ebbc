#pragma once

#include "picture/picture.h"
#include "pipeline/pipeline.h"

namespace gm {

/// The node that the inspector's pages are about. It may be gone, or there may be none.
struct ShownNode {
    std::shared_ptr<const Diagnosis> diagnosis;
    GraphId graph = kMainGraph;
    NodeId id = kNoNode;

    const Node* node() const
    {
        return diagnosis && hasGraph(diagnosis->snapshot(), graph) ? diagnosis->snapshot().graphs[graph]->nodes.find(id)
                                                                   : nullptr;
    }

    const Analysis& analysis() const { return *diagnosis->analysis; }
    const GraphIndex& index() const { return analysis().graph(graph).index; }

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
