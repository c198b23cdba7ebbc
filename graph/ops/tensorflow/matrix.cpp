#include "ops/tensorflow/ops.h"
#include "ops/work.h"

#include "base/text.h"
#include "ops/values.h"

#include <map>
#include <utility>

namespace gm {
namespace {

/// The last two sizes of the product of the last two axes.
Shape product(const Shape& left, bool flipsLeft, const Shape& right, bool flipsRight)
{
    const Dim columns = left.dim(flipsLeft ? -2 : -1);
    const Dim rows = right.dim(flipsRight ? -1 : -2);
    if (columns >= 0 && rows >= 0 && columns != rows)
        conflict("cannot multiply {} columns by {} rows", columns, rows);
    return Shape::of({left.dim(flipsLeft ? -1 : -2), right.dim(flipsRight ? -2 : -1)});
}

void matMul(OpContext& context)
{
    context.setAllShapes(Shape::scalar());
    context.setShape(0, product(context.withRank(0, 2), context.boolAttr("transpose_a"), context.withRank(1, 2),
                                context.boolAttr("transpose_b")));
}

void batchMatMul(OpContext& context)
{
    const Shape left = context.withRankAtLeast(0, 2);
    const Shape right = context.withRankAtLeast(1, 2);
    const Shape batch = context.op() == "BatchMatMul" ? OpContext::same(left.slice(0, -2), right.slice(0, -2))
                                                      : broadcast(left.slice(0, -2), right.slice(0, -2));
    context.setShape(0, concatenate(batch, product(left, context.boolAttr("adj_x"), right, context.boolAttr("adj_y"))));
}

void einsum(OpContext& context)
{
    constexpr std::string_view kEllipsis = "...";
    const std::string_view equation = context.stringAttr("equation");
    const std::size_t arrow = equation.find("->");
    std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
    // A single scalar has no labels at all.
    terms.resize(std::max<std::size_t>(terms.size(), 1));
    if (arrow == std::string_view::npos || std::ssize(terms) != context.inputCount())
        conflict("has an equation that does not fit its {}", counted(context.inputCount(), "input"));

    std::map<char, Dim> sizes;
    Shape batch = Shape::scalar();
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        std::string labels = terms[slot];
        const std::size_t dots = labels.find(kEllipsis);
        std::erase(labels, '.');
        const auto count = static_cast<int>(labels.size());
        const Shape shape =
            dots == std::string::npos ? context.withRank(slot, count) : context.withRankAtLeast(slot, count);
        for (int at = 0; at < count; ++at) {
            Dim& size = sizes.try_emplace(labels[at], kUnknownDim).first->second;
            size = OpContext::same(size, shape.dim(std::cmp_less(at, dots) ? at : at - count));
        }
        if (dots != std::string::npos)
            batch =
                broadcast(batch, shape.slice(static_cast<Dim>(dots), static_cast<Dim>(dots) + shape.rank() - count));
    }
    Shape result = Shape::scalar();
    for (std::string_view rest = equation.substr(arrow + 2); !rest.empty();) {
        const bool isBatch = rest.starts_with(kEllipsis);
        if (!isBatch && !sizes.contains(rest.front()))
            conflict("has a label in its result that no input has");
        result = concatenate(result, isBatch ? batch : Shape::of({sizes[rest.front()]}));
        rest.remove_prefix(isBatch ? kEllipsis.size() : 1);
    }
    context.setShape(0, std::move(result));
}

Dim smallerSide(const Shape& matrices)
{
    return std::min(matrices.dim(-2), matrices.dim(-1));
}

void setMatrices(OpContext& context, int output, std::initializer_list<Dim> sides)
{
    context.setShape(output, concatenate(context.shape(0).slice(0, -2), Shape::of(sides)));
}

void qr(OpContext& context)
{
    const Shape shape = context.withRankAtLeast(0, 2);
    const Dim inner = context.boolAttr("full_matrices") ? shape.dim(-2) : smallerSide(shape);
    setMatrices(context, 0, {shape.dim(-2), inner});
    setMatrices(context, 1, {inner, shape.dim(-1)});
}

void svd(OpContext& context)
{
    const Shape shape = context.withRankAtLeast(0, 2);
    context.setAllShapes(Shape::of({0}));
    setMatrices(context, 0, {smallerSide(shape)});
    for (int output = 1; output <= 2 && context.boolAttr("compute_uv"); ++output) {
        const Dim side = shape.dim(output - 3);
        setMatrices(context, output, {side, context.boolAttr("full_matrices") ? side : smallerSide(shape)});
    }
}

void eigen(OpContext& context)
{
    static const OpRule withVectors = pattern("[B,n,n] -> [B,n] [B,n,n]");
    withVectors(context);
    if (!context.boolAttr("compute_v"))
        context.setShape(1, Shape::of({0}));
}

void triangularSolve(OpContext& context)
{
    const Shape left = context.withRankAtLeast(0, 2);
    const Shape right = context.withRankAtLeast(1, 2);
    const Dim side = OpContext::same(OpContext::same(left.dim(-2), left.dim(-1)), right.dim(-2));
    context.setShape(0,
                     concatenate(broadcast(left.slice(0, -2), right.slice(0, -2)), Shape::of({side, right.dim(-1)})));
}

void diagonalOfTensor(OpContext& context)
{
    const Shape shape = context.withRankAtLeast(0, 2);
    if (shape.hasRank() && shape.rank() % 2 != 0)
        conflictAt(0, "needs an even rank, but gets rank {}", shape.rank());
    context.setShape(0, OpContext::same(shape.slice(0, shape.rank() / 2), shape.slice(shape.rank() / 2)));
}

void mainDiagonalOfMatrices(OpContext& context)
{
    const Shape shape = context.withRankAtLeast(0, 2);
    if (context.inputCount() == 1 || context.integer(1) == 0)
        setMatrices(context, 0, {smallerSide(shape)});
}

void matricesFromMainDiagonal(OpContext& context)
{
    const Shape shape = context.withRankAtLeast(0, 1);
    if (context.inputCount() == 1 || (context.integer(1) == 0 && context.integer(2) == -1 && context.integer(3) == -1))
        context.setShape(0, concatenate(shape, Shape::of({shape.dim(-1)})));
}

/// One for each axis. Those of an ellipsis are negative, and count from its end.
Dims labelsOf(std::string term, int rank)
{
    const std::size_t dots = term.find('.');
    std::erase(term, '.');
    Dims labels(term.begin(), term.end());
    const Dim more = rank - std::ssize(labels);
    for (Dim nth = 1; dots != std::string::npos && nth <= more; ++nth)
        labels.insert(labels.begin() + static_cast<Dim>(dots), -nth);
    return labels;
}

/// Through an operand, along each label in turn.
Cursor cursorOver(const Dims& order, const std::map<Dim, Dim>& sizes, const Dims& labels, const Shape& shape)
{
    const std::vector<Steps> own = stepsOf(shape);
    std::vector<Steps> steps;
    for (const Dim label : order) {
        steps.push_back({.count = sizes.at(label)});
        for (std::size_t axis = 0; axis < labels.size(); ++axis)
            steps.back().stride += labels[axis] == label && own[axis].count > 1 ? own[axis].stride : 0;
    }
    return Cursor(std::move(steps));
}

void foldEquation(OpContext& context, std::string_view equation)
{
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
    context.demand(context.takesRealNumbers() && std::ssize(terms) == context.inputCount() && terms.size() <= 2);
    Dims order = labelsOf(std::string(equation.substr(arrow + 2)), context.outputShape().rank());
    std::map<Dim, Dim> sizes;
    for (int axis = 0; axis < std::ssize(order); ++axis)
        context.demand(sizes.emplace(order[axis], context.outputShape().dim(axis)).second);
    std::vector<Dims> labels;
    Dim depth = 1;
    for (int slot = 0; slot < context.inputCount(); ++slot) {
        labels.push_back(labelsOf(terms[slot], context.shape(slot).rank()));
        for (int axis = 0; axis < context.shape(slot).rank(); ++axis) {
            if (!sizes.emplace(labels[slot][axis], context.shape(slot).dim(axis)).second)
                continue;
            context.demand(labels[slot][axis] > 0);
            order.push_back(labels[slot][axis]);
            depth = multiplyDims(depth, context.shape(slot).dim(axis));
        }
    }
    context.demandWork(context.outputShape(), depth);
    const int last = context.inputCount() - 1;
    const Elements left(context, 0);
    const Elements right(context, last);
    Cursor inLeft = cursorOver(order, sizes, labels.front(), context.shape(0));
    Cursor inRight = cursorOver(order, sizes, labels.back(), context.shape(last));
    Results sums(context);
    for (Dim at = 0; at < sums.size(); ++at) {
        double sum = 0;
        std::uint64_t wrapped = 0;
        for (Dim step = 0; step < depth; ++step) {
            if (sums.isWhole())
                wrapped += static_cast<std::uint64_t>(left.whole(inLeft.next()) *
                                                      (last > 0 ? right.whole(inRight.next()) : 1));
            else
                sum += left[inLeft.next()] * (last > 0 ? right[inRight.next()] : 1);
        }
        sums.isWhole() ? sums.setWhole(at, wrapped) : sums.set(at, sum);
    }
}

void foldProduct(OpContext& context)
{
    const bool flipsLeft = context.boolAttr("transpose_a") || context.boolAttr("adj_x");
    const bool flipsRight = context.boolAttr("transpose_b") || context.boolAttr("adj_y");
    foldEquation(context, fmt::format("...{},...{}->...ij", flipsLeft ? "ki" : "ik", flipsRight ? "jk" : "kj"));
}

void foldEinsum(OpContext& context)
{
    foldEquation(context, context.stringAttr("equation"));
}

} // namespace

void addMatrixOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("MatMul", matMul, MatrixProduct, Family::Dense, folds(foldProduct), productWork);
    ops.add("SparseMatMul QuantizedMatMul _FusedMatMul", matMul, Family::Dense, productWork);
    ops.add("BatchMatMul BatchMatMulV2 BatchMatMulV3", batchMatMul, MatrixProduct, Family::Dense, folds(foldProduct),
            productWork);
    ops.add("Einsum", einsum, MatrixProduct, Family::Dense, folds(foldEinsum), einsumWork);
    ops.add("Qr", qr);
    ops.add("Svd", svd);
    ops.add("SelfAdjointEigV2 Eig", eigen);
    ops.add("Cholesky CholeskyGrad MatrixInverse MatrixExponential MatrixLogarithm MatrixSquareRoot",
            "[B,n,n] -> [B,n,n]");
    ops.add("MatrixDeterminant LogMatrixDeterminant", "[B,n,n] -> [B]*");
    ops.add("Lu", "[B,n,n] -> [B,n,n] [B,n]");
    ops.add("MatrixSolve", "[B,n,n] [B,n,k] -> [B,n,k]");
    ops.add("MatrixSolveLs", "[B,m,n] [B,m,k] [] -> [B,n,k]");
    ops.add("MatrixTriangularSolve", triangularSolve);
    ops.add("MatrixBandPart", "[S] -> [S]");
    ops.add("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", "[B,m,n] -> [B,m,n]");
    ops.add("MatrixDiag MatrixDiagV2 MatrixDiagV3", matricesFromMainDiagonal);
    ops.add("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", mainDiagonalOfMatrices);
    ops.add("Diag", "[S,n] -> [S,n,S,n]");
    ops.add("DiagPart", diagonalOfTensor);
}

} // namespace gm
