#include "edits/weights/evaluation.h"

#include "base/stop.h"
#include "base/text.h"

#include <algorithm>

namespace gm {
namespace {

constexpr Dim kBytesBetweenStops = 1 << 16;

Dims integersOf(const Tensor& tensor)
{
    Dims integers(tensor.storedCount());
    for (Dim at = 0; at < std::ssize(integers); ++at)
        integers[at] = toInteger(tensor.numberAt(at));
    return integers;
}

Dim fromFront(Dim axis, const Shape& shape)
{
    return axis < 0 ? axis + shape.rank() : axis;
}

Dim axisAttr(const Evaluation& evaluation)
{
    const std::int64_t* axis = evaluation.attr("axis").integer();
    return axis != nullptr ? *axis : 0;
}

Cursor cursorOfTile(const Shape& shape, const Dims& multiples)
{
    const Dims own = stridesFor(shape);
    Dims sizes;
    Dims strides;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        sizes.insert(sizes.end(), {multiples[axis], shape.dim(axis)});
        strides.insert(strides.end(), {0, own[axis]});
    }
    return {sizes, strides};
}

Cursor cursorOfPart(const Evaluation& evaluation, const Shape& shape, int output)
{
    const bool unpacks = evaluation.op() == "Unpack";
    const Dim axis = fromFront(unpacks ? axisAttr(evaluation)
                                       : integersOf(evaluation.inputs[evaluation.op() == "Split" ? 0 : 2]).front(),
                               shape);
    const auto lengthOf = [&](int part) { return unpacks ? 1 : evaluation.result(part).shape.dim(axis); };
    Dim first = 0;
    for (int part = 0; part < output; ++part)
        first += lengthOf(part);
    const Dims strides = stridesFor(shape);
    return {shape.withDim(axis, lengthOf(output)).dims(), strides, first * strides[axis]};
}

Cursor cursorOf(const Evaluation& evaluation, const Shape& shape, int output)
{
    const std::string& op = evaluation.op();
    const Shape& wanted = evaluation.result(output).shape;
    if (op == "Fill" || op == "BroadcastTo")
        return Cursor::broadcasting(shape, wanted);
    if (isOneOf(op, {"Split", "SplitV", "Unpack"}))
        return cursorOfPart(evaluation, shape, output);
    const Dims given = integersOf(evaluation.inputs[1]);
    if (op == "Tile")
        return cursorOfTile(shape, given);
    const Dims own = stridesFor(shape);
    Dims strides = own;
    Dim start = 0;
    for (std::size_t nth = 0; nth < given.size(); ++nth) {
        if (op == "Slice") {
            start += given[nth] * own[nth];
        } else if (op == "Transpose") {
            strides[nth] = own[fromFront(given[nth], shape)];
        } else {
            const Dim reversed = fromFront(given[nth], shape);
            start += (shape.dim(reversed) - 1) * own[reversed];
            strides[reversed] = -own[reversed];
        }
    }
    return {wanted.dims(), strides, start};
}

std::string joined(const Evaluation& evaluation)
{
    const bool stacks = evaluation.op() == "Pack";
    const Shape& wanted = evaluation.result().shape;
    const Dim axis = fromFront(stacks ? axisAttr(evaluation) : integersOf(evaluation.inputs.back()).front(), wanted);
    const auto rounds = static_cast<std::size_t>(wanted.slice(0, axis).elementCount());
    std::string data;
    for (std::size_t round = 0; round < rounds; ++round) {
        for (const Tensor& part : std::span(evaluation.inputs).first(evaluation.inputs.size() - (stacks ? 0 : 1)))
            data += part.data.view().substr(round * (part.data.size() / rounds), part.data.size() / rounds);
    }
    return data;
}

bool keepsOrder(std::string_view op)
{
    return isOneOf(op, {"Identity", "StopGradient", "Reshape", "Squeeze", "ExpandDims"});
}

} // namespace

Cursor::Cursor(Dims sizes, Dims strides, Dim start)
    : m_sizes(std::move(sizes)), m_strides(std::move(strides)), m_indices(m_sizes.size()), m_position(start)
{
}

Cursor Cursor::broadcasting(const Shape& own, const Shape& wanted)
{
    Dims strides = stridesFor(own);
    for (int axis = 0; axis < own.rank(); ++axis)
        strides[axis] = own.dim(axis) == 1 ? 0 : strides[axis];
    strides.insert(strides.begin(), wanted.rank() - own.rank(), 0);
    return {wanted.dims(), strides};
}

Dim Cursor::next()
{
    const Dim present = m_position;
    for (std::size_t axis = m_sizes.size(); axis-- > 0;) {
        m_position += m_strides[axis];
        if (++m_indices[axis] < m_sizes[axis])
            break;
        m_position -= m_strides[axis] * m_sizes[axis];
        m_indices[axis] = 0;
    }
    return present;
}

Dims stridesFor(const Shape& shape)
{
    Dims strides(shape.rank(), 1);
    for (int axis = shape.rank() - 2; axis >= 0; --axis)
        strides[axis] = strides[axis + 1] * shape.dim(axis + 1);
    return strides;
}

bool isRearrangement(const GraphAnalysis& graph, NodeId node)
{
    const std::string& op = graph.index.op(node);
    // Inference has checked the bounds only where it knew them.
    const auto knows = [&](int slot) { return graph.inputFacts(node, slot).hasAllValues(); };
    if (isOneOf(op, {"Transpose", "Tile", "ReverseV2"}))
        return knows(1);
    if (op == "Slice" || op == "SplitV")
        return knows(1) && knows(2);
    return keepsOrder(op) || isOneOf(op, {"Fill", "BroadcastTo", "Split", "Unpack", "Pack", "ConcatV2"});
}

Tensor rearranged(const Evaluation& evaluation, int output)
{
    const std::string& op = evaluation.op();
    const Tensor& source = evaluation.inputs[op == "Split" || op == "Fill" ? 1 : 0];
    Tensor result{.dtype = source.dtype, .shape = evaluation.result(output).shape, .data = source.data};
    if (op == "Pack" || op == "ConcatV2") {
        result.data = Bytes(joined(evaluation));
    } else if (!keepsOrder(op)) {
        const Dim size = elementSize(source.dtype);
        Cursor cursor = cursorOf(evaluation, source.shape, output);
        std::string data(result.shape.elementCount() * size, '\0');
        for (Dim at = 0; at < std::ssize(data); at += size) {
            if (at % kBytesBetweenStops == 0)
                throwIfStopped();
            source.data.view().copy(&data[at], size, cursor.next() * size);
        }
        result.data = Bytes(std::move(data));
    }
    return result;
}

} // namespace gm
