#include "ops/values.h"

#include "base/stop.h"

#include <cstring>
#include <utility>

namespace gm {
namespace {

/// Inference keeps doubles, whatever the dtype.
DType typeOfParts(const OpContext& context, DType type)
{
    if (!context.isFolding() || type == DType::Complex128)
        return DType::Float64;
    return type == DType::Complex64 ? DType::Float32 : type;
}

/// The number as a tensor of that type would hold it, or unknown.
double storedAs(DType type, double number)
{
    if (type == DType::Float32)
        return std::abs(number) <= std::numeric_limits<float>::max() ? static_cast<float>(number) : kUnknownNumber;
    if (type == DType::Float64 || std::isnan(number))
        return number;
    if (type == DType::Bool)
        return number != 0 ? 1 : 0;
    number = std::trunc(number) + 0.0;
    return type == DType::Int64 || (number >= INT32_MIN && number <= INT32_MAX) ? number : kUnknownNumber;
}

} // namespace

Dims indexRange(Dim first, Dim count, Dim step)
{
    Dims indices;
    for (Dim at = 0; at < count; ++at)
        indices.push_back(first + (at * step));
    return indices;
}

Numbers sizesAsValues(const Dims& sizes)
{
    return mapped(sizes, [](Dim size) { return size < 0 ? kUnknownNumber : static_cast<double>(size); });
}

Steps Steps::slice(Dim begin, Dim length, Dim step) const
{
    const Whole last = begin + (Whole{length - 1} * step);
    if (begin < 0 || begin >= count || last < 0 || last >= count)
        return listed(indexRange(begin, length, step));
    return {length, length > 1 ? stride * step : 0, begin * stride};
}

Steps Steps::listed(Dims indices) const
{
    for (Dim& index : indices)
        index = index < 0 || index >= count ? kOutside : index * stride;
    return {.count = std::ssize(indices), .offsets = std::move(indices)};
}

std::vector<Steps> stepsOf(const Shape& shape)
{
    std::vector<Steps> steps(shape.dims().size());
    Dim stride = shape.elementCount() > 0 ? 1 : 0;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        steps[axis] = {shape.dim(axis), stride};
        stride *= shape.dim(axis);
    }
    return steps;
}

std::vector<Steps> stepsOf(const Shape& own, const Shape& wanted)
{
    std::vector<Steps> steps = stepsOf(concatenate(Shape(Dims(std::max(wanted.rank() - own.rank(), 0), 1)), own));
    for (int axis = 0; axis < std::ssize(steps); ++axis)
        steps[axis] = {wanted.dim(axis), steps[axis].count == 1 ? 0 : steps[axis].stride};
    return steps;
}

std::vector<Steps> withAxesLast(const std::vector<Steps>& steps, const Dims& axes)
{
    const auto rank = static_cast<int>(steps.size());
    std::vector<Steps> sorted;
    for (const bool takesListed : {false, true}) {
        for (int axis = 0; axis < rank; ++axis) {
            if ((contains(axes, axis) || contains(axes, axis - rank)) == takesListed)
                sorted.push_back(steps[axis]);
        }
    }
    return sorted;
}

Cursor::Cursor(std::vector<Steps> steps) : m_steps(std::move(steps))
{
    for (const Steps& axis : m_steps)
        m_position += axis[0];
    if (!m_steps.empty() && m_steps.back().offsets.empty()) {
        m_inner = m_steps.back();
        m_steps.pop_back();
    }
    m_indices.resize(m_steps.size());
}

void Cursor::carry()
{
    m_position -= m_inner.stride * std::exchange(m_innerIndex, 0);
    for (std::size_t axis = m_steps.size(); axis-- > 0;) {
        const Dim index = m_indices[axis];
        m_indices[axis] = index + 1 < m_steps[axis].count ? index + 1 : 0;
        m_position += m_steps[axis][m_indices[axis]] - m_steps[axis][index];
        if (m_indices[axis] != 0)
            break;
    }
}

Dim positionIn(const Shape& shape, std::span<const Dim> index)
{
    Dim position = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (axis >= std::ssize(index) || index[axis] < 0 || index[axis] >= shape.dim(axis))
            return kOutside;
        position = (position * shape.dim(axis)) + index[axis];
    }
    return position;
}

void forEachIndex(const Shape& shape, const std::function<void(Dim, const Dims&)>& visit)
{
    Dims index(shape.dims().size());
    for (Dim at = 0, count = shape.elementCount(); at < count; ++at) {
        visit(at, index);
        for (std::size_t axis = index.size(); axis-- > 0;) {
            if (++index[axis] < shape.dims()[axis])
                break;
            index[axis] = 0;
        }
    }
}

Elements::Elements(const OpContext& context, DType type, Dim count)
    : m_context(context), m_codec(codecOf(typeOfParts(context, type)))
{
    if (m_codec == nullptr)
        context.refuse();
    else if (context.isFolding())
        m_parts = elementSize(type) / m_codec->size;
    m_size = std::max<Dim>(count, 0) * m_parts;
}

Elements::Elements(const OpContext& context, int slot)
    : Elements(context, context.input(slot).dtype, context.hasValues(slot) ? context.shape(slot).elementCount() : 0)
{
    const TensorFacts& input = context.input(slot);
    if (m_size > 0)
        m_data = context.isFolding() ? input.constant->data.view().data()
                                     : reinterpret_cast<const char*>(input.values->data());
    if (m_size > 0 && !context.isFolding())
        m_size = std::ssize(*input.values);
}

bool Elements::isLess(Dim left, Dim right) const
{
    return isWhole() ? whole(left) < whole(right) : (*this)[left] < (*this)[right];
}

Results::Results(OpContext& context, int output)
    : Elements(context, context.outputType(output),
               context.wantsValues(output) ? context.outputShape(output).elementCount() : 0),
      m_type(context.outputType(output))
{
    if (!context.wantsValues(output)) {
        context.refuse();
    } else if (context.isFolding()) {
        const auto bytes = std::make_shared<std::string>(m_size * m_codec->size, '\0');
        context.setFolded(output, {bytes, *bytes});
        m_data = m_writable = bytes->data();
    } else {
        const auto numbers = std::make_shared<Numbers>(m_size);
        context.outputs()[output].values = numbers;
        m_data = m_writable = reinterpret_cast<char*>(numbers->data());
    }
}

void Results::set(Dim at, double number)
{
    throwIfStopped();
    if (!has(at))
        return;
    if (!m_context.isFolding())
        return m_codec->write(place(at), storedAs(m_type, number));
    if (!isWhole() || m_type == DType::Bool)
        return m_codec->write(place(at), number);
    // What becomes of a float that an integer cannot hold depends on the processor.
    const Whole cut = std::abs(number) < 0x1p64 ? static_cast<Whole>(number) : Whole{1} << 64;
    m_codec->writeWhole(place(at), cut);
    if (whole(at) != cut)
        m_context.refuse();
}

void Results::setWhole(Dim at, std::optional<Whole> number)
{
    throwIfStopped();
    if (!number)
        m_context.refuse();
    if (!number || !m_context.isFolding())
        set(at, number ? static_cast<double>(*number) : kUnknownNumber);
    else if (has(at))
        m_codec->writeWhole(place(at), *number);
}

void Results::add(Dim at, const Elements& terms, Dim from)
{
    if (isWhole())
        setWhole(at, whole(at) + terms.whole(from));
    else
        set(at, (*this)[at] + terms[from]);
}

void Results::copy(Dim at, const Elements& source, Dim from, Dim count)
{
    throwIfStopped();
    if (!m_context.isFolding()) {
        for (Dim nth = 0; nth < count; ++nth)
            set(at + nth, source[from + nth]);
        return;
    }
    const bool fits = source.m_codec == m_codec && source.m_parts == m_parts && std::min(at, from) >= 0 &&
                      at <= m_size && from <= source.m_size && (at + count) * m_parts <= m_size &&
                      (from + count) * m_parts <= source.m_size;
    const Dim size = Dim{m_parts} * m_codec->size;
    if (!fits && count > 0)
        m_context.refuse();
    else if (count > 0)
        std::memcpy(m_writable + (at * size), source.m_data + (from * size), count * size);
}

void pick(OpContext& context, int output, int slot, std::vector<Steps> steps)
{
    if (!context.wantsValuesFrom(slot, output))
        return;
    const Elements source(context, slot);
    Results picked(context, output);
    // Elements that lie side by side are copied at once.
    Dim run = 1;
    for (; !steps.empty() && steps.back().stride == run && steps.back().first == 0 && steps.back().offsets.empty();
         steps.pop_back())
        run *= steps.back().count;
    Cursor cursor(std::move(steps));
    for (Dim at = 0, count = context.outputShape(output).elementCount(); at < count && run > 0; at += run)
        picked.copy(at, source, cursor.next(), run);
}

void rearrange(OpContext& context, const std::function<void(Dims&)>& toSource)
{
    const Elements source(context, 0);
    Results results(context);
    Dims index;
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& own) {
        index = own;
        toSource(index);
        if (const Dim from = positionIn(context.shape(0), index); from >= 0)
            results.copy(at, source, from);
    });
}

void mapElements(OpContext& context, const std::function<double(double, Dim)>& function)
{
    const Elements given(context, 0);
    Results mapped(context);
    for (Dim at = 0; at < mapped.size(); ++at)
        mapped.set(at, function(given[at], at));
}

} // namespace gm
