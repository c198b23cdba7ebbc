#pragma once

#include "ops/op_table.h"

namespace gm {

// One function per subject, each in the file of its name.
void addSourceOps(OpTable& ops);
void addElementwiseOps(OpTable& ops);
void addReshapingOps(OpTable& ops);
void addSlicingOps(OpTable& ops);
void addJoiningOps(OpTable& ops);
void addReductionOps(OpTable& ops);
void addMatrixOps(OpTable& ops);
void addConvolutionOps(OpTable& ops);
void addNetworkOps(OpTable& ops);
void addQuantizationOps(OpTable& ops);
void addImageOps(OpTable& ops);
void addMediaOps(OpTable& ops);
void addVariableOps(OpTable& ops);
void addContainerOps(OpTable& ops);
void addInputOutputOps(OpTable& ops);
void addSparseOps(OpTable& ops);
void addControlFlowOps(OpTable& ops);

// What they share.
/// Sets the indices, values and shapes of `count` sparse tensors, and returns the output that follows them.
int setSparseOutputs(OpContext& context, int first, int count, Dim rank);
/// The shape of what each element of one input stands for in another, whose shape has to start with its own.
Shape shapeOfItems(const OpContext& context, int dataSlot, int indexSlot);

} // namespace gm
