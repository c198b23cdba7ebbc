#include "checks/check_context.h"

namespace gm {

void checkFusedRnn(CheckContext& context)
{
    const auto isCudnn = [](std::string_view op) { return isOneOf(op, {"CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"}); };
    const auto isFused = [&](std::string_view op) {
        return isCudnn(op) || isOneOf(op, {"LSTMBlockCell", "GRUBlockCell", "BlockLSTM"});
    };
    // Keras 2 keeps a function with the GPU's op beside each RNN, which only a GPU's Grappler swaps in.
    if (!context.use.isGraphNeeded[context.graph.id] || context.target.hasOpList(Dialect::TensorFlow))
        return;
    for (const NodeId id : context.index.withOp(isFused)) {
        const std::string& op = context.index.op(id);
        if (!context.isNeeded(id) || context.targetSignature(id) == nullptr ||
            !(isCudnn(op) || context.target.lists(op, "contrib")))
            continue;
        Finding& finding = context.warning(id, "{} is a {}", context.nameOf(id), op);
        finding.cause = isCudnn(op)
                            ? fmt::format("{} has a kernel only for a GPU with cuDNN", op)
                            : fmt::format("{} comes from tf.contrib. In Python, `import tensorflow.contrib.rnn` "
                                          "is enough; C#, Java and C++ lack it",
                                          op);
        finding.runtimeMessage = isCudnn(op) ? fmt::format("No OpKernel was registered to support Op '{}'", op)
                                             : fmt::format("Op type not registered '{}'", op);
        finding.kinds = {"host"};
    }
}

} // namespace gm
