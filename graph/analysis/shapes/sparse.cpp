// Sparse and ragged tensors, which travel as several dense ones.

#include "analysis/shapes/rules.h"

namespace gm {
namespace {

void sparseTimesDense(ShapeContext& context)
{
    context.withRank(0, 2);
    context.withRank(1, 1);
    const Shape left = ShapeContext::same(context.valuesAsShape(2), Shape::ofRank(2));
    const Shape right = context.withRank(3, 2);
    const int flipsLeft = context.boolAttr("adjoint_a") ? 1 : 0;
    const int flipsRight = context.boolAttr("adjoint_b") ? 1 : 0;
    ShapeContext::same(left.dim(1 - flipsLeft), right.dim(flipsRight));
    context.setShape(0, Shape::of({left.dim(flipsLeft), right.dim(1 - flipsRight)}));
}

void sparseSplit(ShapeContext& context)
{
    const int count = context.outputCount() / 3;
    for (int part = 0; part < count; ++part) {
        context.setShape(part, Shape::of({kUnknownDim, context.shape(3).elementCount()}));
        context.setShape(count + part, Shape::ofRank(1));
        context.setShape((2 * count) + part, context.shape(3));
    }
}

void raggedGather(ShapeContext& context)
{
    context.setAllShapes(Shape::ofRank(1));
    context.setShape(context.outputCount() - 1,
                     context.withRankAtLeast(context.slotOf("params_dense_values"), 1).withDim(0, kUnknownDim));
}

void setOperation(ShapeContext& context)
{
    Dim rank = context.shape(context.inputCount() - 1).dim(0);
    if (context.op() != "SparseToSparseSetOperation")
        rank = context.withRankAtLeast(0, 2).rank();
    if (context.op() == "DenseToDenseSetOperation")
        rank = ShapeContext::same(rank, context.withRankAtLeast(1, 2).rank());
    context.setShape(0, Shape::of({kUnknownDim, rank}));
    context.setShape(1, Shape::ofRank(1));
    context.setShape(2, Shape::of({rank}));
}

void sparseConcat(ShapeContext& context)
{
    const int count = context.inputCount() / 3;
    Dim entries = 0;
    Dim rank = kUnknownDim;
    for (int nth = 0; nth < count; ++nth) {
        const Shape indices = context.withRank(nth, 2);
        entries = addDims(entries, context.withShape(count + nth, indices.slice(0, 1)).dim(0));
        rank = context.withShape((2 * count) + nth, Shape::of({ShapeContext::same(rank, indices.dim(1))})).dim(0);
    }
    context.setShape(0, Shape::of({entries, rank}));
    context.setShape(1, Shape::of({entries}));
    context.setShape(2, Shape::of({rank}));
}

} // namespace

void addSparseRules(ShapeRules& rules)
{
    rules.add("SparseToDense", [](ShapeContext& context) { context.setShape(0, context.valuesAsShape(1)); });
    rules.add("SparseTensorDenseMatMul", sparseTimesDense);
    rules.add("SparseTensorDenseAdd", "_ _ _ [S] -> [S]");
    rules.add("SparseReshape", "[n,?] [?] [r] -> [n,r] [r]");
    rules.add("SparseReorder", "[n,r] [m] [?] -> [n,r] [m]");
    rules.add("SparseFillEmptyRows", "[n,r] [n] [r] [] -> [?,r] [?] [?] [n]");
    rules.add("SparseFillEmptyRowsGrad", "[n] [?] -> [n] []");
    rules.add("SparseSlice SparseAdd", "_ _ [r] -> [?,r] [?] [r]");
    rules.add("SparseDenseCwiseMul SparseDenseCwiseDiv SparseDenseCwiseAdd", "[n,?] -> [n]");
    rules.add("SparseSoftmax", "[?,?] [n] [?] -> [n]");
    rules.add(
        "SparseSparseMaximum SparseSparseMinimum DeserializeSparse DeserializeManySparse TakeManySparseFromTensorsMap",
        "-> [?,?] [?] [?]");
    rules.add("SparseCross SparseCrossV2 SparseCrossHashed", "-> [?,2] [?] [2]");
    rules.add("SparseConcat", sparseConcat);
    rules.add("SerializeSparse", "[?,?] [?] [?] -> [3]");
    rules.add("SerializeManySparse", "[?,?] [?] [?] -> [?,3]");
    rules.add("AddSparseToTensorsMap", "[?,?] [?] [?] -> []");
    rules.add("AddManySparseToTensorsMap", "[?,?] [?] [?] -> [?]");
    rules.add("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation", setOperation);
    rules.add("EditDistance", [](ShapeContext& context) {
        context.setShape(0, generalize(context.valuesAsShape(2), context.valuesAsShape(5)).slice(0, -1));
    });
    rules.add("SparseSliceGrad", "_ [n,?] -> [n]");
    rules.add("SparseAddGrad", "_ [a,?] [b,?] -> [a] [b]");
    rules.add("SparseSplit", sparseSplit);
    rules.add("RaggedRange", "-> [?] [?]");
    rules.add("RaggedGather", raggedGather);
    rules.add("RaggedTensorToSparse", "-> [?,?] [?] [?]");
}

} // namespace gm
