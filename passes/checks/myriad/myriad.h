#pragma once

// The parts of the check myriad-limits that follow the reader and the compiler of OpenVINO 2020.1.

#include "checks/check_context.h"

namespace gm {

/// One graph as the compiler sees it, after it has folded the constants.
struct MyriadGraph {
    explicit MyriadGraph(CheckContext& checked);

    bool hasType(NodeId id, std::initializer_list<std::string_view> types) const;
    bool feedsResult(NodeId id) const;

    CheckContext& context;
    /// Before v10, layers have the compiler's own types.
    bool isLegacy;
    /// By node: it is computed from constants and shapes alone.
    std::vector<bool> isFolded;
    /// The layers that an output needs, producers first.
    std::vector<NodeId> needed;
};

void checkMyriadScalars(const MyriadGraph& graph);
void checkMyriadLayers(const MyriadGraph& graph);

} // namespace gm
