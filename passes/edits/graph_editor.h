#pragma once

#include "analysis/analysis.h"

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

/// One graph while a pass changes it. Queries see every edit at once. Outputs go by number, in functions too.
class GraphEditor {
public:
    /// Both must outlive the editor.
    GraphEditor(const GraphAnalysis& base, const OpLookup& ops);

    GraphId id() const { return m_base.id; }
    bool has(NodeId id) const { return m_nodes.find(id) != nullptr; }
    /// Valid until the editor is gone.
    const Node& operator[](NodeId id) const;
    std::vector<NodeId> ids() const { return m_nodes.ids(); }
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
    std::vector<NodeId> controls(NodeId id) const;
    std::vector<Use> uses(NodeId id) const;
    std::vector<Use> uses(Port port) const;

    /// Adds a number to a name that is taken.
    NodeId add(std::string_view name, std::string op, std::span<const Port> inputs, Attributes attrs = {});
    NodeId addConstant(std::string_view name, Tensor value);
    /// The caller sees to the node's consumers.
    void remove(NodeId id);
    void rename(NodeId id, const std::string& name);
    /// Changes the op, and keeps the name, the control inputs and the attributes that the new op has in any runtime.
    void become(NodeId id, const std::string& op, std::span<const Port> inputs, const Attributes& attrs = {});
    void setOp(NodeId id, std::string op);
    void setAttr(NodeId id, std::string_view name, Attr value);
    void removeAttr(NodeId id, std::string_view name);
    void setDevice(NodeId id, std::string device);

    void setInput(NodeId id, int slot, Port source);
    /// Control inputs stay, and follow the new ones.
    void setInputs(NodeId id, std::span<const Port> sources);
    /// As a file would have them, whether or not the names lead anywhere.
    void setInputsByName(NodeId id, std::vector<Input> inputs);
    void addControl(NodeId id, NodeId source);
    void removeControl(NodeId id, NodeId source);
    /// Makes the node wait for one tensor. A control edge cannot choose a branch, so a Switch gets an Identity.
    void addAnchor(NodeId id, Port source);
    /// The same for those of the tensors that are none of its inputs.
    void addAnchorsUnlessTaken(NodeId id, std::span<const Port> sources);
    /// Moves the consumers of `from`, other than the node of `to`.
    void redirect(Port from, Port to);

    /// A point to come back to.
    std::size_t mark() const { return m_journal.size(); }
    void rollBack(std::size_t mark);
    /// In order. A later edit may have undone an earlier one.
    std::vector<NodeId> editedNodes() const;
    /// What the nodes that were edited since the mark were then; null for one that has been added.
    std::map<NodeId, const Node*> nodesAt(std::size_t mark) const;
    /// The graph as a file can hold it; null if nothing has changed.
    std::shared_ptr<const Graph> commit() const;

private:
    template <typename Edit>
    void edit(NodeId id, const Edit& change);
    void put(NodeId id, std::shared_ptr<const Node> node);
    Input inputFor(Port source) const;
    std::string freeName(std::string_view wanted);
    void numberOutputs();
    void nameOutputs(Node& node) const;
    void followRenames(Node& node) const;

    const GraphAnalysis& m_base;
    const OpLookup& m_ops;
    NodeTable m_nodes;
    std::vector<std::pair<NodeId, std::shared_ptr<const Node>>> m_journal;
    // The base index, and these two for what edits have added, give candidates. Queries test each against the present
    // nodes, so nothing has to be taken out when an edit is undone.
    std::unordered_map<std::string, std::vector<NodeId>> m_laterOwners;
    std::unordered_map<std::string, std::vector<NodeId>> m_laterConsumers;
    std::unordered_map<std::string, int> m_lastSuffix;
    /// Nodes that were taken back, which a caller may still refer to.
    std::vector<std::shared_ptr<const Node>> m_discarded;
};

} // namespace gm
