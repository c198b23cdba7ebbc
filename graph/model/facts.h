#pragma once

#include "model/dtype.h"
#include "model/shape.h"

#include <cmath>
#include <limits>
#include <memory>

namespace gm {

struct Tensor;

/// Elements in row-major order. Doubles hold every size and index exactly, and NaN stands for an unknown element.
using Numbers = std::vector<double>;
constexpr double kUnknownNumber = std::numeric_limits<double>::quiet_NaN();

/// Saturates, since slices use the largest integer for "to the end".
std::int64_t toInteger(double number);

/// What a handle or a list holds.
struct Contents {
    DType dtype = DType::Unknown;
    /// As declared.
    Shape shape;
    /// What all elements written so far have in common. Nothing while none has been written.
    std::optional<Shape> written;
    Dim length = kUnknownDim;
    /// A queue holds tuples.
    std::vector<Shape> components;
    /// No variable stands behind the handle: it was made of a plain value.
    bool isFrozen = false;

    Shape elementShape() const;
    friend bool operator==(const Contents&, const Contents&) = default;
};

/// What is known of a tensor without running the graph.
struct TensorFacts {
    DType dtype = DType::Unknown;
    Shape shape;
    /// Only where the shape is fully known, and then one per element.
    std::shared_ptr<const Numbers> values;
    std::shared_ptr<const Contents> contents;
    /// The constant of the snapshot that the tensor equals, of whatever size and type.
    const Tensor* constant = nullptr;

    bool hasAllValues() const;
    /// The only element, if it is known.
    std::optional<double> singleValue() const;

    friend bool operator==(const TensorFacts& left, const TensorFacts& right);
};

/// Only what holds for both.
TensorFacts generalize(const TensorFacts& left, const TensorFacts& right);

/// "float32 [?,24]"
std::string toString(const TensorFacts& facts);

} // namespace gm
