#include "edits/weights/evaluation.h"

#include "base/stop.h"
#include "base/text.h"
#include "model/rounding.h"

#include <algorithm>
#include <functional>

namespace gm {
namespace {

constexpr Dim kElementsPerPiece = 1 << 14;
constexpr Dim kMostProducts = Dim{1} << 28;

using Formula = double (*)(double, double);

/// An op with one input ignores the second number.
const std::map<std::string_view, Formula>& formulas()
{
    static const std::map<std::string_view, Formula> all{
        {"Abs", [](double x, double) { return std::abs(x); }},
        {"Add", [](double x, double y) { return x + y; }},
        {"AddV2", [](double x, double y) { return x + y; }},
        {"BiasAdd", [](double x, double y) { return x + y; }},
        {"Cast", [](double x, double) { return x; }},
        {"Ceil", [](double x, double) { return std::ceil(x); }},
        {"Cos", [](double x, double) { return std::cos(x); }},
        {"Div", [](double x, double y) { return x / y; }},
        {"DivNoNan", [](double x, double y) { return y == 0 ? 0 : x / y; }},
        {"Erf", [](double x, double) { return std::erf(x); }},
        {"Exp", [](double x, double) { return std::exp(x); }},
        {"Floor", [](double x, double) { return std::floor(x); }},
        {"Log", [](double x, double) { return std::log(x); }},
        {"Log1p", [](double x, double) { return std::log1p(x); }},
        {"Maximum", [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); }},
        {"Minimum", [](double x, double y) { return std::isnan(y) ? y : std::min(x, y); }},
        {"Mul", [](double x, double y) { return x * y; }},
        {"Neg", [](double x, double) { return -x; }},
        {"OnesLike", [](double, double) { return 1.0; }},
        {"Pow", [](double x, double y) { return std::pow(x, y); }},
        {"RealDiv", [](double x, double y) { return x / y; }},
        {"Reciprocal", [](double x, double) { return 1 / x; }},
        {"Relu", [](double x, double) { return std::max(x, 0.0); }},
        {"Round", [](double x, double) { return std::nearbyint(x); }},
        {"Rsqrt", [](double x, double) { return 1 / std::sqrt(x); }},
        {"Sigmoid", [](double x, double) { return 1 / (1 + std::exp(-x)); }},
        {"Sin", [](double x, double) { return std::sin(x); }},
        {"Softplus", [](double x, double) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
        {"Sqrt", [](double x, double) { return std::sqrt(x); }},
        {"Square", [](double x, double) { return x * x; }},
        {"SquaredDifference", [](double x, double y) { return (x - y) * (x - y); }},
        {"Sub", [](double x, double y) { return x - y; }},
        {"Tanh", [](double x, double) { return std::tanh(x); }},
        {"ZerosLike", [](double, double) { return 0.0; }},
    };
    return all;
}

/// In pieces, so that no tensor is ever held as doubles.
Tensor generated(const TensorFacts& wanted, const std::function<double()>& nextElement)
{
    std::string data;
    data.reserve(wanted.shape.elementCount() * elementSize(wanted.dtype));
    for (Dim left = wanted.shape.elementCount(); left > 0; left -= kElementsPerPiece) {
        throwIfStopped();
        Numbers piece(std::min(left, kElementsPerPiece));
        std::ranges::generate(piece, std::cref(nextElement));
        const Shape shape = Shape::of({std::ssize(piece)});
        data += roundedTensor(wanted.dtype, shape, std::move(piece)).value_or(Tensor()).data.view();
    }
    return {.dtype = wanted.dtype, .shape = wanted.shape, .data = Bytes(std::move(data))};
}

Tensor elementwise(const Evaluation& evaluation)
{
    const Formula formula = formulas().at(evaluation.op());
    const Tensor& left = evaluation.inputs.front();
    const Tensor& right = evaluation.inputs.back();
    Cursor inLeft = Cursor::broadcasting(left.shape, evaluation.result().shape);
    Cursor inRight = Cursor::broadcasting(right.shape, evaluation.result().shape);
    return generated(evaluation.result(),
                     [&] { return formula(left.numberAt(inLeft.next()), right.numberAt(inRight.next())); });
}

Tensor matrixProduct(const Evaluation& evaluation)
{
    const Tensor& left = evaluation.inputs[0];
    const Tensor& right = evaluation.inputs[1];
    Dims ofLeft = stridesFor(left.shape);
    Dims ofRight = stridesFor(right.shape);
    const bool turnsLeft = evaluation.attr("transpose_a") == Attr::ofBool(true);
    if (turnsLeft)
        std::ranges::reverse(ofLeft);
    if (evaluation.attr("transpose_b") == Attr::ofBool(true))
        std::ranges::reverse(ofRight);
    const Dim depth = left.shape.dim(turnsLeft ? 0 : 1);
    Cursor row(evaluation.result().shape.dims(), {ofLeft[0], 0});
    Cursor column(evaluation.result().shape.dims(), {0, ofRight[1]});
    return generated(evaluation.result(), [&] {
        throwIfStopped();
        const Dim inLeft = row.next();
        const Dim inRight = column.next();
        double sum = 0;
        for (Dim step = 0; step < depth; ++step)
            sum += left.numberAt(inLeft + (step * ofLeft[1])) * right.numberAt(inRight + (step * ofRight[0]));
        return sum;
    });
}

Tensor summed(const Evaluation& evaluation)
{
    const Tensor& terms = evaluation.inputs[0];
    Shape kept = terms.shape;
    for (Dim nth = 0; nth < evaluation.inputs[1].storedCount(); ++nth)
        kept = kept.withDim(toInteger(evaluation.inputs[1].numberAt(nth)), 1);
    Numbers sums(kept.elementCount());
    Cursor inSums = Cursor::broadcasting(kept, terms.shape);
    for (Dim at = 0; at < terms.storedCount(); ++at) {
        if (at % kElementsPerPiece == 0)
            throwIfStopped();
        sums[inSums.next()] += terms.numberAt(at);
    }
    const Dim divisor = evaluation.op() == "Mean" ? terms.storedCount() / kept.elementCount() : 1;
    auto sum = sums.begin();
    return generated(evaluation.result(), [&] { return *sum++ / static_cast<double>(divisor); });
}

Tensor dequantized(const Evaluation& evaluation)
{
    const Tensor& codes = evaluation.inputs[0];
    const double lowest = evaluation.inputs[1].numberAt(0);
    const double highest = evaluation.inputs[2].numberAt(0);
    const double steps = std::ldexp(1, 8 * elementSize(codes.dtype)) - 1;
    const bool isSigned = codes.dtype == DType::QInt8 || codes.dtype == DType::QInt16;
    const double firstCode = isSigned ? -(steps + 1) / 2 : 0;
    double scale = (highest - lowest) / steps;
    double zero = lowest - (firstCode * scale);
    if (evaluation.attr("mode") == Attr::ofString("MIN_FIRST") && scale != 0) {
        // The kernel divides in float32, which decides a tie.
        zero = (std::round(static_cast<float>(lowest) / static_cast<float>(scale)) - firstCode) * scale;
    } else if (evaluation.attr("mode") == Attr::ofString("SCALED")) {
        const double narrowing = evaluation.attr("narrow_range") == Attr::ofBool(true) ? 1 : 0;
        scale = highest / (firstCode + steps);
        scale = isSigned ? std::max(scale, lowest / (firstCode + narrowing)) : scale;
        zero = 0;
    }
    Dim at = 0;
    return generated(evaluation.result(), [&] { return zero + (codes.numberAt(at++) * scale); });
}

} // namespace

bool isArithmetic(const GraphAnalysis& graph, NodeId node)
{
    using enum DType;
    const std::string& op = graph.index.op(node);
    const TensorFacts& first = graph.inputFacts(node, 0);
    const TensorFacts& result = graph.facts({node, 0});
    const auto has = [&](std::string_view name, const Attr& value) { return graph.index.attr(node, name) == value; };
    if (result.dtype != Float32 && result.dtype != Float64 && result.dtype != Float16)
        return false;
    if (op == "Dequantize")
        return elementSize(first.dtype) <= 2 && graph.inputFacts(node, 1).shape.elementCount() == 1;
    if (op == "Sum" || op == "Mean")
        return graph.inputFacts(node, 1).hasAllValues();
    if (op == "MatMul")
        return std::max(first.shape.dim(0), first.shape.dim(1)) <= kMostProducts / result.shape.elementCount();
    return formulas().contains(op) && first.dtype != Complex64 && first.dtype != Complex128 &&
           !has("Truncate", Attr::ofBool(true)) && !has("data_format", Attr::ofString("NCHW"));
}

Tensor computed(const Evaluation& evaluation)
{
    if (evaluation.op() == "Dequantize")
        return dequantized(evaluation);
    if (evaluation.op() == "Sum" || evaluation.op() == "Mean")
        return summed(evaluation);
    return evaluation.op() == "MatMul" ? matrixProduct(evaluation) : elementwise(evaluation);
}

} // namespace gm
