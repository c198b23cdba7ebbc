#pragma once

// A TensorFlow model does not state where its inputs and outputs have their channels. The ops next to them tell.

#include "deploy/verify/pairing.h"

namespace gm {

/// Those of the outputs, and of the inputs that they need, that are NCHW.
std::set<Port> endsWithChannelsFirst(const ValueFlow& flow, const std::vector<Port>& outputs);

/// Those of the model whose counterparts are. A host goes by the original, whatever a repair has put next to them.
std::set<Port> endsWithChannelsFirst(const Pairing& pairing, const std::vector<Port>& outputs);

} // namespace gm
