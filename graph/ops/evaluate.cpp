#include "ops/evaluate.h"

namespace gm {
namespace {

/// Rules read sizes, axes and scalars as they do in inference.
TensorFacts factsOfOperand(const Tensor& tensor, bool bearsRoundedValues)
{
    constexpr Dim kLongestList = 1 << 16;
    TensorFacts facts{.dtype = tensor.dtype, .shape = tensor.shape, .constant = &tensor};
    if (tensor.shape.elementCount() > (isInteger(tensor.dtype) ? kLongestList : 1))
        return facts;
    Numbers numbers = tensor.numbers();
    if (bearsRoundedValues || !isInteger(tensor.dtype) || std::ranges::all_of(numbers, isHeldExactly))
        facts.values = std::make_shared<const Numbers>(std::move(numbers));
    return facts;
}

} // namespace

std::vector<std::optional<Tensor>> evaluate(const OpRow& row, const Evaluation& evaluation)
{
    const std::size_t count = evaluation.outputTypes.size();
    if (!overlap(row.kinds, OpKind::Foldable))
        return std::vector<std::optional<Tensor>>(count);
    const bool isSlice = overlap(row.kinds, OpKind::Slice);
    const auto inputs =
        mapped(evaluation.inputs, [&](const Tensor& tensor) { return factsOfOperand(tensor, isSlice); });
    const auto pointers = mapped(inputs, [](const TensorFacts& input) { return &input; });
    auto outputs = mapped(evaluation.outputTypes, [](DType type) { return TensorFacts{type}; });
    Folded folded{evaluation.mostElements, std::vector<std::optional<Tensor>>(count)};
    const RuleSettings settings;
    OpContext context(evaluation.node, evaluation.signature, pointers, outputs, settings, &folded);
    try {
        if (row.rule)
            row.rule(context);
        if (row.kernel.run != nullptr)
            row.kernel.run(context);
    } catch (const ShapeConflict&) {
        return std::vector<std::optional<Tensor>>(count);
    }
    return std::move(folded.outputs);
}

} // namespace gm
