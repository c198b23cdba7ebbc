#pragma once

// One node as text: a NodeDef as a text proto, or a layer as XML. Large tensors and bodies are left out.

#include "base/result.h"
#include "model/snapshot.h"

namespace gm {

Result<std::string> sourceOfNode(const Snapshot& snapshot, GraphId graph, NodeId node);
/// The error names the line.
Result<Node> parseNodeSource(const Snapshot& snapshot, GraphId graph, std::string_view text);

} // namespace gm
