#pragma once

#include "pipeline/pipeline.h"

namespace gm {

/// The graph in Graphviz's language, with its faults marked. Scopes are opened for as long as it stays readable.
std::string dotOfGraph(const Diagnosis& diagnosis, GraphId graph = kMainGraph);
/// The nodes and what lies within `reach` edges of them.
std::string dotAround(const Diagnosis& diagnosis, GraphId graph, const std::vector<NodeId>& nodes, int reach);
/// `format` is svg, png or dot.
Result<std::string> renderDot(const std::string& dot, const std::string& format);

} // namespace gm
