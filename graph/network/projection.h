#pragma once

// The steps of projectNetwork in their order.

#include "analysis/interface.h"
#include "network/dataflow.h"
#include "network/network.h"

namespace gm {

/// What a network starts from and ends at, in the main graph. They have no name where they were found by structure.
using NetworkEnds = ModelInterface::Signature;

/// Those of that signature, else of serving_default, else of the first, else as the structure tells.
NetworkEnds findNetworkEnds(const Analysis& analysis, const std::string& signature);

/// Where a network starts and ends.
struct PathEnds {
    std::vector<InstanceId> inputs;
    /// Inputs such as is_training, which would have an edge to every layer. Sorted.
    std::vector<InstanceId> flags;
    std::vector<Value> outputs;
    /// Drawn though no output needs them: the first always, the others if the inputs reach them.
    std::vector<InstanceId> pinned;
    std::vector<InstanceId> sinks;
};

/// The instances through which data flows from the inputs to the outputs. Weights and shapes are not data.
class DataPath {
public:
    struct Feed {
        Value source;
        int slot = 0;
    };

    DataPath(const Dataflow& flow, const PathEnds& ends);

    /// Each after its feeds, apart from the value that a state takes for the next step.
    const std::vector<InstanceId>& order() const { return m_order; }
    int positionOf(InstanceId id) const { return m_positions[id]; }
    bool carriesData(Value source) const { return source.exists() && m_isData[source.instance]; }
    /// Its operands that are data.
    std::span<const Feed> feeds(InstanceId id) const { return m_feeds[m_positions[id]]; }
    /// How often the path takes it, the outputs included.
    int useCount(InstanceId id) const { return m_useCounts[id]; }

private:
    std::vector<bool> m_isData;
    std::vector<InstanceId> m_order;
    std::vector<int> m_positions;
    PerNode<Feed> m_feeds;
    std::vector<int> m_useCounts;
};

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
    const RecognisedLayer* layer = nullptr;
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

/// By box: the links between its members, as positions among them.
using MemberLinks = std::map<BoxId, std::vector<std::pair<int, int>>>;
MemberLinks linksByParent(const Network& network);

/// The members of a box in their order.
struct MemberLine {
    MemberLine(const Network& network, BoxId parent, const std::vector<std::pair<int, int>>& links);

    /// How many tensors are in flight after each.
    std::vector<int> crossings;
    /// Equal for layers that are built alike.
    std::vector<int> patterns;
};

/// Puts transformer blocks that follow each other into one box.
void groupRepeatedBlocks(Network& network);

/// Where a box has too many members to draw, puts runs of them into groups. Runs in the order of execution cannot
/// form a cycle.
void groupCrowdedBoxes(Network& network);

/// "24 Conv2D, 12 Add"
std::string summarizeLayers(const Network& network, std::span<const BoxId> leaves, std::size_t most);

} // namespace gm
