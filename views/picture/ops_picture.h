#pragma once

#include "picture/composition.h"
#include "picture/ops_boxes.h"

namespace gm {

/// What does not change in Ops when a scope opens.
struct OpsBasis {
    explicit OpsBasis(const PictureRequest& request);

    bool serves(const PictureRequest& request) const;

    std::shared_ptr<const Diagnosis> diagnosis;
    const GraphAnalysis& graph;
    Lens lens;
    OpsBoxes boxes;
    // By node.
    std::vector<bool> isInLens;
    std::vector<bool> isInline;
    ScopeTree tree;
    /// By scope.
    std::vector<FaultCount> faults;
};

/// The Ops view.
Picture composeOps(const std::shared_ptr<const OpsBasis>& basis, const PictureRequest& request, const LayOut& layOut);

} // namespace gm
