#include "network/family.h"

#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

bool mentions(std::string_view op, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [&](std::string_view part) { return op.find(part) != std::string_view::npos; });
}

bool isActivation(std::string_view op)
{
    return isOneOf(op, {"Relu",    "Relu6",    "LeakyRelu",   "Elu",        "Selu",       "Sigmoid", "Tanh",
                        "Softmax", "Softplus", "Softsign",    "LogSoftmax", "ReLU",       "ReLU6",   "PReLU",
                        "Clamp",   "TanH",     "SoftMax",     "SoftPlus",   "SoftSign",   "Swish",   "HSwish",
                        "Mish",    "Gelu",     "HardSigmoid", "HSigmoid",   "Activation", "ELU",     "ClipByValue"});
}

bool isArithmetic(std::string_view op)
{
    return isOneOf(op, {"Add",     "AddV2",   "AddN",   "BiasAdd", "Sub",      "Mul",      "RealDiv", "Div",
                        "Maximum", "Minimum", "Pow",    "Eltwise", "Subtract", "Multiply", "Divide",  "Power",
                        "Neg",     "Sqrt",    "Square", "Rsqrt",   "Exp",      "Log",      "Abs"});
}

} // namespace

Family familyOf(std::string_view op)
{
    if (isActivation(op))
        return Family::Activation;
    if (isArithmetic(op))
        return Family::Arithmetic;
    if (mentions(op, {"Conv1D", "Conv2D", "Conv2d", "Conv3D", "onvolution"}))
        return Family::Convolution;
    if (mentions(op, {"MatMul", "Einsum", "FullyConnected", "InnerProduct", "Gemm", "GEMM"}))
        return Family::Dense;
    if (mentions(op, {"LSTM", "GRU", "RNN"}))
        return Family::Recurrent;
    if (mentions(op, {"Pool", "Reduce"}) || isOneOf(op, {"Mean", "Max", "Sum"}))
        return Family::Pooling;
    if (mentions(op, {"Norm"}) || isOneOf(op, {"LRN", "MVN", "GRN", "ScaleShift"}))
        return Family::Normalization;
    if (mentions(op, {"Concat", "Reshape", "Split", "Slice", "queeze", "Resize", "ToSpace", "SpaceTo"}) ||
        isOneOf(op, {"Transpose", "Permute", "ExpandDims", "Flatten", "Pack", "Unpack", "Pad", "PadV2", "MirrorPad",
                     "Tile", "Crop", "Interpolate", "Interp", "Resample", "ReverseV2"}))
        return Family::Reshaping;
    if ((isForwarder(op) && !isIdentity(op)) || isWhile(op) || isIf(op) || isCase(op) || isPartitionedCall(op) ||
        isOneOf(op, {"LoopCond", "Loop", "TensorIterator"}))
        return Family::Control;
    return Family::Other;
}

std::uint32_t colorOf(Family family, bool isDark)
{
    constexpr std::array<std::array<std::uint32_t, 2>, 11> kColors{{{0x0e9384, 0x2dd4bf},
                                                                    {0x2563eb, 0x60a5fa},
                                                                    {0xb5379b, 0xf08ad9},
                                                                    {0x8250df, 0xb392f0},
                                                                    {0x4d8a0f, 0xa3d155},
                                                                    {0xa1824a, 0xd4b483},
                                                                    {0x0891b2, 0x4cc9e8},
                                                                    {0xd9730d, 0xf5a65b},
                                                                    {0x64748b, 0x94a3b8},
                                                                    {0x8250df, 0xb392f0},
                                                                    {0x7a7f87, 0x9ba4b1}}};
    return kColors.at(static_cast<std::size_t>(family))[isDark ? 1 : 0];
}

} // namespace gm
