#include "verify/agreement.h"

#include "model/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

using Kind = Agreement::Kind;

/// The real and imaginary parts as a last axis.
Tensor asReals(Tensor value)
{
    if (value.dtype != DType::Complex64 && value.dtype != DType::Complex128)
        return value;
    value.dtype = value.dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    value.shape = Shape::of({value.shape.elementCount(), 2});
    return value;
}

Agreement compareFloats(const Tensor& value, const Tensor& original, double tolerance)
{
    const double difference = largestDifference(value, original).value_or(HUGE_VAL);
    const Statistics range = statisticsOf(original).value_or(Statistics());
    const double scale = std::max(-range.lowest, range.highest);
    if (difference == 0 && range.count == 0 && range.others > 0)
        return {Kind::Unknown, std::nullopt, "it is NaN or infinite throughout, in both"};
    return {difference <= tolerance * scale ? Kind::Agrees : Kind::Differs, difference,
            fmt::format("the largest difference is {:.3g}, in values of up to {:.3g}", difference, scale), scale};
}

} // namespace

Agreement compareOutput(const Tensor& value, const Tensor& original, double tolerance)
{
    if (value.dtype == DType::Unknown || original.dtype == DType::Unknown)
        return {Kind::Unknown, std::nullopt, "it holds no plain values"};
    // The width may differ, since a converter chooses it.
    const bool isAlike = value.dtype == original.dtype || (isFloat(value.dtype) && isFloat(original.dtype)) ||
                         (isInteger(value.dtype) && isInteger(original.dtype));
    if (value.shape != original.shape || !isAlike)
        return {Kind::Differs, HUGE_VAL,
                fmt::format("it is {} {}, and was {} {}", toString(value.dtype), toString(value.shape),
                            toString(original.dtype), toString(original.shape))};
    if (isFloat(asReals(value).dtype))
        return compareFloats(asReals(value), asReals(original), tolerance);
    // A double cannot tell large integers apart.
    const double difference = largestDifference(value, original).value_or(HUGE_VAL);
    if (value.dtype == original.dtype ? value == original : difference == 0)
        return {Kind::Agrees, 0, "the values are equal"};
    return {Kind::Differs, std::max(difference, 1.0),
            fmt::format("{} values have to be equal, and are not", toString(value.dtype))};
}

} // namespace gm
