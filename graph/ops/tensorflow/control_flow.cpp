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
    ops.add("Identity", forwardAll).is(Identity | Foldable);
    ops.add("RefIdentity", forwardAll).is(Identity);
    ops.add("IdentityN", forwardAll).is(Foldable);
    ops.add("Snapshot StopGradient PreventGradient GuaranteeConst", forwardAll).is(PassThrough | Foldable);
    ops.add("Exit RefExit", forwardAll).is(Exit).in(Family::Control);
    ops.add("NextIteration RefNextIteration", forwardAll).is(NextIteration).in(Family::Control);
    ops.add("LoopCond",
            [](OpContext& context) {
                context.setShape(0, context.withRank(0, 0));
                context.keepValues(0, 0);
            })
        .in(Family::Control);
    ops.add("Enter RefEnter", enter).is(Enter).in(Family::Control);
    ops.add("Switch RefSwitch", branch).is(Switch).in(Family::Control);
    ops.add("Merge RefMerge", merge).is(Merge).in(Family::Control);
    ops.add("If StatelessIf", declaredResults).is(If).in(Family::Control);
    ops.add("Case StatelessCase", declaredResults).is(Case).in(Family::Control);
    ops.add("While StatelessWhile", loop).is(While).in(Family::Control);
    ops.add("_SwitchN").is(SwitchN).in(Family::Control);
    ops.add("PartitionedCall StatefulPartitionedCall").is(PartitionedCall).in(Family::Control);
    ops.add("_Arg").in(Family::Endpoint);
    ops.add("_Retval").is(Result).in(Family::Endpoint);
    ops.add("NoOp Assert");
}

} // namespace gm
