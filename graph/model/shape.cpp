#include "model/shape.h"

#include "base/containers.h"
#include "base/text.h"

#include <numeric>

namespace gm {

Dim Shape::dim(std::int64_t axis) const
{
    const std::int64_t index = axis < 0 ? axis + std::ssize(m_dims) : axis;
    return index >= 0 && index < std::ssize(m_dims) ? m_dims[index] : kUnknownDim;
}

bool Shape::isFullyKnown() const
{
    return m_hasRank && std::all_of(m_dims.begin(), m_dims.end(), [](Dim size) { return size >= 0; });
}

Dim Shape::elementCount() const
{
    return isFullyKnown() ? std::accumulate(m_dims.begin(), m_dims.end(), Dim{1}, multiplyDims) : kUnknownDim;
}

Shape Shape::withDim(std::int64_t axis, Dim size) const
{
    Shape changed = *this;
    const std::int64_t index = axis < 0 ? axis + std::ssize(m_dims) : axis;
    if (index >= 0 && index < std::ssize(m_dims))
        changed.m_dims[index] = size;
    return changed;
}

Shape Shape::slice(std::int64_t begin, std::int64_t end) const
{
    if (!m_hasRank)
        return {};
    const std::int64_t count = std::ssize(m_dims);
    const std::int64_t first = std::clamp<std::int64_t>(begin < 0 ? begin + count : begin, 0, count);
    const std::int64_t last = std::clamp<std::int64_t>(end < 0 ? end + count : end, first, count);
    return Shape(Dims(m_dims.begin() + first, m_dims.begin() + last));
}

Dim addDims(Dim left, Dim right)
{
    return left < 0 || right < 0 || left > INT64_MAX - right ? kUnknownDim : left + right;
}

Dim multiplyDims(Dim left, Dim right)
{
    if (left == 0 || right == 0)
        return 0;
    return left < 0 || right < 0 || left > INT64_MAX / right ? kUnknownDim : left * right;
}

Shape concatenate(const Shape& front, const Shape& back)
{
    if (!front.hasRank() || !back.hasRank())
        return {};
    Dims dims = front.dims();
    append(dims, back.dims());
    return Shape(std::move(dims));
}

std::optional<Shape> unify(const Shape& left, const Shape& right)
{
    if (!left.hasRank() || !right.hasRank())
        return left.hasRank() ? left : right;
    if (left.rank() != right.rank())
        return std::nullopt;
    Dims dims = left.dims();
    for (int axis = 0; axis < left.rank(); ++axis) {
        const Dim other = right.dim(axis);
        if (dims[axis] >= 0 && other >= 0 && dims[axis] != other)
            return std::nullopt;
        dims[axis] = std::max(dims[axis], other);
    }
    return Shape(std::move(dims));
}

Shape generalize(const Shape& left, const Shape& right)
{
    if (!left.hasRank() || left.rank() != right.rank())
        return {};
    Dims dims = left.dims();
    for (int axis = 0; axis < left.rank(); ++axis) {
        if (dims[axis] != right.dim(axis))
            dims[axis] = kUnknownDim;
    }
    return Shape(std::move(dims));
}

std::string toString(const Shape& shape)
{
    const auto sizeText = [](Dim size) { return size == kUnknownDim ? "?" : std::to_string(size); };
    return shape.hasRank() ? "[" + join(mapped(shape.dims(), sizeText), ",") + "]" : "?";
}

std::optional<Shape> parseShape(std::string_view text)
{
    text = trimmed(text);
    if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
        text = trimmed(text.substr(1, text.size() - 2));
    Dims dims;
    for (const std::string& part : split(text, ',')) {
        const std::string_view word = trimmed(part);
        const std::optional<Dim> size = isOneOf(word, {"?", "None"}) ? kUnknownDim : parseInteger(word);
        if (!size || *size < kUnknownDim)
            return std::nullopt;
        dims.push_back(*size);
    }
    return Shape(std::move(dims));
}

} // namespace gm
