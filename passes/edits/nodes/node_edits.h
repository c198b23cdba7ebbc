#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Has the node compute `results`, one for each output. It keeps its name and its control edges, and what is no longer
/// needed goes. Declines if an output without a result is in use.
void replaceNode(Rewriter& rewriter, GraphId graph, NodeId id, const std::vector<Port>& results);

/// Rewrites the dims and precisions of every port from inference.
void declarePorts(Rewriter& rewriter);

/// Gives the layers that a pass has added or rewired what IR asks of them: an id, an opset and ports.
void completeLayers(Rewriter& rewriter);
/// The first opset that has the type, as a layer names it.
Attr opsetFor(std::string_view type);

// Edits that a person has typed.

/// As the op declares it, else as the node has it; empty if neither says.
std::string kindOfAttribute(const Node& node, const OpSignature* op, std::string_view name);

void setAttributeText(Rewriter& rewriter, GraphId graph, NodeId node, const std::string& name, std::string_view text);
/// Changes what differs between the node's source and `text`, so that what the source leaves out stays.
void setNodeSource(Rewriter& rewriter, GraphId graph, NodeId node, std::string_view text);

} // namespace gm
