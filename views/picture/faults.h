#pragma once

#include "analysis/analysis.h"
#include "checks/finding.h"
#include "network/node_ref.h"

namespace gm {

/// Pictures mark errors and warnings, and no notes.
inline bool isFault(const Finding& finding)
{
    return finding.severity != Severity::Note;
}

inline NodeRef nodeOf(const Finding& finding)
{
    return {finding.graph, finding.node};
}

/// The worst findings at a node, or anywhere in a box.
struct FaultCount {
    Severity severity = Severity::Note;
    int count = 0;

    void add(Severity other, int times = 1);
    /// Of three characters at most.
    std::string text() const { return count > 99 ? "99+" : std::to_string(count); }
};

/// Finds the faults of a node among findings, which have to outlive it.
class FaultIndex {
public:
    explicit FaultIndex(const Findings& findings);

    std::span<const Finding* const> at(NodeRef node) const;
    /// The first that lies on the edge into that input, or null.
    const Finding* atInput(NodeRef node, int slot) const;

private:
    /// Sorted by their nodes.
    std::vector<const Finding*> m_faults;
};

/// By node of that graph: the faults in the functions and bodies that it leads to, if there are any.
std::map<NodeId, FaultCount> faultsInCallees(const Analysis& analysis, const Findings& findings, GraphId graph);

/// What is wrong with an edge, in a few words.
std::string shortFault(const Analysis& analysis, const Finding& finding);

} // namespace gm
