#include "model/rounding.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

double bitsOfHalf(double number)
{
    constexpr double kSign = 0x8000;
    constexpr double kInfinity = 0x7c00;
    constexpr int kLowestExponent = -14;
    if (!std::isfinite(number))
        return std::isnan(number) ? kInfinity + 1 : kInfinity + (number < 0 ? kSign : 0);
    // A significand that rounds up to 2 carries into the exponent, as it should.
    const int exponent = number == 0 ? kLowestExponent : std::max(std::ilogb(number), kLowestExponent);
    const double bits =
        std::nearbyint(std::ldexp(std::abs(number), 10 - exponent)) + ((exponent - kLowestExponent) << 10);
    return std::min(bits, kInfinity) + (std::signbit(number) ? kSign : 0);
}

} // namespace

std::optional<Tensor> roundedTensor(DType type, const Shape& shape, std::vector<double> numbers)
{
    if (type != DType::Float16)
        return isWritableAsNumbers(type) ? std::optional(makeTensor(type, shape, numbers)) : std::nullopt;
    std::ranges::transform(numbers, numbers.begin(), bitsOfHalf);
    Tensor value = makeTensor(DType::UInt16, shape, numbers);
    value.dtype = type;
    return value;
}

} // namespace gm
