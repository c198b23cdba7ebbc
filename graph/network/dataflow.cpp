#include "network/dataflow.h"

#include "analysis/layers/layer_inference.h"
#include "analysis/loops.h"
#include "base/containers.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

using Role = Dataflow::Role;
using RegionKind = Dataflow::Region::Kind;

constexpr int kDeepestCall = 32;
/// Calls that call each other twice would double the instances with each level.
constexpr int kMostRepeatedInstances = 500000;

/// The operand that an op only hands on, packs into a list or takes out of one as a whole.
std::optional<int> forwardedSlot(const GraphIndex& index, NodeId node)
{
    const std::string& op = index.op(node);
    if (index.is(node, OpKind::Identity | OpKind::PassThrough | OpKind::Enter | OpKind::Exit | OpKind::NextIteration |
                           OpKind::Branch | OpKind::Result) ||
        isOneOf(op, {"TensorListFromTensor", "TensorListStack", "TensorListScatterV2"}))
        return 0;
    if (op == "TensorListPushBack")
        return 1;
    if (op == "TensorListSetItem" || op.starts_with("TensorArrayScatter") || op.starts_with("TensorArrayWrite") ||
        op.starts_with("TensorArrayGather"))
        return 2;
    return std::nullopt;
}

/// As the Transpose that tf.tensordot always starts with mostly does.
bool keepsOrderOfAxes(const GraphAnalysis& graph, NodeId node)
{
    if (graph.index.op(node) != "Transpose" || !graph.inputFacts(node, 1).hasAllValues())
        return false;
    const Numbers& order = *graph.inputFacts(node, 1).values;
    return !order.empty() && order.front() == 0 && std::ranges::is_sorted(order);
}

/// What chooses between the inputs of a conditional's Merge.
Port predicateOf(const GraphIndex& index, NodeId merge)
{
    constexpr int kLongestBranch = 256;
    int innerMerges = 0;
    NodeId id = index.input(merge, 0).node;
    for (int step = 0; id != kNoNode && step < kLongestBranch; ++step) {
        if (opensBranch(index.op(id)) && innerMerges-- == 0)
            return index.input(id, 1);
        innerMerges += isMerge(index.op(id)) ? 1 : 0;
        id = index.inputs(id).empty() && !index.controls(id).empty() ? index.controls(id)[0] : index.input(id, 0).node;
    }
    return {};
}

/// Makes the regions of the frames and the layers in one call of a graph. Either can lie in the other.
class RegionMaker {
public:
    RegionMaker(std::vector<Dataflow::Region>& regions, const GraphAnalysis& graph, InstanceId base, int whole,
                std::span<const RecognisedLayer* const> layers)
        : m_regions(regions), m_graph(graph), m_base(base), m_layers(layers),
          m_layerOfNode(layers.empty() ? 0 : graph.index.idLimit(), -1), m_regionOfLayer(layers.size()),
          m_regionOfFrame{whole}
    {
        for (int layer = 0; layer < std::ssize(layers); ++layer) {
            m_outerLayers.push_back(m_layerOfNode[layers[layer]->last]);
            for (const NodeId node : layers[layer]->nodes)
                m_layerOfNode[node] = layer;
        }
        for (const Frame& frame : std::span(graph.frames.all()).subspan(1)) {
            const NodeId head = frame.conditions.empty() ? frame.enters.front() : frame.conditions.front();
            m_regionOfFrame.push_back(add({RegionKind::Loop, regionIn(frame.parent, layerOf(head)), base + head}));
        }
        for (const Loop& loop : findLoops(graph))
            m_regions[m_regionOfFrame[loop.frame]].trips = tripCount(graph, loop);
    }

    int regionOf(NodeId node) { return regionIn(m_graph.frames.of(node), layerOf(node)); }

private:
    int layerOf(NodeId node) const { return m_layers.empty() ? -1 : m_layerOfNode[node]; }

    int add(const Dataflow::Region& region)
    {
        m_regions.push_back(region);
        return static_cast<int>(m_regions.size()) - 1;
    }

    /// Layers lie only a few deep in each other.
    int regionIn(FrameId frame, int layer)
    {
        if (layer < 0 || m_graph.frames.ofOutputs(m_layers[layer]->last) != frame)
            return m_regionOfFrame[frame];
        if (m_regionOfLayer[layer] == 0)
            m_regionOfLayer[layer] = add({.kind = RegionKind::Layer,
                                          .parent = regionIn(frame, m_outerLayers[layer]),
                                          .instance = m_base + m_layers[layer]->last,
                                          .layer = m_layers[layer]});
        return m_regionOfLayer[layer];
    }

    std::vector<Dataflow::Region>& m_regions;
    const GraphAnalysis& m_graph;
    InstanceId m_base;
    std::span<const RecognisedLayer* const> m_layers;
    /// The innermost.
    std::vector<int> m_layerOfNode;
    std::vector<int> m_outerLayers;
    std::vector<int> m_regionOfLayer;
    std::vector<int> m_regionOfFrame;
};

} // namespace

class DataflowBuilder {
public:
    DataflowBuilder(Dataflow& flow, const std::vector<bool>& isNeeded, std::span<const RecognisedLayer> layers)
        : m_flow(flow), m_analysis(flow.m_analysis), m_isNeeded(isNeeded),
          m_isPlaced(m_analysis.snapshot().graphs.size()), m_isOpen(m_isPlaced), m_openingLayers(m_isPlaced.size())
    {
        for (const RecognisedLayer& layer : layers) {
            if (layer.opens)
                m_openingLayers[layer.graph].push_back(&layer);
            else
                flow.m_layersByLast.emplace(NodeRef{layer.graph, layer.last}, &layer);
        }
    }

    /// Returns where its instances begin.
    InstanceId place(GraphId id, int region, int depth)
    {
        const GraphAnalysis& graph = m_analysis.graph(id);
        const InstanceId base = m_flow.size();
        m_repeatedInstances += m_isPlaced[id] ? graph.index.idLimit() : 0;
        m_isPlaced[id] = m_isOpen[id] = true;
        m_flow.m_instances.resize(base + graph.index.idLimit());
        RegionMaker regions(m_flow.m_regions, graph, base, region, m_openingLayers[id]);
        std::vector<Value> operands;
        for (const NodeId node : graph.index.ids()) {
            m_flow.m_instances[base + node] = {.at = {id, node}, .region = regions.regionOf(node), .base = base};
            operands.clear();
            for (const Port& port : graph.index.inputs(node))
                operands.push_back(port.exists() ? Value{base + port.node, port.index} : Value());
            m_flow.setOperands(base + node, Role::Op, operands);
            chooseRole(graph, base + node);
        }
        if (m_isPlaced.size() > 1 && depth < kDeepestCall) {
            for (const NodeId node : graph.index.ids()) {
                if ((id != kMainGraph || m_isNeeded[node]) && m_repeatedInstances < kMostRepeatedInstances)
                    follow(base + node, depth + 1);
            }
        }
        m_isOpen[id] = false;
        return base;
    }

    /// What a loop hands on unchanged is no state, and what leaves a loop is the value after its last step.
    void simplifyStates()
    {
        const auto isInvariant = [&](InstanceId state) { return m_flow.source(state, 1).instance == state; };
        for (const InstanceId state : filtered(m_states, isInvariant))
            m_flow.m_instances[state].role = Role::Forward;
        m_flow.m_resolved.clear();
        for (const InstanceId exit : m_exits) {
            const InstanceId state = m_flow.resolve({exit, 0}).instance;
            if (state != kNoInstance && m_flow[state].role == Role::State &&
                m_flow[state].region == m_flow[exit].region)
                m_flow.setOperands(exit, Role::Forward, {{m_flow.operands(state)[1], m_flow.operands(exit)[0]}});
        }
        m_flow.m_resolved.clear();
    }

private:
    int addRegion(Dataflow::Region region)
    {
        m_flow.m_regions.push_back(region);
        return static_cast<int>(m_flow.m_regions.size()) - 1;
    }

    void chooseRole(const GraphAnalysis& graph, InstanceId id)
    {
        Dataflow::Instance& instance = m_flow.m_instances[id];
        const std::string& op = graph.index.op(instance.at.node);
        if (const std::optional<int> slot =
                keepsOrderOfAxes(graph, instance.at.node) ? 0 : forwardedSlot(graph.index, instance.at.node)) {
            instance.role = *slot < instance.operandCount ? Role::Forward : Role::Op;
            instance.slot = *slot;
            if (m_flow.is(id, OpKind::Exit) && instance.role == Role::Forward)
                m_exits.push_back(id);
        } else if (op == "IdentityN") {
            instance.role = Role::ForwardEach;
        } else if (op == "TensorListGetItem" || op.starts_with("TensorArrayRead")) {
            instance.role = Role::Item;
            instance.slot = op == "TensorListGetItem" ? 0 : 2;
        } else if (m_flow.is(id, OpKind::Merge) && instance.operandCount == 2) {
            const std::span<const Value> sides = m_flow.operands(id);
            for (const int next : {0, 1}) {
                if (const Port port = graph.index.input(instance.at.node, next);
                    port.exists() && graph.index.isBackEdge(port.node, instance.at.node))
                    return makeState(id, sides[1 - next], sides[next]);
            }
            if (const Port choice = predicateOf(graph.index, instance.at.node); choice.exists())
                m_flow.setOperands(id, Role::Op, {{sides[0], sides[1], {instance.base + choice.node, choice.index}}});
        }
    }

    void makeState(InstanceId id, Value first, Value next)
    {
        m_flow.setOperands(id, Role::State, {{first, next}});
        m_states.push_back(id);
    }

    /// The call's own instance lies in the region too.
    int openRegion(InstanceId id, RegionKind kind)
    {
        const int region = addRegion({kind, m_flow[id].region, id});
        m_flow.m_instances[id].region = region;
        return region;
    }

    void follow(InstanceId id, int depth)
    {
        if (!m_analysis.dialect().hasCalls)
            return followBodies(id, depth);
        const std::optional<Call> call = callOf(m_flow.node(id), m_analysis.ops());
        // A call of a function from within itself stays a plain box.
        if (!call || call->functions.empty() || std::ranges::any_of(call->functions, [&](GraphId callee) {
                return callee == kNoGraph || m_isOpen[callee];
            }))
            return;
        const bool isLoop = call->kind == CallKind::Loop;
        const bool hasBranches = call->kind == CallKind::Branches;
        const RegionKind otherwise = hasBranches ? RegionKind::Branches : RegionKind::Call;
        const int region = openRegion(id, isLoop ? RegionKind::Loop : otherwise);
        const std::vector operands(m_flow.operands(id).begin(), m_flow.operands(id).end());
        std::vector<Value> results(operands.begin(), operands.begin() + (hasBranches && !operands.empty() ? 1 : 0));
        // The condition of a loop gives no data.
        const std::size_t bodyCount = isLoop ? 1 : call->functions.size();
        for (const GraphId function : std::span(call->functions).first(bodyCount)) {
            const InstanceId base = place(function, region, depth);
            const Graph& callee = m_analysis.graph(function).index.graph();
            for (const NodeId result : nodesWithRole(callee, NodeRole::Result))
                results.push_back({base + result, 0});
            std::size_t slot = call->firstArgumentSlot;
            for (const NodeId argument : nodesWithRole(callee, NodeRole::Argument)) {
                const Value given = slot < operands.size() ? operands[slot] : Value();
                if (isLoop && slot < results.size())
                    makeState(base + argument, given, results[slot]);
                else
                    m_flow.setOperands(base + argument, Role::Forward, {{given}});
                ++slot;
            }
        }
        m_flow.setOperands(id, hasBranches ? Role::Op : Role::ForwardEach, results);
        if (isLoop) {
            m_flow.m_regions[region].condition = call->functions.back();
            m_flow.m_regions[region].trips = tripsOfWhile(m_analysis, m_flow[id].at, *call);
        }
    }

    void followBodies(InstanceId id, int depth)
    {
        const Node& node = m_flow.node(id);
        if (functionsUsedBy(node, m_analysis.ops()).empty())
            return;
        const bool isLoop = node.attrs["body"].isSet();
        const int region = openRegion(id, isLoop ? RegionKind::Loop : RegionKind::Branches);
        const std::vector operands(m_flow.operands(id).begin(), m_flow.operands(id).end());
        std::vector<Value> results(operands.begin(), operands.begin() + (!isLoop && !operands.empty() ? 1 : 0));
        for (const auto& [kind, body] : bodiesOf(node, m_analysis.ops())) {
            const InstanceId base = place(body, region, depth);
            const auto inner = [&](const layer::Record& record, const char* field) {
                const NodeId found = layerWithId(m_analysis.graph(body).index, record.integer(field));
                return found == kNoNode ? Value() : Value{base + found, 0};
            };
            for (const layer::Record& entry : layer::recordsOf(node, kind.portMap)) {
                if (const Value parameter = inner(entry, "internal_layer_id");
                    entry.tag == "input" && parameter.exists())
                    feed(parameter.instance, entry, operands);
            }
            for (const layer::Record& edge : layer::recordsOf(node, layer::kBackEdges)) {
                if (const InstanceId to = inner(edge, "to-layer").instance;
                    to != kNoInstance && m_flow[to].role == Role::Forward)
                    makeState(to, m_flow.operands(to)[0], inner(edge, "from-layer"));
            }
            for (const layer::Record& entry : mappedOutputs(node, kind))
                results.push_back(inner(entry, "internal_layer_id"));
        }
        m_flow.setOperands(id, isLoop ? Role::ForwardEach : Role::Op, results);
        m_flow.m_regions[region].trips = tripsOfLayer(m_flow.graphOf(id), m_flow[id].at.node);
    }

    void feed(InstanceId target, const layer::Record& entry, const std::vector<Value>& operands)
    {
        const std::int64_t slot = entry.integer("external_port_id").value_or(-1);
        if (slot < 0 || slot >= std::ssize(operands))
            return;
        if (isPlaceholder(m_flow.op(target)))
            return m_flow.setOperands(target, entry.integer("axis") ? Role::Item : Role::Forward, {{operands[slot]}});
        // Before v10, a port map leads straight into a layer.
        std::vector<Value> own = filtered(m_flow.operands(target), &Value::exists);
        own.push_back(operands[slot]);
        m_flow.setOperands(target, Role::Op, own);
    }

    Dataflow& m_flow;
    const Analysis& m_analysis;
    const std::vector<bool>& m_isNeeded;
    std::vector<bool> m_isPlaced;
    std::vector<bool> m_isOpen;
    /// By graph.
    std::vector<std::vector<const RecognisedLayer*>> m_openingLayers;
    int m_repeatedInstances = 0;
    std::vector<InstanceId> m_states;
    std::vector<InstanceId> m_exits;
};

Dataflow::Dataflow(const Analysis& analysis, const std::vector<bool>& isNeeded, const std::vector<NodeRef>& kept,
                   std::span<const RecognisedLayer> layers)
    : m_analysis(analysis)
{
    DataflowBuilder builder(*this, isNeeded, layers);
    builder.place(kMainGraph, 0, 0);
    for (InstanceId id = 0; id < size(); ++id) {
        if (m_instances[id].role == Role::Forward && std::ranges::binary_search(kept, m_instances[id].at))
            keep(id, false);
    }
    builder.simplifyStates();
}

void Dataflow::setOperands(InstanceId id, Role role, std::span<const Value> operands, int slot)
{
    Instance& instance = m_instances[id];
    instance.role = role;
    instance.slot = slot;
    instance.firstOperand = static_cast<int>(m_operands.size());
    instance.operandCount = static_cast<int>(operands.size());
    m_operands.insert(m_operands.end(), operands.begin(), operands.end());
}

void Dataflow::keep(InstanceId id, bool isFed)
{
    m_instances[id].role = Role::Op;
    m_instances[id].operandCount = isFed ? 0 : m_instances[id].operandCount;
    m_resolved.clear();
}

const TensorFacts& Dataflow::facts(Value value) const
{
    return value.exists() ? graphOf(value.instance).facts({m_instances[value.instance].at.node, value.port})
                          : m_analysis.main().facts({});
}

bool Dataflow::readsOnlyShapes(InstanceId id) const
{
    // The text graphs of OpenCV have ops of IR, such as PriorBox, among those of TensorFlow.
    const bool isKnown = graphOf(id).index.signature(m_instances[id].at.node) != nullptr;
    return isKnown ? is(id, OpKind::ReadsOnlyShape) : opIs(op(id), OpKind::ReadsOnlyShape);
}

int Dataflow::controlRegionOf(InstanceId id, bool orLayer) const
{
    int region = m_instances[id].region;
    while (m_regions[region].kind == Region::Kind::Call || (!orLayer && m_regions[region].layer != nullptr))
        region = m_regions[region].parent;
    return region;
}

bool Dataflow::opensRegion(InstanceId id) const
{
    const Region& region = m_regions[m_instances[id].region];
    return region.instance == id && region.layer == nullptr;
}

const RecognisedLayer* Dataflow::layerEndingAt(InstanceId id) const
{
    const auto found = m_layersByLast.find(m_instances[id].at);
    return found != m_layersByLast.end() ? found->second : nullptr;
}

std::span<const Value> Dataflow::operands(InstanceId id) const
{
    return std::span(m_operands).subspan(m_instances[id].firstOperand, m_instances[id].operandCount);
}

Value Dataflow::source(InstanceId id, int slot) const
{
    return slot < m_instances[id].operandCount ? resolve(operands(id)[slot]) : Value();
}

Value Dataflow::resolve(Value value) const
{
    const auto isHandedOn = [&] {
        return value.exists() && (m_instances[value.instance].role == Role::Forward ||
                                  m_instances[value.instance].role == Role::ForwardEach);
    };
    m_resolved.resize(m_instances.size());
    std::vector<InstanceId> passed;
    for (int step = 0; isHandedOn(); ++step) {
        const Instance& instance = m_instances[value.instance];
        const int slot = instance.role == Role::Forward ? instance.slot : value.port;
        if (m_resolved[value.instance]) {
            value = *m_resolved[value.instance];
            break;
        }
        if (instance.role == Role::Forward) {
            // A cycle of Identity nodes so ends at nothing.
            m_resolved[value.instance] = Value();
            passed.push_back(value.instance);
        }
        value = slot >= 0 && slot < instance.operandCount && step < size() ? operands(value.instance)[slot] : Value();
    }
    for (const InstanceId id : passed)
        m_resolved[id] = value;
    return value;
}

} // namespace gm
