#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gm {

using Dim = std::int64_t;
using Dims = std::vector<Dim>;
constexpr Dim kUnknownDim = -1;

/// A partial shape: the rank, or any dimension, may be unknown.
class Shape {
public:
    /// Unknown rank.
    Shape() = default;
    explicit Shape(Dims dims) : m_dims(std::move(dims)), m_hasRank(true) {}
    static Shape of(std::initializer_list<Dim> dims) { return Shape(Dims(dims)); }
    static Shape scalar() { return Shape(Dims()); }
    static Shape ofRank(std::int64_t rank) { return Shape(Dims(rank, kUnknownDim)); }

    bool hasRank() const { return m_hasRank; }
    /// -1 if unknown.
    int rank() const { return m_hasRank ? static_cast<int>(m_dims.size()) : -1; }
    const Dims& dims() const { return m_dims; }
    /// Negative axes count from the end. An axis that the shape does not have is unknown.
    Dim dim(std::int64_t axis) const;
    bool isFullyKnown() const;
    /// kUnknownDim if unknown or too large to count.
    Dim elementCount() const;

    Shape withDim(std::int64_t axis, Dim size) const;
    /// The dimensions from `begin` up to `end`, clamped; negative bounds count from the end.
    Shape slice(std::int64_t begin, std::int64_t end = INT32_MAX) const;

    friend bool operator==(const Shape&, const Shape&) = default;

private:
    Dims m_dims;
    bool m_hasRank = false;
};

/// Unknown if either is, or on overflow.
Dim addDims(Dim left, Dim right);
Dim multiplyDims(Dim left, Dim right);

Shape concatenate(const Shape& front, const Shape& back);
/// All that either knows, or nothing if they contradict each other.
std::optional<Shape> unify(const Shape& left, const Shape& right);
/// Only what both agree on.
Shape generalize(const Shape& left, const Shape& right);

/// [?,24], [] for a scalar, ? for an unknown rank.
std::string toString(const Shape& shape);
/// Takes 1,5,24 and [?,24]; -1, ? and None stand for an unknown dimension.
std::optional<Shape> parseShape(std::string_view text);

} // namespace gm
