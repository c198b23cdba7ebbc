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
    /// Of the two as vectors, for floats that are not all zero.
    std::optional<double> cosine;
    /// Whether each row has its largest value in the same place, for floats with rows of several values.
    std::optional<bool> isTopClassSame;
    /// For a lossy precision, over all samples: the root mean square of the difference, as a share of the original's.
    std::optional<double> loss;
    /// The same for the share of rows whose top class is the original's, or of integers that are equal.
    std::optional<double> topClassShare;
    /// The largest difference of an element, as a share of what it is measured against.
    double error = 0;
    /// What floats of a smaller magnitude are measured against.
    double unit = 0;
    /// The places of the elements that differ by more than the tolerance.
    std::vector<Dim> differing;
};

struct Tolerance {
    double share = 0;
    /// The size of the output on ordinary inputs. A run in which all values vanish is not held to their own size.
    double usualScale = 0;
    /// The original's infinities are an overflow, and count for nothing.
    bool skipsInfinities = false;
};

/// Of its finite elements.
double largestMagnitudeOf(const Tensor& value);
/// A float may differ by a share of its own magnitude, or of that of the bulk of the output if that is more. All else
/// has to be equal.
Agreement compareOutput(const Tensor& value, const Tensor& original, const Tolerance& tolerance);
/// The detail, with the cosine and the top class.
std::string describeAgreement(const Agreement& agreement);

} // namespace gm
