#pragma once

#include "canvas/box_content.h"
#include "canvas/compose.h"

namespace gm {

/// What does not change when a scope opens.
struct DrawingBasis {
    explicit DrawingBasis(const DrawingRequest& request);

    bool serves(const DrawingRequest& request) const;
    bool isLeftOut(NodeId node) const { return lens.kind == Lens::Kind::Neighbourhood && !isInLens[node]; }

    std::shared_ptr<const Diagnosis> diagnosis;
    GraphId graph;
    Lens lens;
    bool isDark;
    const GraphIndex& index;
    BoxContent content;
    std::vector<bool> isInLens;
    ScopeTree tree;
    std::vector<FaultCount> faults;

private:
    std::vector<bool> nodesWithoutBox() const;
};

} // namespace gm
