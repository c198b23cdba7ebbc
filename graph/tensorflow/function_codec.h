#pragma once

#include "model/snapshot.h"

namespace gm {

/// The graph holds the arguments first, then the body, then the results.
Graph decodeFunction(const Bytes& message);
Rope encodeFunction(const Graph& function);

} // namespace gm
