#pragma once

#include "model/tensor.h"

#include <optional>

namespace gm {

/// As makeTensor, and for float16 too. Nothing for a type that holds no plain numbers.
std::optional<Tensor> roundedTensor(DType type, const Shape& shape, std::vector<double> numbers);

} // namespace gm
