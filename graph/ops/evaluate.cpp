#include "ops/evaluate.h"

#include <algorithm>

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
    std::vector<TensorFacts> inputs;
    std::vector<const TensorFacts*> pointers;
    inputs.reserve(evaluation.inputs.size());
    for (const Tensor& tensor : evaluation.inputs)
        pointers.push_back(&inputs.emplace_back(factsOfOperand(tensor, overlap(row.kinds, OpKind::Slice))));
    std::vector<TensorFacts> outputs;
    for (const DType type : evaluation.outputTypes)
        outputs.push_back({.dtype = type});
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
