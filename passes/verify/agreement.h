#pragma once

#include "model/tensor.h"

#include <optional>

namespace gm {

/// How one tensor compares with the original's.
struct Agreement {
    enum class Kind : std::uint8_t { Agrees, Differs, Unknown };

    Kind kind = Kind::Unknown;
    /// Infinite where no number can tell.
    std::optional<double> largestDifference;
    /// The rest of a sentence about the output.
    std::string detail;
    /// The largest finite magnitude in the original, for floats.
    std::optional<double> scale;
};

/// Floats may differ by `tolerance` times the largest magnitude in the original. All else has to be equal.
Agreement compareOutput(const Tensor& value, const Tensor& original, double tolerance);

} // namespace gm
