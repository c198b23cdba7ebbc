#pragma once

#include "analysis/analysis.h"
#include "edits/live_edges.h"

#include <stdexcept>

namespace gm {

/// Thrown by an edit that cannot be made soundly. What it had done so far is taken back.
struct Declined {
    std::string reason;
};

/// Thrown for a request that makes no sense, such as an edge to a node that is gone. It fails the whole pass.
struct EditError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void decline(fmt::format_string<Args...> reason, Args&&... args)
{
    throw Declined{fmt::format(reason, std::forward<Args>(args)...)};
}

/// What an edited node was, but for single items of its long lists.
struct EarlierNode {
    /// Null for one that has been added.
    std::shared_ptr<const Node> node;
    /// Set where only single inputs of a wide node have changed. `node` then has just those that were replaced.
    std::optional<std::vector<Input>> gainedInputs;
};

/// One graph while a pass changes it. Queries see every edit at once. Outputs go by number, in functions too.
class GraphEditor {
public:
    /// All must outlive the editor. It appends its id to `editedGraphs` for each entry of its journal.
    GraphEditor(const GraphAnalysis& base, const OpLookup& ops, std::vector<GraphId>& editedGraphs);
    GraphEditor(const GraphEditor&) = delete;
    GraphEditor& operator=(const GraphEditor&) = delete;

    GraphId id() const { return m_base.id; }
    bool has(NodeId id) const { return m_nodes.find(id) != nullptr; }
    /// Whether the pass has added it.
    bool isNew(NodeId id) const { return m_base.index.graph().nodes.find(id) == nullptr; }
    /// Valid until the editor is gone. Only the inputs and lists of a wide node may change under the reference.
    const Node& operator[](NodeId id) const;
    NodeId idLimit() const { return m_nodes.idLimit(); }
    std::vector<NodeId> ids() const { return m_nodes.ids(); }
    std::vector<NodeId> withOp(const std::function<bool(std::string_view)>& test) const;
    NodeId find(std::string_view name) const;

    const OpSignature* signature(NodeId id) const;
    /// The node's own value, else the op's default.
    const Attr& attr(NodeId id, std::string_view name) const;
    std::vector<DType> outputTypes(NodeId id) const;
    DType typeOf(Port port) const;
    /// What the node's op asks of an input.
    DType expectedType(NodeId id, int slot) const;
    std::vector<Port> inputs(NodeId id) const;
    Port input(NodeId id, int slot) const;
    int inputCount(NodeId id) const;
    std::vector<NodeId> controls(NodeId id) const;
    std::vector<Use> uses(NodeId id) const { return usesAt(id, {INT32_MIN}, INT32_MAX); }
    std::vector<Use> uses(Port port) const { return usesAt(port.node, {port.index}, port.index); }
    bool isUsed(NodeId id) const;

    /// Adds a number to a name that is taken.
    NodeId add(std::string_view name, std::string op, std::span<const Port> inputs, Attributes attrs = {},
               std::shared_ptr<const Provenance> provenance = nullptr);
    NodeId addConstant(std::string_view name, Tensor value, std::shared_ptr<const Provenance> provenance = nullptr);
    /// The same for a node that comes from `source`, and is named after it with that suffix.
    NodeId addBeside(NodeId source, std::string_view suffix, std::string op, std::span<const Port> inputs,
                     Attributes attrs = {});
    /// The provenance of a new node that comes from this one, in any graph.
    std::shared_ptr<const Provenance> asSource(NodeId id) const;
    /// The caller sees to the node's consumers.
    void remove(NodeId id);
    void rename(NodeId id, const std::string& name);
    /// Changes the op, and keeps the name, the control inputs and the attributes that the new op has in any runtime.
    void become(NodeId id, const std::string& op, std::span<const Port> inputs, const Attributes& attrs = {});
    void becomeIdentity(NodeId id, Port source, const Attr& type)
    {
        become(id, "Identity", {&source, 1}, {{"T", type}});
    }
    void becomeConstant(NodeId id, Tensor value);
    void setOp(NodeId id, std::string op);
    void setAttr(NodeId id, std::string_view name, Attr value);
    /// The list must have that item.
    void setItem(NodeId id, std::string_view list, int position, Attr value);
    void removeAttr(NodeId id, std::string_view name);
    void setDevice(NodeId id, std::string device);

    void setInput(NodeId id, int slot, Port source);
    /// Control inputs stay, and follow the new ones.
    void setInputs(NodeId id, std::span<const Port> sources);
    /// As a file would have them, whether or not the names lead anywhere.
    void setInputsByName(NodeId id, std::vector<Input> inputs);
    void addControl(NodeId id, NodeId source);
    void addControls(NodeId id, const std::vector<NodeId>& sources);
    void removeControl(NodeId id, NodeId source);
    /// Removes them all, and returns them.
    std::vector<NodeId> takeControls(NodeId id);
    /// Makes the node wait for one tensor. A control edge cannot choose a branch, so a Switch gets an Identity.
    /// A control port stands for its whole node.
    void addAnchor(NodeId id, Port source);
    /// The same for those of the tensors that are none of its inputs.
    void addAnchorsUnlessTaken(NodeId id, std::span<const Port> sources);
    /// Moves the consumers of `from`, other than the node of `to`.
    void redirect(Port from, Port to);

    /// Each new node that does not say where it comes from gets a neighbour for that: a consumer, or else an input.
    void completeProvenance();

    /// The length of the journal.
    std::size_t mark() const { return m_journal.size(); }
    /// Frees most of its memory, unless the work is stopped. Only the destructor may follow.
    void dismantle();
    /// The caller takes the entry off `editedGraphs`.
    void undoLast();
    /// In order. A later edit may have undone an earlier one.
    std::vector<NodeId> editedNodes() const;
    /// The nodes that were edited since the mark.
    std::map<NodeId, EarlierNode> nodesAt(std::size_t mark) const;
    /// The graph as a file can hold it; null if nothing has changed.
    std::shared_ptr<const Graph> commit() const;

private:
    struct InputEdit {
        InputEdit(int at, std::optional<Input> old) : position(at), before(std::move(old)) {}

        int position;
        std::optional<Input> before;
    };

    struct ItemEdit {
        std::string list;
        int position = 0;
        Attr before;
    };

    /// Has the whole node as it was, or else one input or one item of a wide node.
    struct JournalEntry {
        NodeId id = kNoNode;
        std::shared_ptr<const Node> before;
        std::unique_ptr<InputEdit> input;
        std::unique_ptr<ItemEdit> item;
    };

    /// Whether the node is the very one of the base, whose index then answers without a search by name.
    bool isUnchanged(NodeId id) const { return has(id) && m_nodes.find(id) == m_base.index.graph().nodes.find(id); }
    template <typename Edit>
    void edit(NodeId id, const Edit& change);
    void put(NodeId id, std::shared_ptr<const Node> node);
    /// Replaces an input by one of its kind, appends a control input, or with nothing drops the last of those.
    void putInput(NodeId id, int position, std::optional<Input> input);
    std::shared_ptr<const Node> swapIn(NodeId id, std::shared_ptr<const Node> node);
    Node& unshared(NodeId id);
    void record(JournalEntry entry);
    std::optional<Input> swapInput(NodeId id, int position, std::optional<Input> input);
    EarlierNode partBefore(NodeId id, std::span<const InputEdit* const> edits) const;
    /// -1 if there is none.
    int positionOfSlot(NodeId id, int slot) const;
    int positionOfControl(NodeId id, NodeId source) const;
    std::vector<Use> usesAt(NodeId id, InputPlace first, int lastPort) const;
    Input inputFor(Port source) const;
    /// The control inputs of `waiting` follow them.
    std::vector<Input> inputsFor(std::span<const Port> sources, const Node& waiting) const;
    std::string freeName(std::string_view wanted);
    void numberOutputs();
    void nameOutputs(Node& node) const;
    void followRenames(Node& node) const;

    const GraphAnalysis& m_base;
    const OpLookup& m_ops;
    NodeTable m_nodes;
    std::vector<JournalEntry> m_journal;
    std::vector<GraphId>& m_editedGraphs;
    /// This and the base index give candidates. `find` tests each, so nothing is taken out when an edit is undone.
    std::unordered_map<std::string, std::vector<NodeId>> m_laterOwners;
    mutable LiveEdges m_edges;
    /// Wide nodes that no snapshot has, so that they can change in place.
    mutable std::unordered_map<NodeId, Node*> m_unshared;
    /// All that were ever copied for that.
    std::set<NodeId> m_copied;
    std::unordered_map<std::string, int> m_lastSuffix;
    /// Nodes that were taken back, which a caller may still refer to.
    std::vector<std::shared_ptr<const Node>> m_discarded;
};

} // namespace gm
