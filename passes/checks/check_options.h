#pragma once

namespace gm {

struct CheckOptions {
    /// Looks for NaN and infinity, which reads every weight.
    bool readsWeights = false;
    /// The consumer needs every size of every input.
    bool needsFixedShapes = false;
};

} // namespace gm
