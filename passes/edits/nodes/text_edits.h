#pragma once

// Edits that a person has typed.

#include "edits/rewriter.h"

namespace gm {

/// As the op declares it, else as the node has it; empty if neither says.
std::string kindOfAttribute(const Node& node, const OpSignature* op, std::string_view name);

void setAttributeText(Rewriter& rewriter, GraphId graph, NodeId node, const std::string& name, std::string_view text);
/// Changes what differs between the node's source and `text`, so that what the source leaves out stays.
void setNodeSource(Rewriter& rewriter, GraphId graph, NodeId node, std::string_view text);

} // namespace gm
