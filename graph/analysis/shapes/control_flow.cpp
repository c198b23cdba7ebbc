// Ops that hand tensors on. These rules see one node at a time; loops and calls are followed by the inference itself.

#include "analysis/shapes/rules.h"

namespace gm {
namespace {

void forwardAll(ShapeContext& context)
{
    for (int output = 0; output < context.outputCount(); ++output)
        context.forward(output, output);
}

void enter(ShapeContext& context)
{
    if (context.settings().isDeep || context.boolAttr("is_constant") || context.op() == "RefEnter")
        context.forward(0, 0);
    else if (context.outputType(0) == DType::Resource)
        context.setFacts(0, {.contents = context.input(0).contents});
}

void branch(ShapeContext& context)
{
    context.withRank(1, 0);
    context.forward(0, 0);
    context.forward(1, 0);
}

void merge(ShapeContext& context)
{
    TensorFacts any = context.input(0);
    for (int slot = 1; slot < context.inputCount(); ++slot)
        any = generalize(any, context.input(slot));
    context.setFacts(0, any);
    context.setShape(1, Shape::scalar());
}

void declaredResults(ShapeContext& context)
{
    const std::vector<Shape> shapes = context.shapesAttr("output_shapes");
    if (!shapes.empty() && std::ssize(shapes) != context.outputCount())
        conflict("has {} output_shapes for {} outputs", shapes.size(), context.outputCount());
    context.setShapes(0, shapes);
}

void loop(ShapeContext& context)
{
    for (int output = 0; output < context.outputCount(); ++output)
        context.setShape(output, context.shape(output));
    declaredResults(context);
}

} // namespace

void addControlFlowRules(ShapeRules& rules)
{
    rules.add("Identity RefIdentity IdentityN Snapshot StopGradient PreventGradient GuaranteeConst Exit RefExit "
              "NextIteration RefNextIteration",
              forwardAll);
    rules.add("LoopCond", [](ShapeContext& context) {
        context.setShape(0, context.withRank(0, 0));
        context.keepValues(0, 0);
    });
    rules.add("Enter RefEnter", enter);
    rules.add("Switch RefSwitch", branch);
    rules.add("Merge RefMerge", merge);
    rules.add("If StatelessIf Case StatelessCase", declaredResults);
    rules.add("While StatelessWhile", loop);
}

} // namespace gm
