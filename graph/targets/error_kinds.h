#pragma once

#include "base/result.h"

#include <vector>

namespace gm {

/// A family of messages that a consumer prints.
struct ErrorKind {
    std::vector<std::string> phrases;
    /// The checks whose findings can cause it.
    std::vector<std::string> checks;
    std::string advice;
    /// The consumer gave up on sizes that the model leaves open.
    bool needsFixedShapes = false;
};

/// Reads a target's errors.json, in which the first kind that matches counts.
Result<std::vector<ErrorKind>> readErrorKinds(std::string_view text);

} // namespace gm
