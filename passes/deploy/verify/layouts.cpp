#include "deploy/verify/layouts.h"

#include "base/containers.h"
#include "model/statistics.h"

#include <cmath>

namespace gm {
namespace {

Dims longAxesOf(const Shape& shape)
{
    return filtered(shape.dims(), [](Dim size) { return size != 1; });
}

Shape moved(const Shape& shape, Channels place)
{
    const int split = place == Channels::Last ? 2 : shape.rank() - 1;
    return concatenate(shape.slice(0, 1), concatenate(shape.slice(split), shape.slice(1, split)));
}

Tensor moved(const Tensor& value, Channels place)
{
    const std::size_t size = elementSize(value.dtype);
    const Dim count = value.shape.elementCount();
    if (count <= 0 || size == 0 || value.data.size() != count * size)
        return value;
    // Each item of the batch is a matrix to transpose.
    const int split = place == Channels::Last ? 2 : value.shape.rank() - 1;
    const Dim rows = value.shape.slice(1, split).elementCount();
    const Dim columns = value.shape.slice(split).elementCount();
    std::string data(value.data.size(), '\0');
    for (Dim at = 0; at < count; ++at) {
        const Dim inItem = at % (rows * columns);
        const Dim to = at - inItem + (inItem % columns * rows) + (inItem / columns);
        value.data.view().copy(&data[to * size], size, at * size);
    }
    return {value.dtype, moved(value.shape, place), Bytes(std::move(data))};
}

} // namespace

Tensor withChannels(const Tensor& value, Channels place)
{
    return value.shape.rank() == 4 || value.shape.rank() == 5 ? moved(value, place) : value;
}

Shape withChannels(const Shape& shape, Channels place)
{
    return shape.rank() == 4 || shape.rank() == 5 ? moved(shape, place) : shape;
}

Tensor repeatedAlong(const Tensor& value, int axis, Dim period, Dim size)
{
    const Dim itemBytes = value.shape.slice(axis + 1).elementCount() * elementSize(value.dtype);
    if (itemBytes <= 0 || period <= 0 ||
        std::ssize(value.data.view()) != value.shape.elementCount() * elementSize(value.dtype))
        return value;
    std::string data;
    for (Dim outer = 0; outer < value.shape.slice(0, axis).elementCount(); ++outer) {
        for (Dim item = 0; item < size; ++item)
            data +=
                value.data.view().substr(((outer * value.shape.dim(axis)) + (item % period)) * itemBytes, itemBytes);
    }
    return {value.dtype, value.shape.withDim(axis, size), Bytes(std::move(data))};
}

Tensor laidOutLike(const Tensor& value, const Tensor& expected)
{
    std::vector<Tensor> layouts{value};
    if (value.shape.rank() > 2 && value.shape.elementCount() == expected.shape.elementCount())
        layouts.insert(layouts.end(), {moved(value, Channels::Last), moved(value, Channels::First)});
    Tensor best = value;
    std::optional<double> least;
    for (Tensor& layout : layouts) {
        if (longAxesOf(layout.shape) != longAxesOf(expected.shape))
            continue;
        layout.shape = expected.shape;
        if (const double difference = largestDifference(layout, expected).value_or(HUGE_VAL);
            !least || difference < *least) {
            least = difference;
            best = std::move(layout);
        }
    }
    return best;
}

} // namespace gm
