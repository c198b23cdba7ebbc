#include "deploy/verify/influences.h"

#include "analysis/effects.h"
#include "base/containers.h"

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
    return opIs(op, Suppression | ArgExtreme | TopK | Comparison | Rounding | IntegerDivide) ||
           contains(op, "Argmax") || contains(op, "Quant") || contains(op, "TopK") || contains(op, "Decoder") ||
           isOneOf(op, {"Sign", "FloorMod", "Bucketize", "Angle", "Atan2", "DetectionOutput", "Proposal"}) ||
           (opIs(op, OpKind::Cast) && !isFloat(graph.facts({id, 0}).dtype));
}

/// What an output of the node has of an operand.
std::optional<Influence> passedOn(const GraphAnalysis& graph, NodeId id, int slot, Influence operand)
{
    const std::string& op = graph.index.op(id);
    const TensorFacts& facts = graph.inputFacts(id, std::max(slot, 0));
    operand.shape = operand.shape && !facts.shape.isFullyKnown();
    if (graph.index.is(id, OpKind::ReadsOnlyShape))
        return operand.shape ? std::optional(operand) : std::nullopt;
    operand.shape = operand.shape || (operand.input && (!isFloat(facts.dtype) || opIs(op, OpKind::Suppression)));
    operand.step = operand.step || (operand.rounding && makesSteps(graph, id));
    operand.saturation = operand.saturation || saturates(op);
    if (isFloat(facts.dtype) && roundsFreely(op)) {
        operand.rounding = true;
        operand.halfPrecision = operand.halfPrecision || elementSize(facts.dtype) == 2;
    }
    return operand != Influence() ? std::optional(operand) : std::nullopt;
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
    std::vector<std::pair<GraphPort, Influence>> sources;
    for (const auto& [port, influence] : inputs)
        sources.emplace_back(GraphPort{kMainGraph, port}, influence);
    const EffectAccount account(flow.model());
    for (const auto& [graph, id] : flow.nodes()) {
        const Effects effects = account.of(graph.index[id]);
        const bool isNoise = flow.model().ops().isIr() ? isOneOf(graph.index.op(id), {"RandomUniform", "Multinomial"})
                                                       : effects.drawsRandom && effects != Effects::all() &&
                                                             !callOf(graph.index[id], flow.model().ops());
        for (int output = 0; isNoise && output < std::ssize(graph.index.outputTypes(id)); ++output)
            sources.push_back(
                {{graph.id, {id, output}}, {.noise = !effects.isSeeded, .seededNoise = effects.isSeeded}});
    }
    m_influences = flow.carry(std::move(sources), passedOn);
}

bool movesElements(const GraphIndex& index, NodeId id, int slot)
{
    using enum OpKind;
    const std::string& op = index.op(id);
    const auto operandCount = std::ssize(index.inputs(id));
    if (opIs(op, Merge | Stack) || op == "Concat")
        return true;
    if (op == "ConcatV2")
        return slot + 1 < operandCount;
    if (opIs(op, Select))
        return slot > 0;
    if (op == "TensorListSetItem" || opIs(op, TensorArray))
        return slot >= 2 || (slot == 0 && op == "TensorListSetItem");
    return slot == (op == "Split" && operandCount == 2 ? 1 : 0) &&
           (opIs(op, Forwarder | PassThrough | Rearrangement) || (opIs(op, Extremum) && !computesOnValues(op, 0)) ||
            op.starts_with("Gather") || op.starts_with("Unique") ||
            isOneOf(op, {"PlaceholderWithDefault", "DynamicPartition", "TensorListFromTensor", "TensorListGetItem",
                         "TensorListStack"}));
}

bool computesOnValues(std::string_view op, int slot)
{
    using enum OpKind;
    return opIs(op, Logical | Add | BiasAdd | Subtract | Multiply | Divide | IntegerDivide | Clamp | Rounding) ||
           isOneOf(op, {"AddN", "Neg", "Negative", "Abs", "Sign", "Square", "Sqrt", "SquaredDifference", "Relu",
                        "Invert"}) ||
           (slot == 0 && (opIs(op, Summation) || op.ends_with("SegmentSum") ||
                          isOneOf(op, {"Mean", "Prod", "All", "Any", "LeftShift", "RightShift"})));
}

} // namespace gm
