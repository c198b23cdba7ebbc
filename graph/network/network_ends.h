#pragma once

#include "analysis/interface.h"

namespace gm {

/// What a network starts from and ends at, in the main graph. They have no name where they were found by structure.
using NetworkEnds = ModelInterface::Signature;

/// Those of that signature, else of serving_default, else of the first, else as the structure tells.
NetworkEnds findNetworkEnds(const Analysis& analysis, const std::string& signature);

} // namespace gm
