#pragma once

#include "network/network.h"

namespace gm {

/// What a network starts from and ends at, in the main graph.
struct NetworkEnds {
    struct End {
        Port port;
        std::string name;
    };

    /// Empty where they were found by structure.
    std::string signature;
    std::vector<End> inputs;
    std::vector<End> outputs;
};

/// Those of that signature, else of serving_default, else of the first, else as the structure tells.
NetworkEnds findNetworkEnds(const Analysis& analysis, const std::string& signature);

} // namespace gm
