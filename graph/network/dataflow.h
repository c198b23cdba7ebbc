#pragma once

#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "network/node_ref.h"
#include "network/recognised_layer.h"

namespace gm {

/// A node in one call of its graph.
using InstanceId = int;
constexpr InstanceId kNoInstance = -1;

/// An output of an instance.
struct Value {
    InstanceId instance = kNoInstance;
    int port = 0;

    bool exists() const { return instance != kNoInstance; }
    friend auto operator<=>(const Value&, const Value&) = default;
};

/// The main graph with every call, loop body and branch put in its place, and with the three ways to write a loop
/// brought to one. The instances of the main graph have the ids of its nodes.
class Dataflow {
public:
    enum class Role : std::uint8_t {
        Op,
        /// Every output is the operand in `slot`.
        Forward,
        /// Each output is the operand of its number.
        ForwardEach,
        /// Its operands are the first value, and the value for the next step.
        State,
        /// One element of the sequence in `slot`.
        Item,
    };

    struct Instance {
        NodeRef at;
        int region = 0;
        Role role = Role::Op;
        int slot = 0;
        /// Where the instances of its call begin.
        InstanceId base = 0;
        int firstOperand = 0;
        int operandCount = 0;
    };

    struct Region {
        enum class Kind : std::uint8_t { Whole, Call, Loop, Branches, Layer };

        Kind kind = Kind::Whole;
        int parent = 0;
        /// The call, the LoopCond of a frame, or the last node of a layer.
        InstanceId instance = kNoInstance;
        std::optional<std::int64_t> trips;
        /// The function that decides whether a loop continues.
        GraphId condition = kNoGraph;
        const RecognisedLayer* layer = nullptr;
    };

    /// By node of the main graph, `isNeeded` tells which calls to follow. `kept` are not looked through. The
    /// layers must outlive it.
    Dataflow(const Analysis& analysis, const std::vector<bool>& isNeeded, const std::vector<NodeRef>& kept,
             std::span<const RecognisedLayer> layers);

    int size() const { return static_cast<int>(m_instances.size()); }
    const Instance& operator[](InstanceId id) const { return m_instances[id]; }
    const std::vector<Region>& regions() const { return m_regions; }
    const GraphAnalysis& graphOf(InstanceId id) const { return m_analysis.graph(m_instances[id].at.graph); }
    const std::string& op(InstanceId id) const { return graphOf(id).index.op(m_instances[id].at.node); }
    bool is(InstanceId id, OpKind kinds) const { return graphOf(id).index.is(m_instances[id].at.node, kinds); }
    bool readsOnlyShapes(InstanceId id) const;
    const Node& node(InstanceId id) const { return graphOf(id).index[m_instances[id].at.node]; }
    const TensorFacts& facts(Value value) const;
    bool isIr() const { return m_analysis.snapshot().dialect == Dialect::OpenVino; }
    /// The innermost loop or branch around the instance, or the whole. With `orLayer`, a layer that opens counts too.
    int controlRegionOf(InstanceId id, bool orLayer = false) const;
    /// Whether it is the call, the loop or the choice of a branch.
    bool opensRegion(InstanceId id) const;
    /// The layer that does not open and has its result there, or null.
    const RecognisedLayer* layerEndingAt(InstanceId id) const;

    std::span<const Value> operands(InstanceId id) const;
    /// Where the operand in `slot` really comes from, upstream of all that only hands it on.
    Value source(InstanceId id, int slot) const;
    Value resolve(Value value) const;

    /// Makes the instance a plain op. With `isFed`, it takes nothing.
    void keep(InstanceId id, bool isFed);

private:
    friend class DataflowBuilder;

    void setOperands(InstanceId id, Role role, std::span<const Value> operands, int slot = 0);

    const Analysis& m_analysis;
    std::vector<Instance> m_instances;
    std::vector<Value> m_operands;
    std::vector<Region> m_regions{1};
    std::map<NodeRef, const RecognisedLayer*> m_layersByLast;
    /// By instance that forwards: what `resolve` has found.
    mutable std::vector<std::optional<Value>> m_resolved;
};

/// Nothing unless the condition holds counters below known bounds.
std::optional<std::int64_t> tripsOfWhile(const Analysis& analysis, NodeRef loop, const Call& call);
/// Of a TensorIterator or a Loop: by the sequence that it slices, else by the count that it is given.
std::optional<std::int64_t> tripsOfLayer(const GraphAnalysis& graph, NodeId loop);

} // namespace gm
