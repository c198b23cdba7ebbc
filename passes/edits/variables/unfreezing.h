#pragma once

#include "edits/rewriter.h"

namespace gm {

/// Makes a variable of each constant, with its initializer, and adds a saver and a checkpoint for them all.
/// The map tells which are trainable.
void unfreezeConstants(Rewriter& rewriter, const std::map<NodeId, bool>& constants);

} // namespace gm
