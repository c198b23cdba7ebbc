#include "ops/formula.h"

#include "ops/values.h"

namespace gm {
namespace {

/// Returns whether the op computes its formula for these shapes.
bool setBroadcastShape(OpContext& context)
{
    const Shape& left = context.shape(0);
    const Shape& right = context.shape(1);
    // With this attribute, shapes that do not broadcast give a scalar, so only a sure match tells the result.
    const bool isSure = context.attr("incompatible_shape_error") != Attr::ofBool(false) || left.rank() == 0 ||
                        right.rank() == 0 || (left.isFullyKnown() && left == right);
    if (isSure)
        context.setShape(0, broadcast(left, right));
    return isSure;
}

void computeFormula(OpContext& context, const Formula& formula)
{
    const DType type = context.input(0).dtype;
    const bool takesIntegers = !isFloat(type);
    if (!context.takesRealNumbers() || (takesIntegers ? formula.onIntegers == nullptr : formula.onDoubles == nullptr))
        return;
    const int lastSlot = formula.arity - 1;
    const Elements left(context, 0);
    const Elements right(context, lastSlot);
    Cursor inLeft(stepsOf(context.shape(0), context.outputShape()));
    Cursor inRight(stepsOf(context.shape(lastSlot), context.outputShape()));
    Results results(context);
    for (Dim at = 0; at < results.size(); ++at) {
        const Dim x = inLeft.next();
        const Dim y = inRight.next();
        if (!context.isFolding() && !(isHeldExactly(left[x]) && isHeldExactly(right[y])))
            results.set(at, kUnknownNumber);
        else if (takesIntegers)
            results.setWhole(at, formula.onIntegers(left.whole(x), right.whole(y)));
        else if (type != DType::Float64 && formula.onFloats != nullptr)
            results.set(at, formula.onFloats(static_cast<float>(left[x]), static_cast<float>(right[y])));
        else
            results.set(at, formula.onDoubles(left[x], right[y]));
    }
}

} // namespace

OpRow elementwise(const Formula& formula, OpKind kinds)
{
    const auto rule = [formula, isExact = !overlap(kinds, OpKind::Inexact)](OpContext& context) {
        if (formula.arity == 1)
            context.setShape(0, context.shape(0));
        else if (!setBroadcastShape(context))
            return;
        if ((isExact || context.isFolding()) && context.hasValues(0) && context.wantsValuesFrom(formula.arity - 1))
            computeFormula(context, formula);
    };
    return {.rule = rule, .kinds = kinds | OpKind::Elementwise | OpKind::Foldable};
}

} // namespace gm
