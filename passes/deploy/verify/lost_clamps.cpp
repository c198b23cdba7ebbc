#include "deploy/verify/lost_clamps.h"

#include "base/text.h"
#include "model/layer.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

/// The magnitudes of the numbers that an op is given. A rewrite may turn their signs, or move them into attributes.
std::set<float> numbersOf(const GraphAnalysis& graph, NodeId id)
{
    // More are weights, or repeat these.
    constexpr Dim kMostElements = 16;
    constexpr float kBoundOfRelu6 = 6;
    std::set<float> numbers;
    const auto add = [&](double number) {
        if (number != 0 && std::abs(number) < std::numeric_limits<float>::max())
            numbers.insert(static_cast<float>(std::abs(number)));
    };
    for (const Port& input : graph.index.inputs(id)) {
        const TensorFacts& facts = graph.facts(input);
        if (!isFloat(facts.dtype))
            continue;
        if (facts.constant != nullptr) {
            for (Dim at = 0; at < std::min(facts.constant->storedCount(), kMostElements); ++at)
                add(facts.constant->numberAt(at));
        } else if (facts.values) {
            std::for_each_n(facts.values->begin(), std::min<Dim>(std::ssize(*facts.values), kMostElements), add);
        }
    }
    for (const char* name : {"min", "max", "eps"})
        add(parseNumber(layer::textOf(graph.index.attr(id, name))).value_or(0));
    if (isOneOf(graph.index.op(id), {"Relu6", "HSwish", "HSigmoid"}))
        numbers.insert(kBoundOfRelu6);
    return numbers;
}

} // namespace

std::vector<std::string> findLostClamps(const ValueFlow& original, const Influences& influences, const ValueFlow& model)
{
    std::map<float, std::vector<std::string>> clampsByBound;
    for (const auto& [graphId, nodes] : original.nodes()) {
        const GraphAnalysis& graph = original.model().graph(graphId);
        for (const NodeId id : nodes) {
            const bool clamps = graph.index.is(id, OpKind::Clamp) || isOneOf(graph.index.op(id), {"Relu6", "Clamp"});
            if (!clamps || !influences.on({graphId, {id, 0}}).input)
                continue;
            for (const float bound : numbersOf(graph, id))
                clampsByBound[bound].push_back(graph.index[id].name);
        }
    }
    if (clampsByBound.empty())
        return {};
    std::map<float, std::size_t> uses;
    for (const auto& [graphId, nodes] : model.nodes()) {
        const GraphAnalysis& graph = model.model().graph(graphId);
        for (const NodeId id : nodes) {
            for (const float number : numbersOf(graph, id))
                ++uses[number];
        }
    }
    std::vector<std::string> lost;
    for (const auto& [bound, names] : clampsByBound) {
        if (uses[bound] < names.size())
            lost.push_back(fmt::format("{} at {:g}", joinFirst(names), bound));
    }
    return lost;
}

std::vector<InputSet> farInputSets(const Pairing& pairing, const InputSet& usual)
{
    std::vector<InputSet> sets;
    for (const double factor : {1e-8, 1e-4, 3e2, -3e2, 1e5, -1e5, 1e8}) {
        InputSet set{.title = "values that reach the bound of a clamp", .values = usual.values};
        for (std::size_t nth = 0; nth < set.values.size(); ++nth) {
            const PairedInput& input = pairing.inputs()[nth];
            std::optional<Tensor>& value = set.values[nth];
            if (!value || !isFloat(value->dtype) || input.fixed || input.inferenceValue || input.role.steersLoop ||
                input.role.kind != InputRole::Kind::Number)
                continue;
            std::vector<double> numbers = value->numbers();
            for (double& number : numbers)
                number *= factor;
            value = roundedTensor(value->dtype, value->shape, numbers);
        }
        if (set.values != usual.values)
            sets.push_back(std::move(set));
    }
    return sets;
}

} // namespace gm
