#pragma once

// How a rule reads and writes elements. The same rule serves inference, where tensors are small and single elements may
// be unknown, and folding, where they stream from the file's bytes to the result's.

#include "model/elements.h"
#include "ops/context.h"

namespace gm {

/// A position that no tensor has, even with others added to it.
constexpr Dim kOutside = -(Dim{1} << 54);

/// These two hand a NaN on, as TensorFlow does.
template <typename Number>
Number larger(Number x, Number y)
{
    return std::isnan(static_cast<double>(y)) ? y : std::max(x, y);
}

template <typename Number>
Number smaller(Number x, Number y)
{
    return std::isnan(static_cast<double>(y)) ? y : std::min(x, y);
}

/// The indices first, first + step, and so on.
Dims indexRange(Dim first, Dim count, Dim step = 1);
/// Sizes as values, with NaN for the unknown ones.
Numbers sizesAsValues(const Dims& sizes);

/// A way along one axis, as offsets into the elements.
struct Steps {
    Dim count = 1;
    Dim stride = 0;
    Dim first = 0;
    /// Where it is not empty, it replaces the stride.
    Dims offsets;

    Dim operator[](Dim nth) const { return offsets.empty() ? first + (nth * stride) : offsets[nth]; }
    /// Of a whole axis. What lies beyond it is kOutside.
    Steps slice(Dim begin, Dim length, Dim step = 1) const;
    Steps listed(Dims indices) const;
};

/// One whole axis each.
std::vector<Steps> stepsOf(const Shape& shape);
/// For a tensor that is broadcast to `wanted`.
std::vector<Steps> stepsOf(const Shape& own, const Shape& wanted);
/// The same steps, with those axes last.
std::vector<Steps> withAxesLast(const std::vector<Steps>& steps, const Dims& axes);

/// Goes through every combination of steps, the last one fastest.
class Cursor {
public:
    explicit Cursor(std::vector<Steps> steps);

    /// Returns the present position, and goes on.
    Dim next()
    {
        const Dim present = m_position;
        m_position += m_inner.stride;
        if (++m_innerIndex >= m_inner.count)
            carry();
        return present;
    }

private:
    void carry();

    /// The last of the steps, if it has a stride.
    Steps m_inner;
    Dim m_innerIndex = 0;
    std::vector<Steps> m_steps;
    Dims m_indices;
    Dim m_position = 0;
};

/// kOutside if the shape has no such index.
Dim positionIn(const Shape& shape, std::span<const Dim> index);
/// Calls `visit` with each position and index in a shape that is fully known.
void forEachIndex(const Shape& shape, const std::function<void(Dim, const Dims&)>& visit);

/// Those of an input. One that is unknown reads as NaN; to read past the end ends a folding.
class Elements {
public:
    Elements(const OpContext& context, int slot);

    /// A complex number counts as two.
    Dim size() const { return m_size; }
    bool isWhole() const { return m_codec->isWhole; }
    double operator[](Dim at) const { return has(at) ? m_codec->read(m_data + (at * m_codec->size)) : kUnknownNumber; }
    /// Only for one that is known.
    Whole whole(Dim at) const { return has(at) ? m_codec->readWhole(m_data + (at * m_codec->size)) : 0; }
    Dim index(Dim at) const { return toInteger((*this)[at]); }
    /// Exact also for integers that a double would round.
    bool isLess(Dim left, Dim right) const;

protected:
    friend class Results;

    Elements(const OpContext& context, DType type, Dim count);
    bool has(Dim at) const
    {
        if (at < 0 || at >= m_size)
            m_context.refuse();
        return at >= 0 && at < m_size;
    }

    const OpContext& m_context;
    const ElementCodec* m_codec;
    const char* m_data = nullptr;
    int m_parts = 1;
    Dim m_size = 0;
};

/// Those of an output whose shape is set. They start as zeros, and are the output's values from then on.
class Results : public Elements {
public:
    Results(OpContext& context, int output = 0);

    void set(Dim at, double number);
    /// Nothing stands for what the runtime refuses, such as a division by zero.
    void setWhole(Dim at, std::optional<Whole> number);
    void add(Dim at, const Elements& terms, Dim from);
    /// Bit for bit, and with a complex number as one element.
    void copy(Dim at, const Elements& source, Dim from, Dim count = 1);

private:
    char* place(Dim at) const { return m_writable + (at * m_codec->size); }

    DType m_type;
    char* m_writable = nullptr;
};

/// Where the context wants values, gives an output the elements of an input along the steps.
void pick(OpContext& context, int output, int slot, std::vector<Steps> steps);
/// Gives each element of the first output that of the first input at the index which `toSource` makes of its own. One
/// from outside the input is zero.
void rearrange(OpContext& context, const std::function<void(Dims&)>& toSource);
/// Gives the first output a function of each element of the first input, and of its position.
void mapElements(OpContext& context, const std::function<double(double, Dim)>& function);

} // namespace gm
