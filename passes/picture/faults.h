#pragma once

#include "analysis/analysis.h"
#include "checks/finding.h"

namespace gm {

/// The worst findings at a node, or anywhere in a box.
struct FaultCount {
    Severity severity = Severity::Note;
    int count = 0;

    void add(Severity other);
};

/// What is wrong with an edge, in a few words.
std::string shortFault(const GraphAnalysis& graph, const Finding& finding);

} // namespace gm
