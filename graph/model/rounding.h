#pragma once

#include "model/tensor.h"

#include <optional>

namespace gm {

/// As makeTensor, and for float16 too. Nothing for a type that holds no plain numbers.
inline std::optional<Tensor> roundedTensor(DType type, const Shape& shape, const std::vector<double>& numbers)
{
    const bool isWritable = type == DType::Float16 || isWritableAsNumbers(type);
    return isWritable ? std::optional(makeTensor(type, shape, numbers)) : std::nullopt;
}

} // namespace gm
