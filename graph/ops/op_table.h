#pragma once

#include "ops/context.h"
#include "ops/op_kinds.h"

#include <deque>

namespace gm {

/// Sets what it can tell of a node's outputs: their shapes, and their values where the context wants them. Throws
/// ShapeConflict where the runtime would refuse the inputs.
using OpRule = std::function<void(OpContext&)>;

/// A rule from a line such as "[n,k] [k,m] -> [n,m]", which gives the shapes of the inputs and of the outputs.
///
/// A small letter is a size, and a capital a run of sizes; each stands for the same thing wherever it appears.
/// `?` is any size and `_` any shape. A closing `*` repeats the shape before it.
///
/// After a semicolon, letters of the outputs are taken from values: `n=#1` from the number in input 1, `hw=#1` and
/// `S=#1` from the sizes that it lists, and `n=name` and `S=name` from an attribute.
OpRule pattern(std::string_view text);

/// Computes the outputs of a node that is folded, after its rule has set their shapes.
struct Kernel {
    void (*run)(OpContext&) = nullptr;
};

inline Kernel folds(void (*run)(OpContext&))
{
    return {run};
}

/// The multiply-adds of one run, or NaN where a size is open.
using WorkRule = double (*)(const OpContext&);

/// All that is known of an op.
struct OpRow {
    /// Without one, the outputs have unknown shapes.
    OpRule rule;
    OpKind kinds = OpKind::None;
    Family family = Family::Other;
    /// A Foldable op without one has a rule that computes its values, for inference too.
    Kernel kernel;
    WorkRule work = nullptr;

    void take(OpRow all) { *this = std::move(all); }
    void take(OpRule its) { rule = std::move(its); }
    void take(std::string_view patternText) { rule = pattern(patternText); }
    void take(OpKind more) { kinds = kinds | more; }
    void take(Family its) { family = its; }
    void take(WorkRule its) { work = its; }
    void take(Kernel its)
    {
        kernel = its;
        take(OpKind::Foldable);
    }
};

/// A node whose inputs are all at hand.
struct Evaluation {
    const Node& node;
    const OpSignature* signature = nullptr;
    /// With all their elements stored.
    std::vector<Tensor> inputs;
    std::span<const DType> outputTypes;
    /// Of each output.
    Dim mostElements = 0;
};

/// One entry for each output. It is empty where the op is not Foldable, where TensorFlow would refuse the inputs or
/// leaves the result open, and where that would be too large or take too long.
std::vector<std::optional<Tensor>> evaluate(const OpRow& row, const Evaluation& evaluation);

/// The ops of one dialect.
class OpTable {
public:
    /// `ops` is a literal, with spaces between the names. A name may end with *, or start and end with one; the first
    /// such row that fits stands for an op that has no row of its own.
    ///
    /// The facts are any that an OpRow takes, in any order, but a whole row goes first.
    template <typename... Facts>
    void add(std::string_view ops, Facts... facts)
    {
        [[maybe_unused]] OpRow& row = newRow(ops); // NOLINT(misc-const-correctness): facts may be none
        (row.take(std::move(facts)), ...);
    }

    /// Null unless the op has a row of its own.
    const OpRow* findExactly(std::string_view op) const { return m_slots[slotOf(op)].row; }
    /// An empty row for an op that none fits.
    const OpRow& operator[](std::string_view op) const;

private:
    struct Entry {
        std::string_view name;
        const OpRow* row = nullptr;
    };

    OpRow& newRow(std::string_view ops);
    std::size_t slotOf(std::string_view op) const;

    static constexpr int kSlotBits = 12;

    std::deque<OpRow> m_rows;
    /// Open addressing, since passes ask by name for every node, and an unordered_map takes three times as long.
    std::vector<Entry> m_slots = std::vector<Entry>(1 << kSlotBits);
    std::vector<Entry> m_wildcards;
};

const OpTable& tensorFlowOps();
/// By the type as the runtime spells it.
const OpTable& irOps();

} // namespace gm
