#include "edits/cleanup/evaluation.h"

#include "analysis/reachability.h"
#include "base/stop.h"
#include "edits/primitive.h"
#include "ops/op_table.h"

namespace gm {
namespace {

class Interpreter {
public:
    Interpreter(const GraphAnalysis& graph, const Substitutes& given)
        : m_graph(graph), m_index(graph.index), m_given(given), m_results(m_index.tensorCount()),
          m_isDead(m_index.idLimit())
    {
    }

    std::vector<Tensor> run(const std::vector<Port>& wanted)
    {
        const std::vector<bool> isNeeded =
            reachedFrom(nodesOf(wanted), m_index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
                if (m_index.outputTypes(id).size() == 1 && m_given.values.contains({id, 0}))
                    return;
                append(open, nodesOf(filtered(m_index.inputs(id), &Port::exists)));
                append(open, m_index.controls(id));
            });
        for (const NodeId id : m_index.order()) {
            if (isNeeded[id])
                visit(id);
        }
        return mapped(wanted, [&](Port port) {
            const Outcome outcome = outcomeOf(port);
            if (outcome.value)
                return *outcome.value;
            const NodeId cause = outcome.obstacle != kNoNode ? outcome.obstacle : port.node;
            decline("the values of {} ({}) cannot be computed here", m_index[cause].name, m_index.op(cause));
        });
    }

private:
    /// With neither member, the tensor lies in a branch that is not taken.
    struct Outcome {
        std::optional<Tensor> value;
        NodeId obstacle = kNoNode;

        bool isDead() const { return !value && obstacle == kNoNode; }
    };

    Outcome outcomeOf(Port port) const
    {
        const int number = m_index.tensorNumber(port);
        return number >= 0 ? m_results[number] : Outcome();
    }

    void visit(NodeId id)
    {
        throwIfStopped();
        const std::vector<Outcome> inputs = mapped(m_index.inputs(id), [&](Port port) { return outcomeOf(port); });
        m_isDead[id] =
            m_index.is(id, OpKind::Merge)
                ? std::ranges::all_of(inputs, &Outcome::isDead)
                : std::ranges::any_of(inputs, &Outcome::isDead) ||
                      std::ranges::any_of(m_index.controls(id), [&](NodeId other) { return m_isDead[other]; });
        std::vector<Outcome> outputs = m_isDead[id] ? std::vector<Outcome>() : compute(id, inputs);
        outputs.resize(m_index.outputTypes(id).size(), {.obstacle = m_isDead[id] ? kNoNode : id});
        for (int output = 0; output < std::ssize(outputs); ++output) {
            const Port port{id, output};
            Outcome& outcome = m_results[m_index.tensorNumber(port)] = std::move(outputs[output]);
            const TensorFacts& facts = m_graph.facts(port);
            if (const Tensor* value = findIn(m_given.values, port))
                outcome = {*value};
            else if (const Port* other = m_isDead[id] ? nullptr : findIn(m_given.aliases, port))
                outcome = outcomeOf(*other);
            else if (outcome.obstacle != kNoNode && facts.hasAllValues() && isWritableAsNumbers(facts.dtype))
                outcome = {makeTensor(facts.dtype, facts.shape, *facts.values)};
        }
    }

    std::vector<Outcome> compute(NodeId id, const std::vector<Outcome>& inputs) const
    {
        if (m_index.is(id, OpKind::Constant))
            return {constantOf(id)};
        if (m_index.is(id, OpKind::Merge)) {
            const Outcome* open = findIf(inputs, [](const Outcome& input) { return input.obstacle != kNoNode; });
            return {open != nullptr ? *open : *std::ranges::find_if_not(inputs, &Outcome::isDead)};
        }
        if (m_index.is(id, OpKind::Switch) && inputs.size() == 2 && inputs[1].value) {
            const bool isTrue = inputs[1].value->numberAt(0) != 0;
            return {isTrue ? Outcome() : inputs[0], isTrue ? inputs[0] : Outcome()};
        }
        if (m_index.hasOp(id, {"Identity", "IdentityN"}))
            return inputs;
        Evaluation evaluation{.node = m_index[id],
                              .signature = m_index.signature(id),
                              .outputTypes = m_index.outputTypes(id),
                              .mostElements = kMostElements};
        for (const Outcome& input : inputs) {
            if (!input.value)
                return std::vector(evaluation.outputTypes.size(), input);
            evaluation.inputs.push_back(*input.value);
        }
        if (!std::ranges::equal(m_index.expectedTypes(id), evaluation.inputs, {}, {}, &Tensor::dtype))
            return {};
        return mapped(evaluate(m_index.row(id), evaluation),
                      [&](const std::optional<Tensor>& value) { return Outcome{value, value ? kNoNode : id}; });
    }

    Outcome constantOf(NodeId id) const
    {
        const Tensor* stored = m_index[id].attrs["value"].tensor();
        const bool fits = stored != nullptr && stored->shape.elementCount() <= kMostElements;
        if (const std::optional<Bytes> data = fits ? denseData(*stored) : std::nullopt)
            return {Tensor{.dtype = stored->dtype, .shape = stored->shape, .data = *data}};
        return {.obstacle = id};
    }

    static constexpr Dim kMostElements = Dim{1} << 26;

    const GraphAnalysis& m_graph;
    const GraphIndex& m_index;
    const Substitutes& m_given;
    std::vector<Outcome> m_results;
    std::vector<bool> m_isDead;
};

} // namespace

std::vector<Tensor> evaluateTensors(const GraphAnalysis& graph, const std::vector<Port>& wanted,
                                    const Substitutes& given)
{
    return Interpreter(graph, given).run(wanted);
}

} // namespace gm
