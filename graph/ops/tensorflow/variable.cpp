// Variables of both kinds, and the ops that read and change them.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

/// The shape of the variable at `slot`, whether it comes as a reference or as a handle.
Shape heldShape(const OpContext& context, int slot)
{
    const TensorFacts& variable = context.input(slot);
    if (variable.dtype != DType::Resource)
        return variable.shape;
    return variable.contents ? variable.contents->shape : Shape();
}

void oldVariable(OpContext& context)
{
    // The first Variable op could not tell a scalar from an unknown shape.
    if (context.shapeAttr("shape").rank() != 0)
        context.setShape(0, context.shapeAttr("shape"));
}

void handle(OpContext& context)
{

    context.setShape(0, Shape::scalar());
    context.setContents(
        0, {.dtype = valueOr(context.attr("dtype").type(), DType::Unknown), .shape = context.shapeAttr("shape")});
}

void read(OpContext& context)
{
    context.setShape(0, heldShape(context, 0));
}

void update(OpContext& context)
{
    context.setShape(0, context.withShape(1, heldShape(context, 0)));
}

void assign(OpContext& context)
{
    if (context.boolAttr("validate_shape"))
        update(context);
    else
        context.setShape(0, context.shape(1));
}

void scatter(OpContext& context)
{
    const Shape variable = heldShape(context, 0);
    if (context.shape(2).rank() != 0)
        context.withShape(2, concatenate(context.shape(1), variable.slice(1)));
    context.setShape(0, variable);
}

void optimizerStep(OpContext& context)
{
    Shape variable = heldShape(context, 0);
    for (const std::string_view slot : {"accum", "m", "v", "ms", "mom", "mg", "linear", "accum_update"})
        variable = OpContext::same(variable, heldShape(context, context.slotOf(slot)));
    for (const std::string_view scalar : {"lr", "alpha", "momentum", "beta1", "beta2", "epsilon", "rho", "l1", "l2"})
        context.withRank(context.slotOf(scalar), 0);
    if (const int indices = context.slotOf("indices"); indices < context.inputCount())
        context.withShape(context.slotOf("grad"), variable.withDim(0, context.withRank(indices, 1).dim(0)));
    else
        variable = context.withShape(context.slotOf("delta"), context.withShape(context.slotOf("grad"), variable));
    context.setShape(0, std::move(variable));
}

} // namespace

void addVariableOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Variable", oldVariable, Variable);
    ops.add("VariableV2", "-> [S]; S=shape", Variable);
    ops.add("VarHandleOp", handle, Variable);
    ops.add("ReadVariableOp", read, StateRead);
    ops.add("DestroyTemporaryVariable", read);
    ops.add("StridedSliceAssign ScatterNdUpdate ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax", read,
            VariableWrite);
    ops.add("VariableShape", StateRead, [](OpContext& context) { context.setSizes(0, heldShape(context, 0)); });
    ops.add("IsVariableInitialized VarIsInitializedOp", "-> []", StateRead | InitializationTest);
    ops.add("CountUpTo ResourceCountUpTo", "-> []", VariableWrite);
    ops.add("Assign", assign, VariableWrite | Overwrite);
    ops.add("AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp", update, VariableWrite | Increment);
    ops.add("AssignVariableOp", update, VariableWrite | Overwrite);
    ops.add("ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax "
            "ResourceScatterUpdate ResourceScatterAdd ResourceScatterSub ResourceScatterMul ResourceScatterDiv "
            "ResourceScatterMin ResourceScatterMax",
            scatter, VariableWrite);
    ops.add("ApplyGradientDescent ApplyProximalGradientDescent ApplyAdadelta ApplyAdagrad ApplyAdagradV2 "
            "ApplyAdagradDA ApplyProximalAdagrad ApplyFtrl ApplyFtrlV2 ApplyMomentum ApplyAdam ApplyAdaMax "
            "ApplyRMSProp ApplyCenteredRMSProp ApplyAddSign ApplyPowerSign SparseApplyAdadelta SparseApplyAdagrad "
            "SparseApplyAdagradV2 SparseApplyAdagradDA SparseApplyProximalAdagrad SparseApplyFtrl "
            "SparseApplyFtrlV2 SparseApplyProximalGradientDescent SparseApplyMomentum SparseApplyRMSProp "
            "SparseApplyCenteredRMSProp ResourceApplyGradientDescent ResourceApplyAdadelta ResourceApplyAdagrad "
            "ResourceApplyAdagradV2 ResourceApplyFtrl ResourceApplyMomentum ResourceApplyKerasMomentum "
            "ResourceApplyAdam ResourceApplyAdaMax ResourceApplyRMSProp ResourceApplyCenteredRMSProp "
            "ResourceSparseApplyAdagrad ResourceSparseApplyMomentum",
            optimizerStep, VariableWrite | OptimizerStep);
    ops.add("_ReadVariablesOp DisableCopyOnRead", StateRead);
    ops.add("Assign* Scatter* ResourceScatter* ResourceStridedSliceAssign", VariableWrite);
    ops.add("Apply* SparseApply* ResourceApply* ResourceSparseApply*", VariableWrite | OptimizerStep);
}

} // namespace gm
