#pragma once

#include "analysis/interface.h"
#include "analysis/reachability.h"

namespace gm {

inline Endpoints findEndpoints(const Analysis& analysis)
{
    return interfaceOf(analysis);
}

inline std::vector<Port> outputsOfSignature(const Analysis& analysis, std::string_view name)
{
    return interfaceOf(analysis).outputsOf(name);
}

} // namespace gm
