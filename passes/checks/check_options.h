#pragma once

#include <string_view>

namespace gm {

struct CheckOptions {
    /// Looks for NaN and infinity, which reads every weight.
    bool readsWeights = false;
    /// An optional check to run, though the target does not turn it on.
    std::string_view extraCheck;
};

} // namespace gm
