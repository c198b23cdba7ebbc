// Ops that hand tensors on. These rules see one node at a time; loops and calls are followed by the inference itself.

#include "ops/tensorflow/ops.h"

namespace gm {
namespace {

void forwardAll(OpContext& context)
{
    for (int output = 0; output < context.outputCount(); ++output)
        context.forward(output, output);
}

void enter(OpContext& context)
{
    if (context.settings().isDeep || context.boolAttr("is_constant") || context.op() == "RefEnter")
        context.forward(0, 0);
    else if (context.outputType(0) == DType::Resource)
        context.setFacts(0, {.contents = context.input(0).contents});
}

void branch(OpContext& context)
{
    context.withRank(1, 0);
    context.forward(0, 0);
    context.forward(1, 0);
}

void merge(OpContext& context)
{
    TensorFacts any = context.input(0);
    for (int slot = 1; slot < context.inputCount(); ++slot)
        any = generalize(any, context.input(slot));
    context.setFacts(0, any);
    context.setShape(1, Shape::scalar());
}

void declaredResults(OpContext& context)
{
    const std::vector<Shape> shapes = context.shapesAttr("output_shapes");
    if (!shapes.empty() && std::ssize(shapes) != context.outputCount())
        conflict("has {} output_shapes for {} outputs", shapes.size(), context.outputCount());
    context.setShapes(0, shapes);
}

void loop(OpContext& context)
{
    for (int output = 0; output < context.outputCount(); ++output)
        context.setShape(output, context.shape(output));
    declaredResults(context);
}

} // namespace

void addControlFlowOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Identity", forwardAll, Identity | Foldable);
    ops.add("RefIdentity", forwardAll, Identity);
    ops.add("IdentityN", forwardAll, Foldable);
    ops.add("Snapshot StopGradient PreventGradient", forwardAll, PassThrough | Foldable);
    ops.add("GuaranteeConst", forwardAll, PassThrough);
    ops.add("Exit RefExit", forwardAll, Exit, Family::Control);
    ops.add("NextIteration RefNextIteration", forwardAll, NextIteration, Family::Control);
    ops.add("LoopCond", Family::Control, [](OpContext& context) {
        context.setShape(0, context.withRank(0, 0));
        context.keepValues(0, 0);
    });
    ops.add("Enter RefEnter", enter, Enter, Family::Control);
    ops.add("Switch RefSwitch", branch, Switch, Family::Control);
    ops.add("Merge RefMerge", merge, Merge, Family::Control);
    ops.add("If StatelessIf", declaredResults, If, Family::Control);
    ops.add("Case StatelessCase", declaredResults, Case, Family::Control);
    ops.add("While StatelessWhile", loop, While, Family::Control);
    ops.add("_SwitchN", SwitchN, Family::Control);
    ops.add("PartitionedCall StatefulPartitionedCall", PartitionedCall, Family::Control);
    ops.add("_Arg", Family::Endpoint);
    ops.add("_Retval", Result, Family::Endpoint);
    ops.add("NoOp");
    ops.add("Assert", Assertion);
}

} // namespace gm
