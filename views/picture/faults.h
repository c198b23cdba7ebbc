#pragma once

#include "analysis/analysis.h"
#include "checks/finding.h"

namespace gm {

/// The worst findings at a node, or anywhere in a box.
struct FaultCount {
    Severity severity = Severity::Note;
    int count = 0;

    void add(Severity other, int times = 1);
};

/// By node of that graph: the faults in the functions and bodies that it leads to, if there are any.
std::map<NodeId, FaultCount> faultsBehindCalls(const Analysis& analysis, const Findings& findings, GraphId graph);

/// The network draws no edge from a constant, and that can be told before it is projected.
bool liesAtConstant(const Analysis& analysis, const Finding& finding);

/// What is wrong with an edge, in a few words.
std::string shortFault(const GraphAnalysis& graph, const Finding& finding);

} // namespace gm
