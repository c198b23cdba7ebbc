// Sparse and ragged tensors, which travel as several dense ones.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"
#include "ops/work.h"

namespace gm {
namespace {

void sparseTimesDense(OpContext& context)
{
    context.withRank(0, 2);
    context.withRank(1, 1);
    const Shape left = OpContext::same(context.valuesAsShape(2), Shape::ofRank(2));
    const Shape right = context.withRank(3, 2);
    const int flipsLeft = context.boolAttr("adjoint_a") ? 1 : 0;
    const int flipsRight = context.boolAttr("adjoint_b") ? 1 : 0;
    OpContext::same(left.dim(1 - flipsLeft), right.dim(flipsRight));
    context.setShape(0, Shape::of({left.dim(flipsLeft), right.dim(1 - flipsRight)}));
}

void sparseSplit(OpContext& context)
{
    setSparseOutputs(context, 0, context.outputCount() / 3, context.shape(3).elementCount());
}

void raggedGather(OpContext& context)
{
    context.setAllShapes(Shape::ofRank(1));
    context.setShape(context.outputCount() - 1,
                     context.withRankAtLeast(context.slotOf("params_dense_values"), 1).withDim(0, kUnknownDim));
}

void setOperation(OpContext& context)
{
    Dim rank = context.shape(context.inputCount() - 1).dim(0);
    if (context.op() != "SparseToSparseSetOperation")
        rank = context.withRankAtLeast(0, 2).rank();
    if (context.op() == "DenseToDenseSetOperation")
        rank = OpContext::same(rank, context.withRankAtLeast(1, 2).rank());
    setSparseOutputs(context, 0, 1, rank);
}

void sparseConcat(OpContext& context)
{
    const int count = context.inputCount() / 3;
    Dim entries = 0;
    Dim rank = kUnknownDim;
    for (int nth = 0; nth < count; ++nth) {
        const Shape indices = context.withRank(nth, 2);
        entries = addDims(entries, context.withShape(count + nth, indices.slice(0, 1)).dim(0));
        rank = context.withShape((2 * count) + nth, Shape::of({OpContext::same(rank, indices.dim(1))})).dim(0);
    }
    context.setShape(0, Shape::of({entries, rank}));
    context.setShape(1, Shape::of({entries}));
    context.setShape(2, Shape::of({rank}));
}

void foldSparseToDense(OpContext& context)
{
    const Shape& shape = context.outputShape();
    const Dims indices = context.integers(0).value_or(Dims());
    const Elements values(context, 2);
    const Elements filler(context, 3);
    context.demand(shape.rank() > 0 && shape.rank() == (context.shape(0).rank() == 2 ? context.shape(0).dim(1) : 1));
    context.demand(filler.size() == 1 &&
                   (context.shape(2).rank() == 0 || values.size() * shape.rank() == std::ssize(indices)));
    Results dense(context);
    forEachIndex(shape, [&](Dim at, const Dims&) { dense.copy(at, filler, 0); });
    for (Dim nth = 0, last = -1; nth < std::ssize(indices) / shape.rank(); ++nth) {
        const Dim place = positionIn(shape, std::span(indices).subspan(nth * shape.rank()));
        context.demand(place >= 0 && (place > last || !context.boolAttr("validate_indices")));
        dense.copy(place, values, context.shape(2).rank() == 0 ? 0 : nth);
        last = place;
    }
}

/// A size of -1 is that of the ragged tensor, of which only the rows and the values' own axes can be known.
void raggedToTensor(OpContext& context)
{
    const std::span<const Attr> kinds = context.attr("row_partition_types").items();
    if (kinds.empty())
        return;
    const bool countsRows = valueOr(kinds.front().string()) == "FIRST_DIM_SIZE";
    const bool hasSplits = valueOr(kinds.front().string()) == "ROW_SPLITS" && context.shape(3).dim(0) > 0;
    const Dim rows = hasSplits ? context.shape(3).dim(0) - 1 : kUnknownDim;
    const Shape outer = Shape::ofRank(std::ssize(kinds) + (countsRows ? 0 : 1));
    const Shape own = concatenate(outer.withDim(0, countsRows ? context.size(3) : rows), context.shape(1).slice(1));
    Shape shape = context.valuesAsShape(0);
    // A size that is not known may be -1 or any other.
    if (!context.input(0).hasAllValues())
        return context.setShape(0, shape);
    for (int axis = 0; axis < shape.rank(); ++axis)
        shape = shape.dim(axis) < 0 ? shape.withDim(axis, own.dim(axis)) : shape;
    context.setShape(0, shape.hasRank() ? shape : own);
}

/// For rows of single values, which are told by their splits or by the row of each value.
void foldRaggedToTensor(OpContext& context)
{
    const std::string kinds = join(
        mapped(context.attr("row_partition_types").items(), [](const Attr& kind) { return valueOr(kind.string()); }));
    const bool hasSplits = kinds == "ROW_SPLITS";
    context.demand((hasSplits || kinds == "FIRST_DIM_SIZE, VALUE_ROWIDS") && context.shape(1).rank() == 1 &&
                   context.shape(2).rank() == 0);
    const Dims marks = context.integers(context.inputCount() - 1).value_or(Dims());
    context.demand(std::ranges::is_sorted(marks) && (marks.empty() || marks[0] >= 0));
    const auto startOf = [&](Dim row) {
        return hasSplits ? marks[row] : std::ranges::lower_bound(marks, row) - marks.begin();
    };
    const Dim rows = hasSplits ? std::ssize(marks) - 1 : context.integer(3).value_or(-1);
    context.demandWork(Shape::of({rows}), 1);
    Dim longest = 0;
    for (Dim row = 0; row < rows; ++row)
        longest = std::max(longest, startOf(row + 1) - startOf(row));
    const Shape asked = context.valuesAsShape(0);
    context.setShape(0, Shape::of({asked.dim(0) < 0 ? rows : asked.dim(0), asked.dim(1) < 0 ? longest : asked.dim(1)}));
    const Elements values(context, 1);
    const Elements filler(context, 2);
    Results dense(context);
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& index) {
        const bool isGiven = index[0] < rows && startOf(index[0]) + index[1] < startOf(index[0] + 1);
        dense.copy(at, isGiven ? values : filler, isGiven ? startOf(index[0]) + index[1] : 0);
    });
}

} // namespace

int setSparseOutputs(OpContext& context, int first, int count, Dim rank)
{
    for (int nth = 0; nth < count; ++nth) {
        context.setShape(first + nth, Shape::of({kUnknownDim, rank}));
        context.setShape(first + count + nth, Shape::ofRank(1));
        context.setShape(first + (2 * count) + nth, Shape::of({rank}));
    }
    return first + (3 * count);
}

void addSparseOps(OpTable& ops)
{
    ops.add("SparseToDense", "-> [S]; S=#1", folds(foldSparseToDense));
    ops.add("SparseTensorDenseMatMul", sparseTimesDense, Family::Dense, productWork);
    ops.add("SparseTensorDenseAdd", "_ _ _ [S] -> [S]");
    ops.add("SparseReshape", "[n,?] [?] [r] -> [n,r] [r]", Family::Reshaping);
    ops.add("SparseReorder", "[n,r] [m] [?] -> [n,r] [m]");
    ops.add("SparseFillEmptyRows", "[n,r] [n] [r] [] -> [?,r] [?] [?] [n]");
    ops.add("SparseFillEmptyRowsGrad", "[n] [?] -> [n] []");
    ops.add("SparseSlice", "_ _ [r] -> [?,r] [?] [r]", Family::Reshaping);
    ops.add("SparseAdd", "_ _ [r] -> [?,r] [?] [r]");
    ops.add("SparseDenseCwiseMul SparseDenseCwiseDiv SparseDenseCwiseAdd", "[n,?] -> [n]");
    ops.add("SparseSoftmax", "[?,?] [n] [?] -> [n]");
    ops.add("SparseSparseMaximum SparseSparseMinimum DeserializeSparse DeserializeManySparse "
            "TakeManySparseFromTensorsMap",
            "-> [?,?] [?] [?]");
    ops.add("SparseCross SparseCrossV2 SparseCrossHashed", "-> [?,2] [?] [2]");
    ops.add("SparseConcat", sparseConcat, Family::Reshaping);
    ops.add("SerializeSparse", "[?,?] [?] [?] -> [3]");
    ops.add("SerializeManySparse", "[?,?] [?] [?] -> [?,3]");
    ops.add("AddSparseToTensorsMap", "[?,?] [?] [?] -> []");
    ops.add("AddManySparseToTensorsMap", "[?,?] [?] [?] -> [?]");
    ops.add("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation", setOperation);
    ops.add("EditDistance", [](OpContext& context) {
        context.setShape(0, generalize(context.valuesAsShape(2), context.valuesAsShape(5)).slice(0, -1));
    });
    ops.add("SparseSliceGrad", "_ [n,?] -> [n]", Family::Reshaping);
    ops.add("SparseAddGrad", "_ [a,?] [b,?] -> [a] [b]");
    ops.add("SparseSplit", sparseSplit, Family::Reshaping);
    ops.add("RaggedRange", "-> [?] [?]");
    ops.add("RaggedGather", raggedGather);
    ops.add("RaggedTensorToSparse", "-> [?,?] [?] [?]");
    ops.add("RaggedTensorToTensor", raggedToTensor, folds(foldRaggedToTensor));
}

} // namespace gm
