#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Makes constants of the variables that the outputs need, with their values from the checkpoint, and removes all
/// that the outputs do not need.
void freezeVariables(Rewriter& rewriter, const std::vector<Port>& asked);

/// Has the restore ops ask for the keys that the checkpoint has.
void renameRestoredKeys(Rewriter& rewriter);

} // namespace gm
