#include "ops/tensorflow/ops.h"

#include "ops/work.h"

namespace gm {
namespace {

/// Rare and custom ops, whose names tell what they are.
void addOpsByName(OpTable& ops)
{
    ops.add("*Conv1D* *Conv2D* *Conv2d* *Conv3D*", Family::Convolution, convolutionWork);
    ops.add("*MatMul*", Family::Dense, productWork);
    ops.add("*LSTM* *GRU* *RNN*", Family::Recurrent, cellWork);
    ops.add("*Pool*", Family::Pooling);
    ops.add("*Norm*", Family::Normalization);
    ops.add("*Concat* *Reshape* *Split* *Slice* *Resize*", Family::Reshaping);
    ops.add("*NonMaxSuppression*", OpKind::Suppression);
}

} // namespace

Shape shapeOfItems(const OpContext& context, int dataSlot, int indexSlot)
{
    const Shape& indices = context.shape(indexSlot);
    if (!indices.hasRank())
        return {};
    const Shape data = context.withRankAtLeast(dataSlot, indices.rank());
    OpContext::same(data.slice(0, indices.rank()), indices);
    return data.slice(indices.rank());
}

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
