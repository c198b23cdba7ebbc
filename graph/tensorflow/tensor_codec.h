#pragma once

#include "model/tensor.h"

namespace gm {

Shape decodeShape(std::string_view message);
Rope encodeShape(const Shape& shape);

Tensor decodeTensor(const Bytes& message);
Rope encodeTensor(const Tensor& tensor);

} // namespace gm
