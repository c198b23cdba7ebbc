#pragma once

// Elementwise ops, each of which is one formula.

#include "model/elements.h"
#include "ops/op_table.h"

namespace gm {

/// A function of one or two numbers, in each arithmetic that it is defined for.
struct Formula {
    int arity = 0;
    double (*onDoubles)(double, double) = nullptr;
    /// For float32 and narrower. Without it, they are computed as doubles, and rounded once.
    float (*onFloats)(float, float) = nullptr;
    /// Also for booleans.
    std::optional<Whole> (*onIntegers)(Whole, Whole) = nullptr;
};

/// A row with broadcast shapes, values and a cost. Inference follows the values too, unless `kinds` has Inexact.
OpRow elementwise(const Formula& formula, OpKind kinds = OpKind::None);

template <typename Result, typename Number, typename Function>
Result applyFormula(Number x, [[maybe_unused]] Number y)
{
    if constexpr (std::is_invocable_v<Function, Number>)
        return Function()(x);
    else
        return Function()(x, y);
}

template <typename Function, typename Number>
constexpr int kArityOf = std::is_invocable_v<Function, Number> ? 1 : 2;

// These take lambdas without captures. Those for floats have to take float and double alike.

template <typename OnIntegers>
OpRow exactOnIntegers(OnIntegers)
{
    return elementwise(
        {.arity = kArityOf<OnIntegers, Whole>, .onIntegers = applyFormula<std::optional<Whole>, Whole, OnIntegers>});
}

/// For what every kernel computes to the same bits. Without a lambda for integers, the first one takes them too.
template <typename OnFloats, typename OnIntegers = OnFloats>
OpRow exact(OnFloats, OnIntegers = {})
{
    return elementwise({kArityOf<OnFloats, double>, applyFormula<double, double, OnFloats>,
                        applyFormula<float, float, OnFloats>, applyFormula<std::optional<Whole>, Whole, OnIntegers>});
}

template <typename OnDoubles>
OpRow inexact(OnDoubles)
{
    return elementwise({kArityOf<OnDoubles, double>, applyFormula<double, double, OnDoubles>}, OpKind::Inexact);
}

template <typename OnDoubles, typename OnIntegers>
OpRow inexact(OnDoubles, OnIntegers)
{
    return elementwise({kArityOf<OnDoubles, double>, applyFormula<double, double, OnDoubles>, nullptr,
                        applyFormula<std::optional<Whole>, Whole, OnIntegers>},
                       OpKind::Inexact);
}

/// The same for a function of the standard library.
template <double (*Function)(double)>
OpRow inexact()
{
    return inexact([](double x) { return Function(x); });
}

} // namespace gm
