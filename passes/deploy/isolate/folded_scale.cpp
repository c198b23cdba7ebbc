#include "deploy/isolate/folded_scale.h"

#include "ops/op_kinds.h"

namespace gm {

bool mayTakeScale(const GraphIndex& original, NodeId layer)
{
    if (!original.is(layer, OpKind::Convolution | OpKind::TransposedConvolution | OpKind::Concat) &&
        original.op(layer) != "MatMul")
        return false;
    for (NodeId id = layer; original.uses(id).size() == 1;) {
        id = original.uses(id).front().node;
        if (!original.is(id, OpKind::BiasAdd | OpKind::Add | OpKind::Identity) && original.op(id) != "BatchToSpaceND")
            return original.is(id, OpKind::BatchNorm | OpKind::Multiply);
    }
    return false;
}

Tensor withoutScale(const Tensor& value, const Tensor& expected, bool hasChannelsFirst)
{
    const Dim channels = expected.shape.dim(hasChannelsFirst ? 1 : -1);
    const Dim stride = hasChannelsFirst ? expected.shape.slice(2).elementCount() : 1;
    if (value.shape != expected.shape || channels <= 0 || stride <= 0)
        return value;
    std::vector<double> products(channels);
    std::vector<double> squares(channels);
    std::vector<double> numbers(value.storedCount());
    for (Dim at = 0; at < std::ssize(numbers); ++at) {
        numbers[at] = value.numberAt(at);
        products[at / stride % channels] += numbers[at] * expected.numberAt(at);
        squares[at / stride % channels] += numbers[at] * numbers[at];
    }
    for (Dim at = 0; at < std::ssize(numbers); ++at) {
        const Dim channel = at / stride % channels;
        numbers[at] = squares[channel] > 0 ? numbers[at] * products[channel] / squares[channel] : expected.numberAt(at);
    }
    return makeTensor(DType::Float32, value.shape, numbers);
}

} // namespace gm
