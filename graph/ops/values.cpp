#include "ops/values.h"

namespace gm {
namespace {

Dims stridesOf(const Shape& shape)
{
    Dims strides(shape.rank(), 1);
    for (int axis = shape.rank() - 2; axis >= 0; --axis)
        strides[axis] = multiplyDims(strides[axis + 1], shape.dim(axis + 1));
    return strides;
}

/// The elements at every sum of one offset per axis.
Numbers elementsAt(const Numbers& values, const std::vector<Dims>& offsetsPerAxis)
{
    Dims positions{0};
    for (const Dims& offsets : offsetsPerAxis) {
        Dims longer;
        for (const Dim position : positions) {
            for (const Dim offset : offsets)
                longer.push_back(position + offset);
        }
        positions = std::move(longer);
    }
    Numbers picked;
    picked.reserve(positions.size());
    for (const Dim position : positions)
        picked.push_back(values[position]);
    return picked;
}

} // namespace

Dims indexRange(Dim first, Dim count, Dim step)
{
    Dims indices;
    for (Dim at = 0; at < count; ++at)
        indices.push_back(first + (at * step));
    return indices;
}

Numbers pickElements(const TensorFacts& tensor, const std::vector<std::optional<Dims>>& picks)
{
    if (!tensor.values || tensor.values->empty())
        return {};
    const Dims strides = stridesOf(tensor.shape);
    std::vector<Dims> offsets;
    for (int axis = 0; axis < tensor.shape.rank(); ++axis) {
        const Dim size = tensor.shape.dim(axis);
        const std::optional<Dims> pick = axis < std::ssize(picks) ? picks[axis] : std::nullopt;
        offsets.push_back(pick ? *pick : indexRange(0, size));
        for (Dim& index : offsets.back()) {
            if (index < 0 || index >= size)
                return {};
            index *= strides[axis];
        }
    }
    return elementsAt(*tensor.values, offsets);
}

Numbers pickAlongAxis(const TensorFacts& tensor, int axis, Dims indices)
{
    std::vector<std::optional<Dims>> picks(axis);
    picks.emplace_back(std::move(indices));
    return pickElements(tensor, picks);
}

Numbers broadcastElements(const TensorFacts& tensor, const Shape& shape)
{
    if (!tensor.values || shape.elementCount() == 0)
        return Numbers(shape.elementCount(), kUnknownNumber);
    if (tensor.shape == shape)
        return *tensor.values;
    const Dims strides = stridesOf(tensor.shape);
    std::vector<Dims> offsets;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const int own = axis - (shape.rank() - tensor.shape.rank());
        offsets.push_back(indexRange(0, shape.dim(axis), own < 0 || tensor.shape.dim(own) == 1 ? 0 : strides[own]));
    }
    return elementsAt(*tensor.values, offsets);
}

Numbers transposeElements(const TensorFacts& tensor, const Dims& permutation)
{
    if (!tensor.values || tensor.values->empty())
        return {};
    const Dims strides = stridesOf(tensor.shape);
    std::vector<Dims> offsets;
    for (const Dim axis : permutation)
        offsets.push_back(indexRange(0, tensor.shape.dim(axis), strides[axis]));
    return elementsAt(*tensor.values, offsets);
}

Numbers interleave(std::span<const Numbers> parts, Dim rounds)
{
    Numbers joined;
    for (Dim round = 0; round < rounds; ++round) {
        for (const Numbers& part : parts) {
            const Dim block = std::ssize(part) / rounds;
            joined.insert(joined.end(), part.begin() + (round * block), part.begin() + ((round + 1) * block));
        }
    }
    return joined;
}

Numbers sizesAsValues(const Dims& sizes)
{
    Numbers values;
    for (const Dim size : sizes)
        values.push_back(size < 0 ? kUnknownNumber : static_cast<double>(size));
    return values;
}

} // namespace gm
