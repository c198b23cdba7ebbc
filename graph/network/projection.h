#pragma once

// The steps of projectNetwork other than the dataflow and its data path, in their order.

#include "analysis/interface.h"
#include "network/data_path.h"
#include "network/network.h"

namespace gm {

/// What a network starts from and ends at, in the main graph. They have no name where they were found by structure.
using NetworkEnds = ModelInterface::Signature;

/// Those of that signature, else of serving_default, else of the first, else as the structure tells.
NetworkEnds findNetworkEnds(const Analysis& analysis, const std::string& signature);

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

/// The words of a stack's box. Its name is still the whole name of its first op.
NetworkBox boxOfStack(const Dataflow& flow, const DataPath& path, const Stack& stack);

/// For an operand that is no data, under the name of the weight that it comes from, else under `role`.
NetworkBox::Row rowOfOperand(const Dataflow& flow, Value operand, std::string role);

/// The boxes that have been made of a dataflow.
struct Placement {
    /// By instance; kNoBox for one that is not drawn.
    std::vector<BoxId> boxOfInstance;
    /// By region: its box, or that of the nearest region around it that has one.
    std::vector<BoxId> boxOfRegion;
    /// The box of each output, and the instance that it takes.
    std::vector<std::pair<BoxId, InstanceId>> outputs;
};

/// Gives every node of the model to one box: a weight to its layer, plumbing to its loop, and the rest to a side entry.
void assignNodes(Network& network, const Dataflow& flow, Placement placement);

/// Sorts the members of every box so that each comes after those that feed it.
void sortMembers(Network& network);

/// Where a box has too many members to draw, puts runs of them into groups. Runs in the order of execution cannot
/// form a cycle.
void groupCrowdedBoxes(Network& network);

/// "24 Conv2D, 12 Add"
std::string summarizeLayers(const Network& network, std::span<const BoxId> leaves, std::size_t most);

} // namespace gm
