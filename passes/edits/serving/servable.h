#pragma once

// What a loader asks of a SavedModel. Each does nothing where that is there already.

#include "edits/rewriter.h"

namespace gm {

void setServingTag(Rewriter& rewriter);
/// Repeats the chosen signature, or the only one, as serving_default. Without any, the inputs and outputs make one.
void setDefaultSignature(Rewriter& rewriter, const std::string& chosen);
/// Adds a state to each signature whose outputs depend on it.
void addStateToSignatures(Rewriter& rewriter, NodeId input, NodeId output);
/// Has the main op fill the tables. Where a table has several initializers, one must be among `chosen` or run by them.
void registerTableInitializers(Rewriter& rewriter, const std::vector<NodeId>& chosen);

} // namespace gm
