#include "deploy/verify/value_flow.h"

#include "analysis/effects.h"
#include "ops/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

bool roundsFreely(std::string_view op)
{
    const Family family = familyOf(op);
    return opIs(op, OpKind::Inexact | OpKind::Summation | OpKind::Softmax) || op.ends_with("AvgPool") ||
           family == Family::Convolution || family == Family::Dense || family == Family::Recurrent ||
           family == Family::Normalization;
}

bool makesSteps(const GraphAnalysis& graph, NodeId id)
{
    const std::string& op = graph.index.op(id);
    using enum OpKind;
    const auto mentions = [&](std::string_view part) { return op.find(part) != std::string::npos; };
    return opIs(op, Suppression | ArgExtreme | TopK | Comparison | Rounding | IntegerDivide) || mentions("Argmax") ||
           mentions("Quant") || mentions("TopK") || mentions("Decoder") ||
           isOneOf(op, {"Sign", "FloorMod", "Bucketize", "Angle", "Atan2", "DetectionOutput", "Proposal"}) ||
           (opIs(op, OpKind::Cast) && !isFloat(graph.facts({id, 0}).dtype));
}

/// What an output of the node has of an operand.
Influence passedOn(const GraphAnalysis& graph, NodeId id, int slot, Influence operand)
{
    const std::string& op = graph.index.op(id);
    const TensorFacts& facts = graph.inputFacts(id, std::max(slot, 0));
    operand.shape = operand.shape && !facts.shape.isFullyKnown();
    if (graph.index.is(id, OpKind::ReadsOnlyShape))
        return operand.shape ? operand : Influence();
    operand.shape = operand.shape || (operand.input && (!isFloat(facts.dtype) || opIs(op, OpKind::Suppression)));
    operand.step = operand.step || (operand.rounding && makesSteps(graph, id));
    operand.saturation = operand.saturation || saturates(op);
    if (isFloat(facts.dtype) && roundsFreely(op)) {
        operand.rounding = true;
        operand.halfPrecision = operand.halfPrecision || elementSize(facts.dtype) == 2;
    }
    return operand;
}

} // namespace

ValueFlow::ValueFlow(const Analysis& model, const std::vector<Port>& outputs, const std::set<Port>& fed)
    : m_model(model), m_isNeeded(model.main().index.idLimit())
{
    const GraphIndex& index = model.main().index;
    std::vector<NodeId>& needed = m_nodes[kMainGraph];
    const auto need = [&](Port port) {
        if (port.exists() && !fed.contains(port) && !m_isNeeded[port.node]) {
            m_isNeeded[port.node] = true;
            needed.push_back(port.node);
        }
    };
    std::ranges::for_each(outputs, need);
    for (std::size_t next = 0; next < needed.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
        std::ranges::for_each(index.inputs(needed[next]), need);
        for (const NodeId control : index.controls(needed[next]))
            need({control, 0});
    }
    for (std::vector<GraphId> open{kMainGraph}; !open.empty() && !model.ops().isIr();) {
        const GraphId graph = open.back();
        open.pop_back();
        addCallsIn(graph, open);
    }
}

void ValueFlow::addCallsIn(GraphId graph, std::vector<GraphId>& open)
{
    const GraphIndex& index = m_model.graph(graph).index;
    for (const NodeId id : index.callers()) {
        const std::optional<Call> call = callOf(index[id], m_model.ops());
        if (!call || (graph == kMainGraph && !m_isNeeded[id]) || std::ranges::count(call->functions, kNoGraph) > 0)
            continue;
        m_calls[{graph, id}] = *call;
        for (const GraphId callee : call->functions) {
            Function& function = m_functions[callee];
            function.callers.emplace_back(graph, id);
            if (function.callers.size() > 1)
                continue;
            const GraphIndex& body = m_model.graph(callee).index;
            function.arguments = nodesWithRole(body.graph(), NodeRole::Argument);
            for (const NodeId result : nodesWithRole(body.graph(), NodeRole::Result))
                function.positionOfResult.emplace(result, function.positionOfResult.size());
            m_nodes[callee] = body.ids();
            open.push_back(callee);
        }
    }
}

void ValueFlow::pass(const Call& call, int position, const std::function<void(GraphPort)>& onCopy) const
{
    for (const GraphId callee : call.functions) {
        if (const std::vector<NodeId>& arguments = m_functions.at(callee).arguments; position < std::ssize(arguments))
            onCopy({callee, {arguments[position], 0}});
    }
}

void ValueFlow::follow(GraphPort tensor, const std::function<void(GraphPort)>& onCopy,
                       const std::function<void(const GraphAnalysis&, NodeId, int)>& onRead) const
{
    const GraphAnalysis& graph = m_model.graph(tensor.graph);
    for (const Use& use : graph.index.uses(tensor.port.node)) {
        if (use.port != tensor.port.index || (tensor.graph == kMainGraph && !m_isNeeded[use.node]))
            continue;
        const auto call = m_calls.find({tensor.graph, use.node});
        if (call != m_calls.end() && use.slot >= call->second.firstArgumentSlot) {
            pass(call->second, use.slot - call->second.firstArgumentSlot, onCopy);
        } else if (graph.index.op(use.node) == "IdentityN") {
            onCopy({tensor.graph, {use.node, use.slot}});
        } else if (tensor.graph != kMainGraph && graph.index[use.node].role == NodeRole::Result) {
            const Function& function = m_functions.at(tensor.graph);
            const int position = function.positionOfResult.at(use.node);
            for (const auto& [outer, caller] : function.callers) {
                const Call& made = m_calls.at({outer, caller});
                const bool isLoop = made.kind == CallKind::Loop;
                if (isLoop && tensor.graph != made.functions.front()) {
                    onRead(m_model.graph(outer), caller, kConditionSlot);
                    continue;
                }
                onCopy({outer, {caller, position}});
                if (isLoop)
                    pass(made, position, onCopy);
            }
        } else {
            onRead(graph, use.node, use.slot);
        }
    }
}

void ValueFlow::spread(std::vector<GraphPort> starts,
                       const std::function<bool(const GraphAnalysis&, NodeId, int)>& passesOn) const
{
    std::set<GraphPort> seen(starts.begin(), starts.end());
    std::set<std::pair<GraphId, NodeId>> passed;
    const auto reach = [&](GraphPort tensor) {
        if (seen.insert(tensor).second)
            starts.push_back(tensor);
    };
    while (!starts.empty()) {
        const GraphPort tensor = starts.back();
        starts.pop_back();
        follow(tensor, reach, [&](const GraphAnalysis& graph, NodeId id, int slot) {
            if (slot == kConditionSlot || !passesOn(graph, id, slot) || !passed.emplace(graph.id, id).second)
                return;
            for (int output = 0; output < std::ssize(graph.index.outputTypes(id)); ++output)
                reach({graph.id, {id, output}});
        });
    }
}

bool Influence::add(const Influence& other)
{
    const Influence before = *this;
    for (const auto member :
         {&Influence::input, &Influence::shape, &Influence::noise, &Influence::seededNoise, &Influence::rounding,
          &Influence::step, &Influence::saturation, &Influence::halfPrecision})
        this->*member = this->*member || other.*member;
    return *this != before;
}

Influences::Influences(const ValueFlow& flow, const std::map<Port, Influence>& inputs)
{
    std::vector<GraphPort> open;
    const auto reach = [&](GraphPort tensor, const Influence& influence) {
        if (m_influences[tensor].add(influence))
            open.push_back(tensor);
    };
    // An op with many operands and many outputs hands each influence on only once.
    std::map<std::pair<GraphId, NodeId>, Influence> ofNodes;
    const auto reachOutputs = [&](const GraphAnalysis& graph, NodeId id, const Influence& influence) {
        const bool isNew = ofNodes[{graph.id, id}].add(influence);
        for (int output = 0; isNew && output < std::ssize(graph.index.outputTypes(id)); ++output)
            reach({graph.id, {id, output}}, influence);
    };
    for (const auto& [port, influence] : inputs)
        reach({kMainGraph, port}, influence);
    const EffectAccount account(flow.model());
    for (const auto& [id, nodes] : flow.nodes()) {
        const GraphAnalysis& graph = flow.model().graph(id);
        for (const NodeId node : nodes) {
            const Effects effects = account.of(graph.index[node]);
            if (effects.drawsRandom && effects != Effects::all() && !callOf(graph.index[node], flow.model().ops()))
                reachOutputs(graph, node, {.noise = !effects.isSeeded, .seededNoise = effects.isSeeded});
            else if (flow.model().ops().isIr() && isOneOf(graph.index.op(node), {"RandomUniform", "Multinomial"}))
                reachOutputs(graph, node, {.noise = true});
        }
    }
    while (!open.empty()) {
        const GraphPort tensor = open.back();
        open.pop_back();
        const Influence influence = m_influences[tensor];
        flow.follow(
            tensor, [&](GraphPort copy) { reach(copy, influence); },
            [&](const GraphAnalysis& graph, NodeId id, int slot) {
                reachOutputs(graph, id, passedOn(graph, id, slot, influence));
            });
    }
}

Influence Influences::on(GraphPort tensor) const
{
    const auto found = m_influences.find(tensor);
    return found != m_influences.end() ? found->second : Influence();
}

} // namespace gm
