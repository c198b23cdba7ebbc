#pragma once

// Where a model can be taken apart, for `verify --locate` and `reduce`.

#include "analysis/analysis.h"
#include "network/node_ref.h"
#include "pipeline/recipe.h"

namespace gm {

class Library;
using AnalysisPtr = std::shared_ptr<const Analysis>;

/// A frozen GraphDef of the default signature, since no signature names a part. IR stays as it is.
Result<AnalysisPtr> bareModel(const Analysis& model, const std::shared_ptr<const Library>& library);
/// Null if the last step changes nothing.
AnalysisPtr afterSteps(const AnalysisPtr& model, const std::shared_ptr<const Library>& library,
                       const std::vector<Step>& steps);

/// All that the roots need, with each node as late as its consumer allows.
std::vector<NodeId> orderOfUse(const GraphIndex& index, const std::vector<NodeId>& roots);
/// Outside of every loop and branch, and of plain numbers.
std::vector<bool> markFetchable(const GraphAnalysis& graph);
/// The fetchable tensors that the inputs' values lead to, on the way to the outputs and in order. Without copies.
std::vector<Port> innerTensorsOf(const GraphAnalysis& graph, const std::vector<Port>& outputs);

/// What the outputs need. The tensors of `fed` become inputs of these shapes.
AnalysisPtr cutOut(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed = {});

} // namespace gm
