#include "analysis/axis_probe.h"

#include "base/stop.h"

#include <algorithm>

namespace gm {

std::vector<Slot> slotsOfSize(const GraphAnalysis& graph, NodeId id, Dim size)
{
    std::vector<Slot> slots;
    for (int slot = 0; slot < std::ssize(graph.index.inputs(id)); ++slot) {
        const Shape& shape = graph.inputFacts(id, slot).shape;
        for (int axis = 0; axis < shape.rank(); ++axis) {
            if (shape.dim(axis) == size)
                slots.emplace_back(slot, axis);
        }
    }
    return slots;
}

std::optional<std::vector<TensorFacts>> tryRule(const GraphAnalysis& graph, NodeId id, const Sizes& sizes, Dim open)
{
    throwIfStopped();
    const Node& node = graph.index[id];
    const OpRule& rule = graph.index.row(id).rule;
    std::vector<TensorFacts> inputs;
    for (const Port& port : graph.index.inputs(id))
        inputs.push_back(graph.facts(port));
    for (const Slot& slot : slotsOfSize(graph, id, open)) {
        TensorFacts& input = inputs[slot.first];
        // Axes and sizes are read for their values.
        if (sizes.contains(slot) || !isInteger(input.dtype) || !input.values)
            input = {input.dtype,
                     input.shape.withDim(slot.second, sizes.contains(slot) ? sizes.at(slot) : kUnknownDim)};
    }
    std::vector<const TensorFacts*> pointers;
    std::ranges::transform(inputs, std::back_inserter(pointers), [](const TensorFacts& input) { return &input; });
    std::vector<TensorFacts> outputs(graph.index.outputTypes(id).size());
    for (int output = 0; output < std::ssize(outputs); ++output)
        outputs[output].dtype = graph.facts({id, output}).dtype;
    try {
        const RuleSettings settings;
        OpContext context(node, graph.index.signature(id), pointers, outputs, settings);
        if (rule)
            rule(context);
    } catch (const ShapeConflict&) {
        return std::nullopt;
    }
    return outputs;
}

std::vector<std::pair<Axis, Dim>> changedOutputs(const GraphAnalysis& graph, NodeId id, Slot slot, Dim wanted, Dim open)
{
    // Against an unknown size, broadcasting makes nothing of a 1. So the test takes a larger one.
    const Dim tried = wanted == 1 ? open + 1 : wanted;
    const std::vector<TensorFacts> outputs =
        tryRule(graph, id, {{slot, tried}}, open).value_or(std::vector<TensorFacts>());
    std::vector<std::pair<Axis, Dim>> changed;
    for (int output = 0; output < std::ssize(outputs); ++output) {
        const Shape& old = graph.facts({id, output}).shape;
        for (int axis = 0; axis < old.rank(); ++axis) {
            const Dim size = outputs[output].shape.dim(axis);
            const Dim scaled = size % tried == 0 ? size / tried * wanted : kUnknownDim;
            if (size > 0 && old.dim(axis) > 0 && size != old.dim(axis) && (tried == wanted || scaled > 0))
                changed.push_back({{graph.id, {id, output}, axis}, tried == wanted ? size : scaled});
        }
    }
    return changed;
}

} // namespace gm
