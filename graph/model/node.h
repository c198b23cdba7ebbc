#pragma once

#include "model/attr.h"

namespace gm {

/// A node's place in its graph. It survives edits, and is never given to another node.
using NodeId = int;
constexpr NodeId kNoNode = -1;

/// The port of an edge that carries order and no data.
constexpr int kControlPort = -1;
/// The port of an input that takes every tensor of a named output.
constexpr int kWholeOutput = -2;

/// One tensor: an output of a node.
struct Port {
    NodeId node = kNoNode;
    int index = 0;

    bool exists() const { return node != kNoNode; }
    friend auto operator<=>(const Port&, const Port&) = default;
};

/// An input as the file spells it. It goes by name, since a broken graph may lack the node or have two.
struct Input {
    std::string node;
    int port = 0;
    /// Function bodies name an output of the producer's op; `port` then counts within that output.
    std::string outputName;

    bool isControl() const { return port == kControlPort; }
    friend bool operator==(const Input&, const Input&) = default;
};

/// Reads `n`, `n:1` and `^n`.
Input parseInput(std::string_view text);
/// Reads `n:output:1` and `n:output` as well.
Input parseFunctionInput(std::string_view text);
std::string toString(const Input& input);

/// A function's arguments and results are nodes too, so that views, checks and edits need no special case for them.
enum class NodeRole : std::uint8_t { Operation, Argument, Result, ControlResult };

/// The node that an edit copied, or built a new one for. It goes by names, which outlast a round through a file.
struct Provenance {
    /// Empty for the main graph.
    std::string function;
    std::string node;
    /// That node's own, if it was new too.
    std::shared_ptr<const Provenance> earlier;
};

struct Node {
    std::string name;
    std::string op;
    /// Data and control inputs in the order of the file.
    std::vector<Input> inputs;
    Attributes attrs;
    std::string device;
    NodeRole role = NodeRole::Operation;
    /// The node as the file has it. An edited node still takes from here the fields that the model does not hold.
    Bytes source;
    bool isEdited = true;
    /// Null for a node of the file. It is never written.
    std::shared_ptr<const Provenance> provenance;

    /// Results live apart from the names that inputs refer to.
    bool isAddressable() const { return role == NodeRole::Operation || role == NodeRole::Argument; }

    /// Compares what the nodes mean, not how the file stores them.
    friend bool operator==(const Node& left, const Node& right);
};

constexpr std::string_view kShapeNotes = "_output_shapes";
constexpr std::string_view kColocation = "_class";
constexpr std::string_view kColocationPrefix = "loc:@";

/// The node that an item of the colocation attribute names, if it names one.
std::optional<std::string_view> colocatedName(const Attr& item);
/// Every function that an attribute of the node names.
std::vector<const FunctionRef*> functionRefs(const Node& node);

} // namespace gm
