#include "model/statistics.h"

#include "base/little_endian.h"
#include "base/system.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gm {
namespace {

/// Calls `visit(value, how often it stands there)`.
template <typename Visit>
void forEachValue(const Tensor& tensor, const Visit& visit)
{
    constexpr Dim kValuesBetweenReleases = 1 << 22;
    const Dim count = tensor.shape.elementCount();
    const Dim stored = std::min(count, tensor.storedCount());
    for (Dim at = 0; at < stored; ++at) {
        visit(tensor.numberAt(at), 1);
        if ((at + 1) % kValuesBetweenReleases == 0)
            releasePages(tensor.data.view());
    }
    if (stored < count)
        visit(tensor.numberAt(stored), count - stored);
}

} // namespace

std::optional<Statistics> statisticsOf(const Tensor& tensor)
{
    if (!tensor.holdsNumbers())
        return std::nullopt;
    Statistics all;
    forEachValue(tensor, [&](double value, Dim times) {
        if (!std::isfinite(value)) {
            all.others += times;
            return;
        }
        all.lowest = all.count == 0 ? value : std::min(all.lowest, value);
        all.highest = all.count == 0 ? value : std::max(all.highest, value);
        all.count += times;
        all.zeros += value == 0 ? times : 0;
        all.mean += value * static_cast<double>(times);
    });
    const auto count = static_cast<double>(std::max<Dim>(all.count, 1));
    all.mean /= count;
    const auto bins = static_cast<double>(all.histogram.size());
    forEachValue(tensor, [&](double value, Dim times) {
        if (!std::isfinite(value))
            return;
        all.deviation += (value - all.mean) * (value - all.mean) * static_cast<double>(times);
        const double place = (value - all.lowest) / (all.highest - all.lowest);
        all.histogram[static_cast<std::size_t>(std::isfinite(place) ? std::min(place * bins, bins - 1) : bins / 2)] +=
            times;
    });
    all.deviation = std::sqrt(all.deviation / count);
    return all;
}

std::string toString(const Statistics& statistics)
{
    return fmt::format("min {:.6g}, mean {:.6g}, max {:.6g}{}", statistics.lowest, statistics.mean, statistics.highest,
                       statistics.others == 0 ? "" : fmt::format(", {} NaN or infinite", statistics.others));
}

std::optional<double> largestDifference(const Tensor& left, const Tensor& right)
{
    if (left.shape != right.shape || !left.holdsNumbers() || !right.holdsNumbers())
        return std::nullopt;
    double largest = 0;
    const Dim count = std::min(left.shape.elementCount(), std::max(left.storedCount(), right.storedCount()) + 1);
    for (Dim at = 0; at < count; ++at) {
        const double one = left.numberAt(at);
        const double other = right.numberAt(at);
        if (one != other && !(std::isnan(one) && std::isnan(other)))
            largest = std::isnan(one - other) ? HUGE_VAL : std::max(largest, std::abs(one - other));
    }
    return largest;
}

bool holdsInfinity(const Tensor& tensor)
{
    return std::ranges::any_of(std::views::iota(Dim{0}, tensor.storedCount()), [&](Dim at) {
        // Rules ask this of every weight.
        return std::isinf(tensor.dtype == DType::Float32 ? loadLittleEndian<float>(tensor.data.view(), at)
                                                         : tensor.numberAt(at));
    });
}

} // namespace gm
