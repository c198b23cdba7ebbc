#pragma once

#include "model/snapshot.h"

namespace gm {

/// The fields of a MetaGraph that describe the snapshot's added variables and their saver. Empty if it has none.
Rope encodeAddedVariables(const Snapshot& snapshot);

} // namespace gm
