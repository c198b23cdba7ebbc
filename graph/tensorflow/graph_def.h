#pragma once

#include "model/snapshot.h"

namespace gm {

/// Throws wire::Malformed.
Snapshot decodeGraphDef(const Bytes& message);
/// Keeps the bytes and the place of all that was not edited.
Rope encodeGraphDef(const Snapshot& snapshot);

} // namespace gm
