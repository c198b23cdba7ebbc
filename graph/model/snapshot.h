#pragma once

#include "model/node_table.h"
#include "model/op_signature.h"

#include <map>

namespace gm {

/// In a GraphDef with its functions, or in one network or body of IR.
constexpr std::size_t kMostNodes = 2'000'000;
constexpr std::size_t kMostFunctions = 100'000;

/// The model's own graph, or the body of a function.
struct Graph {
    /// Empty for the model's own graph.
    std::string name;
    NodeTable nodes;
    /// Only TensorFlow's functions have one.
    std::shared_ptr<const OpSignature> signature;
    Bytes source;
    bool isEdited = true;

    /// The body of a layer of IR.
    bool isBody = false;

    bool isFunction() const { return signature != nullptr || isBody; }
};

std::vector<NodeId> nodesWithRole(const Graph& function, NodeRole role);

using GraphId = int;
constexpr GraphId kMainGraph = 0;
constexpr GraphId kNoGraph = -1;

/// Whose ops and conventions the nodes follow.
enum class Dialect : std::uint8_t { TensorFlow, OpenVino };

struct Versions {
    /// The GraphDef version, or the IR version.
    int producer = 0;
    int minConsumer = 0;
    std::vector<int> badConsumers;
};

struct SignatureTensor {
    std::string key;
    std::string tensor;
    DType dtype = DType::Unknown;
    Shape shape;
    /// Where an edit has given it another.
    std::optional<std::string> keyInFile;
};

/// The tag that loaders ask for. A model without tags gets it when it becomes a SavedModel.
inline constexpr const char* kServingTag = "serve";
constexpr std::string_view kDefaultSignature = "serving_default";
/// The collection that names the op which every loader runs.
constexpr std::string_view kMainOpCollection = "saved_model_main_op";

/// A named way to call a SavedModel.
struct ServingSignature {
    std::string name;
    std::vector<SignatureTensor> inputs;
    std::vector<SignatureTensor> outputs;
    /// Where an edit has made it: the signature of the file that it repeats, or empty for none.
    std::optional<std::string> copyOf;
};

/// A node of the main graph that the file names from outside its nodes.
struct Root {
    enum class Kind : std::uint8_t {
        /// Of a signature. A caller may feed an input whatever its op.
        Input,
        Output,
        /// What a loader runs after it has restored the variables.
        InitOp,
        /// A loader feeds it a path.
        Asset,
        /// The op of `saver_def` that restores, and the other nodes that it names. Freezing ends these and all below.
        Restore,
        Saver,
        /// A constant that the object graph of TensorFlow 2 reads.
        ObjectConstant,
        /// The initializer, the initial value or the read of a variable in a collection.
        VariablePart,
    };

    Kind kind = Kind::Input;
    /// As the file has it.
    std::string node;
    /// The signature, the collection or the variable that it belongs to.
    std::string owner;
};

/// What a MetaGraph says beside its graph.
struct Metadata {
    std::vector<std::string> tags;
    /// The tag sets of the other graphs in the same SavedModel.
    std::vector<std::vector<std::string>> otherTagSets;
    std::string writerVersion;
    std::vector<ServingSignature> signatures;
    /// The writer's own signatures of the ops in use.
    std::vector<OpSignature> writerOps;
    std::vector<Root> roots;
    /// A TensorFlow 2 object graph, which refers to every function.
    bool hasObjectGraph = false;
    /// What it was before the last edit; null if it is the file's. Analyses still point into that one's ops.
    std::shared_ptr<const Metadata> before;
};

/// Variables that a pass has made, for a MetaGraph to describe.
struct AddedVariables {
    struct Entry {
        NodeId variable = kNoNode;
        NodeId initializer = kNoNode;
        NodeId initialValue = kNoNode;
        NodeId read = kNoNode;
        bool isTrainable = false;
    };

    std::vector<Entry> entries;
    /// The nodes of their saver.
    NodeId filename = kNoNode;
    NodeId save = kNoNode;
    NodeId restore = kNoNode;
};

struct Checkpoint;

/// What a model has beside its graph for the sake of its variables.
struct Variables {
    /// Null while their values are not known.
    std::shared_ptr<const Checkpoint> checkpoint;
    /// The user's pairs, from a key that the graph asks for to one that the checkpoint has.
    std::map<std::string, std::string> chosenKeys;
    AddedVariables added;
    /// They have become constants, or were made anew, so the saver and the object graph of the file no longer hold.
    bool areFrozen = false;
};

/// The file that a snapshot was read from, which writers copy from.
struct Origin;

/// One state of a model. It is cheap to copy, and nothing it points at ever changes, so workers need no locks.
struct Snapshot {
    /// The main graph, then the functions. A removed function leaves a null.
    std::vector<std::shared_ptr<const Graph>> graphs;
    Dialect dialect = Dialect::TensorFlow;
    Versions versions;
    /// From a function to the one that the library names as its gradient. Those for ops stand under an empty name.
    std::multimap<std::string, std::string> gradients;
    /// Null for a bare graph.
    std::shared_ptr<const Metadata> metadata;
    /// Names in the file that nodes of the main graph no longer have, with their present names.
    std::map<std::string, std::string, std::less<>> renames;
    Variables variables;
    std::shared_ptr<const Origin> origin;
    /// Every file and folder that has gone into it, also those that it no longer needs. No output may touch them.
    std::shared_ptr<const std::vector<std::string>> sources;

    const Graph& main() const { return *graphs[kMainGraph]; }
    bool hasObjectGraph() const { return metadata && metadata->hasObjectGraph && !variables.areFrozen; }
    std::vector<GraphId> graphIds() const;
    /// Whether anything differs from the file.
    bool isEdited() const;
    /// What the node that the metadata calls `nameInFile` is called now.
    std::string presentName(std::string_view nameInFile) const;
    /// The other way round. A node that the file does not have keeps its name.
    std::string nameInFile(const std::string& present) const;
};

/// How many nodes have each op, those in functions included.
std::map<std::string, int> countOps(const Snapshot& snapshot);

} // namespace gm
