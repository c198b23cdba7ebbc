#pragma once

#include "network/data_path.h"
#include "ops/op_kinds.h"

namespace gm {

/// One thing that a layer does: an op, or several that spell one function.
struct Stage {
    enum class Kind : std::uint8_t {
        Other,
        /// A convolution or a matrix product.
        Product,
        /// Of two tensors of data.
        Sum,
        /// Arithmetic with a weight.
        Affine,
        Norm,
        Activation,
        Quantize,
    };

    Kind kind = Kind::Other;
    /// The op, or the function: "Swish".
    std::string name;
    Family family = Family::Other;
    /// The one that does the work.
    InstanceId head = kNoInstance;
    /// In order, so the last gives the result.
    std::vector<InstanceId> instances;
};

/// A layer, and what follows it in its box.
using Stack = std::vector<Stage>;

/// Puts each instance of the path into one stack. They come in the order of the path.
std::vector<Stack> findStacks(const Dataflow& flow, const DataPath& path);

} // namespace gm
