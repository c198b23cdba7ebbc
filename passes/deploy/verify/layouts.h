#pragma once

// Converters put the channels of an image first, where TensorFlow has them last.

#include "model/tensor.h"

namespace gm {

enum class Channels : std::uint8_t { First, Last };

/// Any tensor that is no image stays as it is.
Tensor withChannels(const Tensor& value, Channels place);
Shape withChannels(const Shape& shape, Channels place);

/// The first `period` items along the axis, over and over, until there are `size` of them.
Tensor repeatedAlong(const Tensor& value, int axis, Dim period, Dim size);

/// For inner tensors, whose layout no file states: the value in the shape of `expected`, with its channels wherever
/// that brings it closest. As it is if none fits.
Tensor laidOutLike(const Tensor& value, const Tensor& expected);

} // namespace gm
