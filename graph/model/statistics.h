#pragma once

#include "model/tensor.h"

#include <array>

namespace gm {

/// Of the finite elements of a tensor.
struct Statistics {
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    double deviation = 0;
    Dim count = 0;
    Dim zeros = 0;
    /// NaN and infinity.
    Dim others = 0;
    /// From the lowest value to the highest.
    std::array<Dim, 48> histogram{};
};

/// Nothing for a tensor without real numbers. It reads only what is stored, however large the shape.
std::optional<Statistics> statisticsOf(const Tensor& tensor);
/// "min -0.5, mean 0.01, max 0.5"
std::string toString(const Statistics& statistics);

/// Nothing unless both hold real numbers in one shape. Infinite where only one has NaN.
std::optional<double> largestDifference(const Tensor& left, const Tensor& right);

/// Of the elements that are stored.
bool holdsInfinity(const Tensor& tensor);

} // namespace gm
