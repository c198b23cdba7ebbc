#pragma once

#include "analysis/analysis.h"
#include "network/node_ref.h"

namespace gm {

/// What a node of the main graph was in an earlier state of its model: itself, or the node that edits made it from.
NodeRef findSource(const Analysis& earlier, const Node& node);
/// No file holds provenance, so this hands it on to a model that was written and read again.
void copyProvenance(const Snapshot& written, Snapshot& read);

} // namespace gm
