#pragma once

// A model as its author would draw it: the layers from input to output.

#include "analysis/analysis.h"
#include "analysis/cost.h"
#include "network/node_ref.h"
#include "network/recognised_layer.h"
#include "ops/op_kinds.h"

namespace gm {

using BoxId = int;
constexpr BoxId kNoBox = -1;
constexpr BoxId kWholeNetwork = 0;

/// More boxes than this are put into groups.
constexpr std::size_t kMostFlatBoxes = 1500;

/// A box with more long links than this is a hub, in either view, and is drawn as a stub at the far end of each.
constexpr int kMostLongLinks = 8;

/// Such layers say most about a block.
inline bool doesHeavyWork(Family family)
{
    return family == Family::Convolution || family == Family::Dense || family == Family::Recurrent;
}

struct NetworkBox {
    enum class Kind : std::uint8_t {
        Layer,
        Input,
        Output,
        /// In a loop: what a step gets from the step before, or its item of a sequence.
        LoopInput,
        /// All that the outputs do not need.
        Side,
        // These have members, and open in place.
        Loop,
        Branches,
        Call,
        /// A layer such as an LSTM, around its ops.
        Recognised,
        /// Transformer blocks that are built alike.
        Blocks,
        Group,
    };

    struct Row {
        NodeRef node;
        std::string text;
        /// It names what follows the layer in its box, and not an operand.
        bool isStacked = false;
    };

    bool opens() const { return kind >= Kind::Loop; }
    bool computes() const { return kind == Kind::Layer || opens(); }

    Kind kind = Kind::Layer;
    Family family = Family::Other;
    /// Of a box that opens: identifies it from one snapshot to the next.
    std::string key;
    std::string title;
    /// What defines the layer: "3×3, stride 2, SAME".
    std::string details;
    std::string name;
    std::vector<Row> rows;
    /// The node that a click selects, and the one that gives the result.
    NodeRef head;
    NodeRef tail;
    /// Not those of its members. A node that serves several boxes belongs to the first.
    std::vector<NodeRef> nodes;
    /// The ops that the title and the stacked rows stand for, and the weights among the nodes.
    std::vector<NodeRef> ops;
    std::vector<NodeRef> weights;
    /// With that of its members.
    Cost cost;
    BoxId parent = kNoBox;
    /// In the order of execution.
    std::vector<BoxId> members;
};

/// Joins two boxes that do not open.
struct NetworkLink {
    BoxId from = kNoBox;
    BoxId to = kNoBox;
    /// Tells the tensors of one box apart.
    int port = 0;
    NodeRef consumer;
    int slot = 0;
    /// They differ where the link enters or leaves a loop.
    const TensorFacts* sent = nullptr;
    const TensorFacts* received = nullptr;
    /// It brings a loop's state to the next step.
    bool isBack = false;
};

struct NetworkOptions {
    /// Empty, or one that the model lacks, for the default.
    std::string signature;
    /// Where removed nodes stand in the model again to be drawn: the model without them.
    std::shared_ptr<const Analysis> result;
    /// What an edit adds or removes. It gets a box even if it only hands data on, or if no output needs it.
    std::vector<NodeRef> edited;
    /// The nodes that have a fault. The plumbing of a loop gets a box only if it is among them.
    std::vector<NodeRef> faulty;
    RecognisedLayers layers;
};

struct Network {
    const NetworkBox& operator[](BoxId id) const { return boxes[id]; }
    /// kNoBox for a node that the model does not have. A whole graph goes by its first node.
    BoxId boxOf(NodeRef node) const;
    /// Whether `inner` is `outer`, or lies in it.
    bool holds(BoxId outer, BoxId inner) const;
    /// The boxes around the two that are members of one box.
    std::pair<BoxId, BoxId> siblingsAround(BoxId from, BoxId to) const;
    /// The boxes in it that do not open, in the order of execution.
    std::vector<BoxId> leavesOf(BoxId id) const;

    /// Keeps alive what the links point at.
    std::shared_ptr<const Analysis> analysis;
    /// Empty where the outputs were found by structure.
    std::string signature;
    /// The first is the whole network.
    std::vector<NetworkBox> boxes;
    std::vector<NetworkLink> links;
    /// By graph and node.
    std::vector<std::vector<BoxId>> owners;
};

Network projectNetwork(std::shared_ptr<const Analysis> analysis, const NetworkOptions& options = {});

/// Whether the network shows the node, and the edge into its `input` unless that is negative, as the file has them.
bool showsPlainly(const Network& network, NodeRef node, int input);

} // namespace gm
