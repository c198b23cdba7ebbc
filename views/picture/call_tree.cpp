#include "picture/call_tree.h"

#include "analysis/calls.h"

#include <algorithm>

namespace gm {

CallTree::CallTree(const Analysis& analysis) : callees(analysis.snapshot().graphs.size()), callers(callees.size())
{
    if (callees.size() == 1)
        return;
    std::vector<GraphId> reached{kMainGraph};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        const GraphId graph = reached[next];
        const GraphIndex& index = analysis.graph(graph).index;
        std::set<GraphId> named;
        for (const NodeId node : index.order()) {
            for (const GraphId function : functionsUsedBy(index[node], analysis.ops())) {
                if (named.insert(function).second)
                    callees[graph].push_back(function);
                if (!callers[function].exists()) {
                    callers[function] = {graph, node};
                    reached.push_back(function);
                }
            }
        }
    }
}

} // namespace gm
