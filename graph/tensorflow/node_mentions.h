#pragma once

// The places where a MetaGraph names nodes of its graph: savers, collections, signatures, assets and the object graph.

#include "tensorflow/wire.h"

#include <functional>

namespace gm {

/// Gives the name to write in place of a node's, or nothing if the node is gone.
using Renamer = std::function<std::optional<std::string>(const std::string&)>;

/// For a top-level field of a MetaGraph.
bool mentionsNodes(const wire::Field& field);
/// The new payload of such a field; nothing if all of it has to go.
std::optional<Rope> rewriteMentions(const wire::Field& field, const Renamer& rename);
/// For one input or output of a signature, which may be sparse or composite.
std::vector<std::string> nodesInTensorEntry(std::string_view entry);

} // namespace gm
