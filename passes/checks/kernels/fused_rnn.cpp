#include "checks/check_context.h"

namespace gm {

void checkFusedRnn(CheckContext& context)
{

    // Keras 2 keeps a function with the GPU's op beside each RNN, which only a GPU's Grappler swaps in.
    if (!context.use.isGraphNeeded[context.graph.id] || context.target.hasOpList(Dialect::TensorFlow))
        return;
    for (const NodeId id : context.needed(context.index.withOp(
             {"CudnnRNN", "CudnnRNNV2", "CudnnRNNV3", "LSTMBlockCell", "GRUBlockCell", "BlockLSTM"}))) {
        const std::string& op = context.index.op(id);
        const bool isCudnn = op.starts_with("Cudnn");
        if (context.targetSignature(id) == nullptr || !(isCudnn || context.target.lists(op, "contrib")))
            continue;
        Finding& finding = context.warning(id, "{} is a {}", context.nameOf(id), op);
        finding.cause = isCudnn ? fmt::format("{} has a kernel only for a GPU with cuDNN", op)
                                : fmt::format("{} comes from tf.contrib. In Python, `import tensorflow.contrib.rnn` "
                                              "is enough; C#, Java and C++ lack it",
                                              op);
        finding.runtimeMessage = isCudnn ? fmt::format("No OpKernel was registered to support Op '{}'", op)
                                         : fmt::format("Op type not registered '{}'", op);
        finding.kinds = {"host"};
    }
}

} // namespace gm
