#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Removes those of the nodes that nothing uses, then what only they used, and so on. Inputs, outputs and nodes with
/// side effects stay.
void removeIfUnused(Rewriter& rewriter, GraphId graph, std::vector<NodeId> candidates);

/// Removes all of the main graph that the tensors do not need. What fills their variables and tables stays, and
/// so do the roots that a loader needs for them.
void keepOnly(Rewriter& rewriter, const std::vector<Port>& tensors);

void removeUnusedFunctions(Rewriter& rewriter);
/// Also the functions that only it holds. It stays where there is no signature to call instead.
void dropObjectGraph(Rewriter& rewriter, std::string_view reason);
/// An object graph holds on to every function. It goes only if one that no node calls is too new for the target.
void removeUncalledFunctionsInTheWay(Rewriter& rewriter);

} // namespace gm
