#include "ops/tensorflow/ops.h"

#include "ops/work.h"

namespace gm {
namespace {

/// Rare and custom ops, whose names tell what they are.
void addOpsByName(OpTable& ops)
{
    ops.add("*Conv1D* *Conv2D* *Conv2d* *Conv3D*").in(Family::Convolution).costs(convolutionWork);
    ops.add("*MatMul*").in(Family::Dense).costs(productWork);
    ops.add("*LSTM* *GRU* *RNN*").in(Family::Recurrent).costs(cellWork);
    ops.add("*Pool*").in(Family::Pooling);
    ops.add("*Norm*").in(Family::Normalization);
    ops.add("*Concat* *Reshape* *Split* *Slice* *Resize*").in(Family::Reshaping);
    ops.add("*NonMaxSuppression*").is(OpKind::Suppression);
}

} // namespace

const OpTable& tensorFlowOps()
{
    static const OpTable table = [] {
        OpTable ops;
        for (const auto addSubject :
             {addSourceOps, addElementwiseOps, addReshapingOps, addSlicingOps, addJoiningOps, addReductionOps,
              addMatrixOps, addConvolutionOps, addNetworkOps, addQuantizationOps, addImageOps, addMediaOps,
              addVariableOps, addContainerOps, addInputOutputOps, addSparseOps, addControlFlowOps, addOpsByName})
            addSubject(ops);
        return ops;
    }();
    return table;
}

} // namespace gm
