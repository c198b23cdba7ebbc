#include "ops/context.h"

#include "ops/dialect.h"
#include "ops/values.h"

namespace gm {
namespace {

constexpr Dim kMostTrackedElements = 64;
constexpr Dim kLongestTrackedList = Dim{1} << 20;
constexpr Dim kMostMultiplyAdds = Dim{1} << 28;

} // namespace

int OpContext::slotOf(std::string_view name) const
{
    int slot = 0;
    for (std::size_t at = 0; m_signature != nullptr && at < m_signature->inputs.size(); ++at) {
        if (m_signature->inputs[at].name == name)
            return slot;
        slot += m_signature->lengthOf(m_signature->inputs[at], m_node).value_or(1);
    }
    return inputCount();
}

const TensorFacts& OpContext::input(int slot) const
{
    static const TensorFacts unknown;
    return slot >= 0 && slot < inputCount() ? *m_inputs[slot] : unknown;
}

std::optional<std::int64_t> OpContext::integer(int slot) const
{
    const std::optional<double> value = input(slot).singleValue();
    return value ? std::optional(toInteger(*value)) : std::nullopt;
}

std::optional<Dims> OpContext::integers(int slot) const
{
    if (!hasValues(slot) || (!isFolding() && !input(slot).hasAllValues()))
        return std::nullopt;
    const Elements elements(*this, slot);
    return mapped(std::views::iota(Dim{0}, elements.size()), [&](Dim at) { return elements.index(at); });
}

Shape OpContext::valuesAsShape(int slot) const
{
    // A scalar -1 is how lists say "any rank".
    if (shape(slot).rank() == 0 && integer(slot).value_or(-1) == -1)
        return {};
    const Dim rank = withRank(slot, 1).dim(0);
    if (rank > kHighestRank)
        conflictAt(slot, "is asked for {} dimensions", rank);
    if (!input(slot).values)
        return rank < 0 ? Shape() : Shape::ofRank(rank);
    Dims dims;
    for (const double value : *input(slot).values) {
        if (value < kUnknownDim)
            conflictAt(slot, "is given the size {}", toInteger(value));
        dims.push_back(std::isnan(value) ? kUnknownDim : toInteger(value));
    }
    return Shape(std::move(dims));
}

const Attr& OpContext::attr(std::string_view name) const
{
    return m_signature != nullptr ? m_signature->valueOf(m_node, name) : m_node.attrs[name];
}

std::string_view OpContext::stringAttr(std::string_view name) const
{
    const std::string* value = attr(name).string();
    return value != nullptr ? *value : std::string_view();
}

Dims OpContext::intsAttr(std::string_view name) const
{
    return rulesOf(Dialect::TensorFlow).integersIn(attr(name));
}

Shape OpContext::shapeAttr(std::string_view name) const
{
    Shape value = valueOr(attr(name).shape());
    if (std::ranges::any_of(value.dims(), [](Dim size) { return size < kUnknownDim; }))
        conflict("has a negative size in its attribute {}", name);
    return value;
}

std::vector<Shape> OpContext::shapesAttr(std::string_view name) const
{
    return mapped(attr(name).items(), [](const Attr& item) { return valueOr(item.shape()); });
}

Shape OpContext::withRank(int slot, int rank) const
{
    if (shape(slot).hasRank() && shape(slot).rank() != rank)
        conflictAt(slot, "needs rank {} at input {}, but gets rank {}", rank, slot, shape(slot).rank());
    return shape(slot).hasRank() ? shape(slot) : Shape::ofRank(rank);
}

Shape OpContext::withRankAtLeast(int slot, int rank) const
{
    if (shape(slot).hasRank() && shape(slot).rank() < rank)
        conflictAt(slot, "needs at least rank {} at input {}, but gets rank {}", rank, slot, shape(slot).rank());
    return shape(slot);
}

Shape OpContext::withRankAtMost(int slot, int rank) const
{
    if (shape(slot).rank() > rank)
        conflictAt(slot, "needs at most rank {} at input {}, but gets rank {}", rank, slot, shape(slot).rank());
    return shape(slot);
}

Shape OpContext::withShape(int slot, const Shape& wanted) const
{
    std::optional<Shape> both = unify(shape(slot), wanted);
    if (!both)
        conflictAt(slot, "needs {} at input {}, but gets {}", toString(wanted), slot, toString(shape(slot)));
    return *std::move(both);
}

int OpContext::axisIn(std::int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        conflict("is given axis {}, which rank {} does not have", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dim OpContext::same(Dim left, Dim right)
{
    if (left >= 0 && right >= 0 && left != right)
        conflict("needs two sizes to be equal, but they are {} and {}", left, right);
    return std::max(left, right);
}

Shape OpContext::same(const Shape& left, const Shape& right)
{
    std::optional<Shape> both = unify(left, right);
    if (!both)
        conflict("needs two shapes to be equal, but they are {} and {}", toString(left), toString(right));
    return *std::move(both);
}

Dim OpContext::divideEvenly(Dim size, Dim divisor)
{
    if (size < 0 || divisor < 0)
        return kUnknownDim;
    if (divisor == 0 || size % divisor != 0)
        conflict("cannot divide the size {} evenly by {}", size, divisor);
    return size / divisor;
}

const Shape& OpContext::outputShape(int output) const
{
    static const Shape unknown;
    return output < outputCount() ? m_outputs[output].shape : unknown;
}

void OpContext::setShape(int output, Shape shape)
{
    if (shape.rank() > kHighestRank)
        conflict("would have {} dimensions", shape.rank());
    if (std::ranges::any_of(shape.dims(), [](Dim size) { return size < kUnknownDim; }))
        conflict("would have a negative size");
    if (output < outputCount())
        m_outputs[output].shape = std::move(shape);
}

void OpContext::setShapes(int firstOutput, std::span<const Shape> shapes)
{
    for (const Shape& shape : shapes)
        setShape(firstOutput++, shape);
}

void OpContext::setAllShapes(const Shape& shape)
{
    for (int output = 0; output < outputCount(); ++output)
        setShape(output, shape);
}

bool OpContext::wantsValues(int output) const
{
    using enum DType;
    const DType type = outputType(output);
    Dim most = -1;
    if (isFolding())
        most = elementSize(type) > 0 ? m_folded->mostElements : -1;
    else if (type == Float32 || type == Float64)
        most = m_settings.tracksLargeValues ? kMostTrackedElements : m_settings.mostTrackedReals;
    else if (type == Int32 || type == Int64 || type == Bool)
        most = m_settings.tracksLargeValues ? kLongestTrackedList : kMostTrackedElements;
    const Dim count = most < 0 ? kUnknownDim : outputShape(output).elementCount();
    // Rules go along each axis, also of a tensor without elements.
    return count >= 0 && count <= most &&
           (count > 0 || std::ranges::max(outputShape(output).dims()) <= kLongestTrackedList);
}

void OpContext::setValues(int output, const Numbers& values)
{
    if (!wantsValues(output) || std::ssize(values) != outputShape(output).elementCount())
        return;
    Results results(*this, output);
    for (Dim at = 0; at < results.size(); ++at)
        results.set(at, at < std::ssize(values) ? values[at] : 0);
}

void OpContext::setSizes(int output, const Shape& shape)
{
    setShape(output, Shape::of({shape.rank()}));
    setValues(output, sizesAsValues(shape.dims()));
}

void OpContext::keepValues(int output, int slot)
{
    if (!wantsValuesFrom(slot, output) || shape(slot).elementCount() != outputShape(output).elementCount())
        return;
    m_outputs[output].values = input(slot).values;
    if (isFolding())
        setFolded(output, input(slot).constant->data);
}

bool OpContext::takesRealNumbers() const
{
    // The product of two uint64 would overflow a Whole.
    const auto isReal = [&](DType type) {
        return codecOf(baseType(type)) != nullptr && (type != DType::UInt64 || !isFolding());
    };
    return isReal(outputType(0)) && std::ranges::all_of(m_inputs, isReal, &TensorFacts::dtype);
}

void OpContext::setFolded(int output, Bytes elements)
{
    m_folded->outputs[output] = {
        .dtype = outputType(output), .shape = outputShape(output), .data = std::move(elements)};
}

void OpContext::refuse() const
{
    if (isFolding())
        conflict("cannot be folded");
}

void OpContext::demand(bool holds) const
{
    if (!holds)
        refuse();
}

void OpContext::demandWork(const Shape& tensor, Dim each) const
{
    const Dim work = multiplyDims(tensor.elementCount(), each);
    demand(work >= 0 && work <= kMostMultiplyAdds);
}

void OpContext::setContents(int output, Contents contents)
{
    if (output < outputCount())
        m_outputs[output].contents = std::make_shared<const Contents>(std::move(contents));
}

void OpContext::forward(int output, int slot)
{
    setFacts(output, input(slot));
    if (isFolding())
        keepValues(output, slot);
}

void OpContext::setFacts(int output, const TensorFacts& facts)
{
    if (output >= outputCount())
        return;
    const DType type = outputType(output);
    m_outputs[output] = facts;
    m_outputs[output].dtype = type;
}

Shape broadcast(const Shape& left, const Shape& right)
{
    if (!left.hasRank() || !right.hasRank())
        return {};
    const int rank = std::max(left.rank(), right.rank());
    Dims dims(rank);
    for (int fromEnd = 1; fromEnd <= rank; ++fromEnd) {
        const Dim one = fromEnd <= left.rank() ? left.dim(-fromEnd) : 1;
        const Dim other = fromEnd <= right.rank() ? right.dim(-fromEnd) : 1;
        if (one == 1 || other == 1)
            dims[rank - fromEnd] = one == 1 ? other : one;
        else if (one >= 0 && other >= 0 && one != other)
            conflict("cannot broadcast {} with {}", toString(left), toString(right));
        else
            dims[rank - fromEnd] = std::max(one, other);
    }
    return Shape(std::move(dims));
}

} // namespace gm
