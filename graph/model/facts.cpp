#include "model/facts.h"

#include <algorithm>

namespace gm {
namespace {

bool isSameNumber(double left, double right)
{
    return left == right || (std::isnan(left) && std::isnan(right));
}

Contents generalize(const Contents& left, const Contents& right)
{
    Contents both{.dtype = left.dtype == right.dtype ? left.dtype : DType::Unknown,
                  .shape = generalize(left.shape, right.shape),
                  .written = left.written ? left.written : right.written,
                  .length = left.length == right.length ? left.length : kUnknownDim,
                  .isFrozen = left.isFrozen && right.isFrozen};
    if (left.written && right.written)
        both.written = generalize(*left.written, *right.written);
    if (left.components == right.components)
        both.components = left.components;
    return both;
}

} // namespace

std::int64_t toInteger(double number)
{
    constexpr double kLargest = 0x1p62;
    return std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -kLargest, kLargest));
}

Shape Contents::elementShape() const
{
    return written ? unify(shape, *written).value_or(shape) : shape;
}

bool TensorFacts::hasAllValues() const
{
    return values && std::ranges::none_of(*values, [](double number) { return std::isnan(number); });
}

std::optional<double> TensorFacts::singleValue() const
{
    return values && values->size() == 1 && hasAllValues() ? std::optional(values->front()) : std::nullopt;
}

bool operator==(const TensorFacts& left, const TensorFacts& right)
{
    const bool sameValues =
        left.values == right.values ||
        (left.values && right.values && std::ranges::equal(*left.values, *right.values, isSameNumber));
    const bool sameContents =
        left.contents == right.contents || (left.contents && right.contents && *left.contents == *right.contents);
    return left.dtype == right.dtype && left.shape == right.shape && left.constant == right.constant && sameValues &&
           sameContents;
}

TensorFacts generalize(const TensorFacts& left, const TensorFacts& right)
{
    if (left == right)
        return left;
    TensorFacts both{.dtype = left.dtype, .shape = generalize(left.shape, right.shape)};
    if (left.values && right.values && left.shape == right.shape) {
        Numbers values = *left.values;
        for (std::size_t at = 0; at < values.size(); ++at) {
            if (values[at] != (*right.values)[at])
                values[at] = kUnknownNumber;
        }
        both.values = std::make_shared<const Numbers>(std::move(values));
    }
    if (left.contents && right.contents)
        both.contents = std::make_shared<const Contents>(generalize(*left.contents, *right.contents));
    return both;
}

std::string toString(const TensorFacts& facts)
{
    const std::string type = facts.dtype == DType::Unknown ? "?" : toString(facts.dtype);
    return facts.shape.hasRank() ? type + " " + toString(facts.shape) : type;
}

} // namespace gm
