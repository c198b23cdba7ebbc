#pragma once

#include "analysis/name_table.h"
#include "base/containers.h"
#include "model/snapshot.h"
#include "ops/op_kinds.h"

#include <unordered_map>

namespace gm {

class OpLookup;
struct OpRow;

/// An edge, seen from its producer.
struct Use {
    NodeId node = kNoNode;
    /// The position among the consumer's data inputs, or kControlPort.
    int slot = 0;
    /// The producer's output, or kControlPort.
    int port = 0;

    bool isControl() const { return port == kControlPort; }
    friend auto operator<=>(const Use&, const Use&) = default;
};

/// One list per node, stored end to end.
template <typename T>
class PerNode {
public:
    std::span<const T> operator[](NodeId id) const
    {
        return {items.data() + starts[id], items.data() + starts[id + 1]};
    }
    /// Ends the list of the next node.
    void close() { starts.push_back(static_cast<int>(items.size())); }
    void append(const PerNode& following)
    {
        for (const int end : std::span(following.starts).subspan(1))
            starts.push_back(static_cast<int>(items.size()) + end);
        items.insert(items.end(), following.items.begin(), following.items.end());
    }

    std::vector<T> items;
    std::vector<int> starts{0};
};

/// A graph's edges, resolved from names to ids. The graph must outlive it.
class GraphIndex {
public:
    /// `earlier` is of a graph that this one descends from, with the same ops. What edits did not reach is taken from
    /// it.
    GraphIndex(const Graph& graph, const OpLookup& ops, const GraphIndex* earlier = nullptr);
    /// For another target's ops. It keeps the edges, which only in a function depend on the ops.
    GraphIndex withOps(const OpLookup& ops) const;

    const Graph& graph() const { return m_graph; }
    const Node& operator[](NodeId id) const { return m_graph.nodes[id]; }
    NodeId idLimit() const { return m_graph.nodes.idLimit(); }
    /// In the order of the file.
    const std::vector<NodeId>& ids() const { return m_ids; }
    /// The first node of that name.
    NodeId find(std::string_view name) const;
    bool hasDuplicateNames() const { return m_hasDuplicates; }
    /// Takes `name` and `name:1`.
    Port findTensor(std::string_view name) const;

    // These answer from compact tables. On a large graph, a walk over the nodes themselves takes ten times as long.
    // kNoNode has no op and no inputs, so a chain of op, is, input and producer needs no guards.
    const std::string& op(NodeId id) const { return id != kNoNode ? m_ops[m_opOfNode[id]].name : kNoOp; }
    bool hasOp(NodeId id, std::initializer_list<std::string_view> ops) const { return isOneOf(op(id), ops); }
    const OpSignature* signature(NodeId id) const { return m_ops[m_opOfNode[id]].signature; }
    /// Its row in the table of the model's dialect.
    const OpRow& row(NodeId id) const { return *m_ops[m_opOfNode[id]].row; }
    /// Whether its op is any of these.
    bool is(NodeId id, OpKind kinds) const { return id != kNoNode && overlap(m_ops[m_opOfNode[id]].kinds, kinds); }
    std::vector<NodeId> withKind(OpKind kinds) const;
    /// Nodes with one number have one op.
    int opNumber(NodeId id) const { return m_opOfNode[id]; }

    std::vector<bool> markOpNumbers(const std::function<bool(std::string_view)>& test) const;
    std::vector<NodeId> withOp(const std::function<bool(std::string_view)>& test) const;
    std::vector<NodeId> withOp(std::initializer_list<std::string_view> ops) const
    {
        return withOp([&](std::string_view op) { return isOneOf(op, ops); });
    }
    /// The nodes with a device, or with an attribute that no op declares, such as colocation and shape notes.
    std::vector<NodeId> annotated() const
    {
        return filtered(m_ids, [&](NodeId id) { return isAnnotated(id); });
    }
    bool isAnnotated(NodeId id) const { return m_isAnnotated[id]; }
    /// The nodes that name a function, by their op or in an attribute.
    const std::vector<NodeId>& callers() const { return m_callers; }

    /// Whether parts were taken from an earlier index.
    bool isUpdate() const { return m_isUpdate; }
    /// Whether the node, or a node that it takes, is another than in the earlier index. True for all without one.
    bool isTouched(NodeId id) const { return m_isTouched[id]; }
    /// The node's own value, else the op's default.
    const Attr& attr(NodeId id, std::string_view name) const;

    /// One port per data input. It does not exist if the name cannot be resolved.
    std::span<const Port> inputs(NodeId id) const { return m_inputs[id]; }
    /// Does not exist if the node has no such input.
    Port input(NodeId id, int slot) const;
    NodeId producer(NodeId id, int slot) const { return input(id, slot).node; }
    /// The same behind any Identity nodes.
    NodeId source(NodeId id, int slot) const;
    /// What the node's op asks of each input; empty unless it asks for as many as the node has.
    std::span<const DType> expectedTypes(NodeId id) const { return m_expectedTypes[id]; }
    std::span<const NodeId> controls(NodeId id) const { return m_controls[id]; }
    std::span<const Use> uses(NodeId id) const { return m_uses[id]; }
    /// The tensors that one input of the file stands for: none if it is wrong, several for a whole list.
    std::optional<std::vector<Port>> resolve(const Input& input) const;

    std::span<const DType> outputTypes(NodeId id) const { return m_outputTypes[id]; }
    /// Otherwise outputTypes has an unknown type for each output in use.
    bool hasKnownOutputs(NodeId id) const { return m_hasKnownOutputs[id]; }
    /// A dense number for each tensor, or -1 for a port that does not exist.
    int tensorNumber(Port port) const;
    std::vector<Port> tensors() const;
    int tensorCount() const { return static_cast<int>(m_outputTypes.items.size()); }

    /// Producers before consumers, and whole loops before what follows them. Nodes that a cycle holds up come last.
    const std::vector<NodeId>& order() const { return m_order; }
    std::span<const NodeId> heldUpByCycles() const { return std::span(m_order).subspan(m_orderedCount); }
    /// The edge from a NextIteration to a Merge, which closes a loop.
    bool isBackEdge(NodeId producer, NodeId consumer) const;

private:
    struct Op {
        std::string name;
        const OpSignature* signature = nullptr;
        bool isFunction = false;
        bool isOperation = false;
        const OpRow* row = nullptr;
        OpKind kinds = OpKind::None;
    };

    /// Those of a run of nodes.
    struct Edges {
        PerNode<Port> inputs;
        PerNode<DType> expectedTypes;
        PerNode<NodeId> controls;
    };

    void indexNodes(std::span<const NodeId> nodes, const OpLookup& ops);
    void indexOps(std::span<const NodeId> nodes, const OpLookup& ops);
    bool takeOver(const GraphIndex& earlier, const OpLookup& ops);
    void appendExpectedTypes(NodeId id, std::size_t inputCount, PerNode<DType>& expected) const;
    void resolveInputs(const GraphIndex* earlier);
    void resolveInputsOf(NodeId id, const GraphIndex* earlier, Edges& edges);
    void collectUses();
    void typeOutputs(bool declaresPorts, const GraphIndex* earlier);
    void sortNodes();
    bool appendPorts(const Input& input, std::vector<Port>& ports) const;

    static inline const std::string kNoOp;

    const Graph& m_graph;
    std::vector<NodeId> m_ids;
    NameTable m_names{0};
    bool m_hasDuplicates = false;
    bool m_isUpdate = false;
    std::vector<Op> m_ops;
    std::vector<int> m_opOfNode;
    std::vector<bool> m_isAnnotated;
    std::vector<bool> m_isCaller;
    std::vector<NodeId> m_callers;
    std::vector<bool> m_isTouched;
    std::vector<bool> m_lacksInput;
    PerNode<Port> m_inputs;
    PerNode<DType> m_expectedTypes;
    PerNode<NodeId> m_controls;
    PerNode<Use> m_uses;
    PerNode<DType> m_outputTypes;
    std::vector<bool> m_hasKnownOutputs;
    std::vector<NodeId> m_order;
    std::size_t m_orderedCount = 0;
};

/// The tensor behind any Identity nodes.
Port skipIdentities(const GraphIndex& index, Port port);
/// `name` for output 0, else `name:1`.
std::string tensorName(const GraphIndex& index, Port port);

} // namespace gm
