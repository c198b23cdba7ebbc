#include "deploy/verify/influences.h"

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
