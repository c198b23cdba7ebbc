#pragma once

// Makes the smaller models that are run by `verify --locate` and `reduce`.

#include "analysis/analysis.h"
#include "pipeline/recipe.h"

namespace gm {

class Library;
using AnalysisPtr = std::shared_ptr<const Analysis>;

/// A frozen model without its signatures and all else that a GraphDef lacks.
Result<AnalysisPtr> asGraphDef(const Analysis& frozen);
/// A frozen GraphDef of the default signature, since no signature names a part. IR stays as it is.
Result<AnalysisPtr> bareModel(const Analysis& model, const std::shared_ptr<const Library>& library);
/// Null if the last step changes nothing.
AnalysisPtr afterSteps(const AnalysisPtr& model, const std::shared_ptr<const Library>& library,
                       const std::vector<Step>& steps);

/// What the outputs need. The tensors of `fed` become inputs of these shapes.
AnalysisPtr cutOut(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed = {});

} // namespace gm
