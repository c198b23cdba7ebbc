#pragma once

#include "model/snapshot.h"

namespace gm {

/// The MetaGraph of the file, which may be empty, with the tags, the signatures and the main op that edits have given
/// it. Nodes keep their names in the file. Throws wire::Malformed.
Bytes withLoaderEdits(const Bytes& metaGraph, const Metadata& edited);

} // namespace gm
