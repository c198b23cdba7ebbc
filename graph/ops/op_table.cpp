#include "ops/op_table.h"

#include <stdexcept>

namespace gm {
namespace {

bool fitsWildcard(std::string_view op, std::string_view wildcard)
{
    wildcard.remove_suffix(1);
    return wildcard.starts_with('*') ? op.find(wildcard.substr(1)) != std::string_view::npos : op.starts_with(wildcard);
}

const OpRow& rowInAnyDialect(std::string_view op)
{
    if (const OpRow* row = tensorFlowOps().findExactly(op))
        return *row;
    const OpRow* layer = irOps().findExactly(op);
    return layer != nullptr ? *layer : tensorFlowOps()[op];
}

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

OpRow& OpTable::newRow(std::string_view ops)
{
    OpRow& added = m_rows.emplace_back();
    while (!ops.empty()) {
        const std::string_view op = ops.substr(0, ops.find(' '));
        Entry& entry = op.ends_with('*') ? m_wildcards.emplace_back() : m_slots[slotOf(op)];
        if (entry.row != nullptr)
            throw std::logic_error(fmt::format("{} has two rows", op));
        entry = {op, &added};
        ops.remove_prefix(std::min(op.size() + 1, ops.size()));
    }
    return added;
}

std::size_t OpTable::slotOf(std::string_view op) const
{
    // A few letters spread the names well enough.
    std::uint64_t key = op.size();
    for (const std::size_t at : {std::size_t{0}, op.size() / 3, op.size() / 2, op.size() * 3 / 4, op.size() - 1})
        key = (key << 8) | (op.empty() ? 0 : static_cast<unsigned char>(op[at]));
    std::size_t slot = (key * 0x9e3779b97f4a7c15) >> (64 - kSlotBits);
    while (m_slots[slot].row != nullptr && m_slots[slot].name != op)
        slot = (slot + 1) % (1 << kSlotBits);
    return slot;
}

const OpRow& OpTable::operator[](std::string_view op) const
{
    static const OpRow none;
    if (const OpRow* own = findExactly(op))
        return *own;
    for (const Entry& wildcard : m_wildcards) {
        if (fitsWildcard(op, wildcard.name))
            return *wildcard.row;
    }
    return none;
}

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

bool opIs(std::string_view op, OpKind kinds)
{
    return overlap(rowInAnyDialect(op).kinds, kinds);
}

Family familyOf(std::string_view op)
{
    return rowInAnyDialect(op).family;
}

} // namespace gm
