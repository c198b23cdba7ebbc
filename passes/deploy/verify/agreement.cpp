#include "deploy/verify/agreement.h"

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

/// How large the ordinary elements are, without such as a masked logit of -1e9. Values below 1 may be what is left of
/// a cancellation, so they never count for less than that.
double bulkOf(const std::vector<double>& values, const std::vector<double>& originals)
{
    constexpr double kGap = 300;
    constexpr double kTopOverQuartile = 10;
    std::vector<double> sizes;
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (const double size = std::max(std::abs(values[at]), std::abs(originals[at]));
            size > 0 && std::isfinite(size))
            sizes.push_back(size);
    }
    std::ranges::sort(sizes);
    const auto gap =
        std::ranges::adjacent_find(sizes, [](double one, double next) { return next > kGap * std::max(one, 1.0); });
    const auto count = gap == sizes.end() ? std::ssize(sizes) : gap - sizes.begin() + 1;
    return count == 0 ? 1 : std::max(1.0, std::min(sizes[count - 1], kTopOverQuartile * sizes[count / 4]));
}

/// Elements far above `bulk` are left out, since they alone would decide it.
std::optional<double> cosineOf(const std::vector<double>& values, const std::vector<double>& originals, double bulk)
{
    double product = 0;
    double own = 0;
    double other = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (!std::isfinite(values[at] * originals[at]) || std::abs(originals[at]) > 300 * bulk)
            continue;
        product += values[at] * originals[at];
        own += values[at] * values[at];
        other += originals[at] * originals[at];
    }
    const double cosine = product / std::sqrt(own) / std::sqrt(other);
    return std::isfinite(cosine) ? std::optional(std::clamp(cosine, -1.0, 1.0)) : std::nullopt;
}

/// Classes that the original ties, within `margin`, count as the same.
bool hasSameTopClass(const std::vector<double>& values, const std::vector<double>& originals, Dim classes,
                     double margin)
{
    for (Dim row = 0; row < std::ssize(values); row += classes) {
        const auto top = std::max_element(values.begin() + row, values.begin() + row + classes) - values.begin();
        if (originals[top] + margin < *std::max_element(originals.begin() + row, originals.begin() + row + classes))
            return false;
    }
    return true;
}

Agreement compareFloats(const Tensor& value, const Tensor& original, const Tolerance& tolerance)
{
    const std::vector<double> values = value.numbers();
    const std::vector<double> originals = original.numbers();
    const double scale = largestMagnitudeOf(original);
    const double bulk = bulkOf(values, originals);
    const double least = std::min(bulk, std::max(scale, tolerance.usualScale));
    Agreement agreement{.scale = scale, .cosine = cosineOf(values, originals, bulk), .unit = least};
    double largest = 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (values[at] == originals[at] || (std::isnan(values[at]) && std::isnan(originals[at])) ||
            (tolerance.skipsInfinities && std::isinf(originals[at])))
            continue;
        const bool isFinite = std::isfinite(values[at] - originals[at]);
        const double difference = isFinite ? std::abs(values[at] - originals[at]) : HUGE_VAL;
        const double error = isFinite ? difference / std::max(std::abs(originals[at]), least) : HUGE_VAL;
        largest = std::max(largest, difference);
        agreement.error = std::max(agreement.error, error);
        if (error > tolerance.share)
            agreement.differing.push_back(static_cast<Dim>(at));
    }
    if (largest == 0 && std::ranges::none_of(originals, [](double number) { return std::isfinite(number); }))
        return {Kind::Unknown, std::nullopt, "it is NaN or infinite throughout, in both"};
    if (const Dim classes = original.shape.dim(-1); classes > 1)
        agreement.isTopClassSame = hasSameTopClass(values, originals, classes, tolerance.share * least);
    agreement.kind = agreement.differing.empty() ? Kind::Agrees : Kind::Differs;
    agreement.largestDifference = largest;
    agreement.detail = fmt::format("the largest difference is {:.3g}, in values of up to {:.3g}", largest, scale);
    if (!agreement.differing.empty() && largest <= tolerance.share * scale) {
        const Dim first = agreement.differing.front();
        agreement.detail += fmt::format(", of which {:.6g} was {:.6g}", values[first], originals[first]);
    }
    return agreement;
}

Agreement compareExactly(const Tensor& value, const Tensor& original)
{
    Agreement agreement{Kind::Agrees, 0, "the values are equal"};
    const std::size_t size = value.dtype == original.dtype ? elementSize(value.dtype) : 0;
    double largest = 1;
    for (Dim at = 0; at < value.shape.elementCount(); ++at) {
        bool isSame = value.numberAt(at) == original.numberAt(at);
        // A double cannot tell large integers apart.
        if (size > 0)
            isSame = value.data.view().substr(at * size, size) == original.data.view().substr(at * size, size);
        else if (value.dtype == DType::String)
            isSame = value.strings.at(at) == original.strings.at(at);
        if (!isSame) {
            agreement.differing.push_back(at);
            largest = std::fmax(largest, std::abs(value.numberAt(at) - original.numberAt(at)));
        }
    }
    if (agreement.differing.empty())
        return agreement;
    agreement.kind = Kind::Differs;
    agreement.largestDifference = largest;
    agreement.error = HUGE_VAL;
    agreement.detail = fmt::format("{} values have to be equal, and {} of {} are not", toString(value.dtype),
                                   agreement.differing.size(), value.shape.elementCount());
    return agreement;
}

} // namespace

double largestMagnitudeOf(const Tensor& value)
{
    const Statistics range = statisticsOf(value).value_or(Statistics());
    return std::max({0.0, -range.lowest, range.highest});
}

Agreement compareOutput(const Tensor& value, const Tensor& original, const Tolerance& tolerance)
{
    if (value.dtype == DType::Unknown || original.dtype == DType::Unknown)
        return {Kind::Unknown, std::nullopt, "it holds no plain values"};
    // The width may differ, since a converter chooses it.
    const bool isAlike = value.dtype == original.dtype || (isFloat(value.dtype) && isFloat(original.dtype)) ||
                         (isInteger(value.dtype) && isInteger(original.dtype));
    if (value.shape != original.shape || !isAlike)
        return {.kind = Kind::Differs,
                .largestDifference = HUGE_VAL,
                .detail = fmt::format("it is {} {}, and was {} {}", toString(value.dtype), toString(value.shape),
                                      toString(original.dtype), toString(original.shape)),
                .error = HUGE_VAL};
    if (value.shape.elementCount() == 0)
        return {Kind::Unknown, std::nullopt, "it is empty in both"};
    return isFloat(asReals(value).dtype) ? compareFloats(asReals(value), asReals(original), tolerance)
                                         : compareExactly(value, original);
}

std::string describeAgreement(const Agreement& agreement)
{
    std::string text = agreement.detail;
    if (agreement.cosine)
        text += fmt::format("; the cosine is {:.6f}", *agreement.cosine);
    if (agreement.isTopClassSame)
        text += *agreement.isTopClassSame ? "; the top class agrees" : "; the top class DIFFERS";
    return text;
}

} // namespace gm
