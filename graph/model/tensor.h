#pragma once

#include "base/bytes.h"
#include "model/dtype.h"
#include "model/shape.h"

#include <span>

namespace gm {

/// A constant. Its data stays in the file until an element is asked for.
struct Tensor {
    DType dtype = DType::Unknown;
    Shape shape;
    /// Little-endian, row-major elements.
    Bytes data;
    std::vector<std::string> strings;
    /// The file lists values, and the last one (or zero) stands for all that follow.
    bool repeatsLast = false;
    /// The file lists all values of two or more axes one by one, which some converters cannot read.
    bool isFlatList = false;
    /// The file holds values in the field of another type, which the runtime reads as zeros.
    bool hasMisplacedValues = false;
    /// 1 or 4 where several elements share a byte.
    int packedBits = 0;

    /// The elements that are really stored, which may be far fewer than the shape asks for.
    std::int64_t storedCount() const;
    bool dataFitsShape() const;
    /// Whether numberAt can read every element.
    bool holdsNumbers() const;
    /// NaN for an element that is missing or no real number.
    double numberAt(std::int64_t index) const;
    /// The same for all elements. The shape must be known.
    std::vector<double> numbers() const;

    friend bool operator==(const Tensor&, const Tensor&) = default;
};

/// A few bytes can describe a tensor of any size.
constexpr Dim kLargestExpandedTensor = Dim{1} << 30;

/// The bytes of all elements, with a last value repeated. Nothing for strings, packed bits and damaged data, and where
/// the repeats would pass kLargestExpandedTensor.
std::optional<Bytes> denseData(const Tensor& tensor);

/// Whether makeTensor can store numbers of this type.
bool isWritableAsNumbers(DType type);
Tensor makeTensor(DType type, Shape shape, std::span<const double> numbers);
/// The same for float16 too. Nothing for a type that holds no plain numbers.
std::optional<Tensor> roundedTensor(DType type, const Shape& shape, const std::vector<double>& numbers);

/// "float32 [2,3] {1, 2, 3, ...}"
std::string toString(const Tensor& tensor, int mostElements = 6);

} // namespace gm
