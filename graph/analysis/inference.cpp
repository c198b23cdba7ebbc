#include "analysis/inference.h"

#include "analysis/effects.h"
#include "analysis/fetch_ahead.h"
#include "base/stop.h"
#include "ops/op_kinds.h"
#include "ops/op_table.h"

#include <queue>

namespace gm {
namespace {

bool isRounded(double value)
{
    return !std::isnan(value) && !isHeldExactly(value);
}

/// Applies the rule of one node at a time.
class NodeEvaluator {
public:
    NodeEvaluator(const GraphIndex& index, const InferenceSetup& setup, const RuleSettings& settings)
        : m_index(index), m_setup(setup), m_settings(settings)
    {
    }

    /// `isAvailable` tells the inputs of a Merge that can arrive from those that cannot.
    template <typename IsAvailable>
    void gatherInputs(NodeId id, const std::vector<TensorFacts>& facts, const IsAvailable& isAvailable)
    {
        const Node& node = m_index[id];
        const std::span<const Port> ports = m_index.inputs(id);
        m_expected.assign(m_index.expectedTypes(id).begin(), m_index.expectedTypes(id).end());
        const OpSignature* signature = m_index.signature(id);
        if (m_expected.empty() && signature != nullptr && !signature->inputs.empty())
            signature->appendTypes(signature->inputs, node, m_expected);
        m_standIns.clear();
        m_standIns.reserve(ports.size());
        m_inputs.clear();
        for (std::size_t slot = 0; slot < ports.size(); ++slot) {
            const int tensor = m_index.tensorNumber(ports[slot]);
            if (tensor >= 0 && !isAvailable(tensor))
                continue;
            const DType expected = slot < m_expected.size() ? m_expected[slot] : DType::Unknown;
            m_inputs.push_back(tensor < 0 ? &m_standIns.emplace_back() : asExpected(facts[tensor], expected));
            const TensorFacts& input = *m_inputs.back();
            // Slices take the largest integer for "to the end", so such values have to get as far as those.
            if (input.values && isInteger(input.dtype) && std::ranges::any_of(*input.values, isRounded) &&
                !m_index.is(id, OpKind::Forwarder | OpKind::Slice | OpKind::Stack | OpKind::Concat))
                m_inputs.back() = &m_standIns.emplace_back(TensorFacts{input.dtype, input.shape});
        }
        m_hasRightInputCount = m_expected.size() == ports.size();
    }

    std::optional<ShapeProblem> evaluate(NodeId id, std::vector<TensorFacts>& outputs)
    {
        throwIfStopped();
        const Node& node = m_index[id];
        reset(id, outputs);
        OpContext context(node, m_index.signature(id), m_inputs, outputs, m_settings);
        const OpRule& rule = m_index.row(id).rule;
        try {
            // A rule would misread a node whose inputs are out of place, and another check reports those.
            if (rule && m_index.hasKnownOutputs(id) && (m_hasRightInputCount || isConstant(node.op)))
                rule(context);
        } catch (const ShapeConflict& conflict) {
            reset(id, outputs);
            return ShapeProblem{id, conflict, mapped(m_inputs, &TensorFacts::shape)};
        }
        if (const TensorFacts* given = findIn(m_setup.given, id))
            context.setFacts(0, *given);
        forgetIfFed(id, outputs);
        return std::nullopt;
    }

    void forgetIfFed(NodeId id, std::vector<TensorFacts>& outputs) const
    {
        if (!m_setup.fed.contains(id))
            return;
        for (TensorFacts& output : outputs)
            output = {output.dtype, output.shape};
    }

    std::vector<TensorFacts> inputs() const
    {
        return mapped(m_inputs, [](const TensorFacts* input) { return *input; });
    }

private:
    void reset(NodeId id, std::vector<TensorFacts>& outputs) const
    {
        outputs.clear();
        for (const DType type : m_index.outputTypes(id))
            outputs.push_back({.dtype = type});
    }

    /// Keeps a dtype fault from also showing as shape faults. A frozen variable stands for the handle that it was.
    const TensorFacts* asExpected(const TensorFacts& actual, DType expected)
    {
        if (expected == DType::Unknown || actual.dtype == DType::Unknown ||
            baseType(expected) == baseType(actual.dtype))
            return &actual;
        if (expected == DType::Resource) {
            const Contents held{.dtype = baseType(actual.dtype), .shape = actual.shape, .isFrozen = true};
            return &m_standIns.emplace_back(
                TensorFacts{.dtype = expected, .contents = std::make_shared<const Contents>(held)});
        }
        return &m_standIns.emplace_back(
            TensorFacts{.dtype = expected, .shape = actual.dtype == DType::Resource ? Shape() : actual.shape});
    }

    const GraphIndex& m_index;
    const InferenceSetup& m_setup;
    RuleSettings m_settings;

    std::vector<DType> m_expected;
    std::vector<TensorFacts> m_standIns;
    std::vector<const TensorFacts*> m_inputs;
    bool m_hasRightInputCount = false;
};

void applyNotes(const Node& node, NodeId id, std::vector<TensorFacts>& outputs, std::vector<StaleNote>& staleNotes)
{
    const std::span<const Attr> notes = node.attrs[kShapeNotes].items();
    for (int output = 0; output < std::min(std::ssize(notes), std::ssize(outputs)); ++output) {
        const Shape* recorded = notes[output].shape();
        if (recorded == nullptr || std::ranges::any_of(recorded->dims(), [](Dim size) { return size < kUnknownDim; }))
            continue;
        if (std::optional<Shape> both = unify(outputs[output].shape, *recorded))
            outputs[output].shape = *std::move(both);
        else
            staleNotes.push_back({{id, output}, *recorded, outputs[output].shape});
    }
}

/// By node. Those with a fault are among them, so that it is reported anew, and so is each Merge, whose inputs may come
/// after it.
std::vector<bool> nodesToInfer(const GraphIndex& index, EarlierInference earlier)
{
    std::vector<bool> isDue(index.idLimit(), true);
    if (earlier.index == nullptr)
        return isDue;
    for (const NodeId id : index.ids())
        isDue[id] = index.is(id, OpKind::Merge) || index.isTouched(id) || !index.hasKnownOutputs(id);
    isDue.resize(std::max(index.idLimit(), earlier.index->idLimit()));
    for (const ShapeProblem& problem : earlier.inference->problems)
        isDue[problem.node] = true;
    for (const StaleNote& note : earlier.inference->staleNotes)
        isDue[note.tensor.node] = true;
    return isDue;
}

/// Optimistic: a tensor counts for nothing until a run could reach it, and a Merge only ever widens.
class FixedPoint {
public:
    FixedPoint(const GraphIndex& index, const InferenceSetup& setup, const Inference& imported)
        : m_index(index), m_setup(setup), m_imported(imported), m_evaluator(index, setup, deepened(setup.settings)),
          m_facts(imported.facts), m_isReached(index.tensorCount()), m_position(index.idLimit()),
          m_isQueued(index.idLimit()), m_hadProblem(index.idLimit()), m_hasRun(index.idLimit())
    {
        for (int position = 0; position < std::ssize(index.order()); ++position)
            m_position[index.order()[position]] = position;
        for (const ShapeProblem& problem : imported.problems)
            m_hadProblem[problem.node] = true;
    }

    Inference run()
    {
        const std::vector<NodeId>& order = m_index.order();
        const auto orderedCount = static_cast<int>(order.size() - m_index.heldUpByCycles().size());
        for (m_sweep = 0; m_sweep < orderedCount; ++m_sweep) {
            visit(order[m_sweep]);
            while (!m_revisits.empty()) {
                const NodeId id = order[m_revisits.top()];
                m_revisits.pop();
                m_isQueued[id] = false;
                visit(id);
            }
        }
        return {std::move(m_facts), mapped(m_problems, [](const auto& entry) { return entry.second; })};
    }

private:
    static RuleSettings deepened(RuleSettings settings)
    {
        settings.isDeep = true;
        return settings;
    }

    bool canRun(NodeId id) const
    {
        const auto isReached = [&](Port port) {
            const int tensor = m_index.tensorNumber(port);
            return tensor < 0 || m_isReached[tensor];
        };
        if (runsWhenDead(m_index.op(id)))
            return true;
        if (m_index.is(id, OpKind::Merge))
            return std::ranges::any_of(m_index.inputs(id), isReached);
        return std::ranges::all_of(m_index.inputs(id), isReached) &&
               std::ranges::all_of(m_index.controls(id), [&](NodeId source) { return m_hasRun[source]; });
    }

    void visit(NodeId id)
    {
        if (!canRun(id))
            return;
        m_evaluator.gatherInputs(id, m_facts, [&](int tensor) { return m_isReached[tensor]; });
        m_problems.erase(id);
        std::optional<ShapeProblem> problem;
        // Its values may be many, and nothing more can be learnt of them.
        if (const int tensor = m_index.tensorNumber({id, 0}); m_index.op(id) == "Const" && tensor >= 0)
            m_outputs = {m_imported.facts[tensor]};
        else
            problem = m_evaluator.evaluate(id, m_outputs);
        if (problem && !m_hadProblem[id]) {
            // No run gets past this node, so it must not widen what follows.
            m_problems.emplace(id, *std::move(problem));
            return;
        }
        m_changedPorts.assign(m_hasRun[id] ? 0 : 1, kControlPort);
        m_hasRun[id] = true;
        takeCallResults(id);
        m_evaluator.forgetIfFed(id, m_outputs);
        const std::optional<double> taken = takenBranch(id);
        for (int output = 0; output < std::ssize(m_outputs); ++output) {
            if ((!taken || *taken == output) && store({id, output}, std::move(m_outputs[output])))
                m_changedPorts.push_back(output);
        }
        revisitConsumers(id);
    }

    void takeCallResults(NodeId id)
    {
        if (!m_setup.evaluateCall || !std::ranges::binary_search(m_index.callers(), id))
            return;
        const std::optional<std::vector<TensorFacts>> results = m_setup.evaluateCall(id, m_evaluator.inputs());
        for (std::size_t output = 0; results && output < std::min(results->size(), m_outputs.size()); ++output) {
            if (const DType type = m_outputs[output].dtype; type == (*results)[output].dtype)
                m_outputs[output] = (*results)[output];
        }
    }

    std::optional<double> takenBranch(NodeId id) const
    {
        const int predicate = m_index.is(id, OpKind::Switch) ? m_index.tensorNumber(m_index.input(id, 1)) : -1;
        return predicate < 0 ? std::nullopt : m_facts[predicate].singleValue();
    }

    /// Returns whether that is news.
    bool store(Port port, TensorFacts facts)
    {
        const int tensor = m_index.tensorNumber(port);
        if (std::optional<Shape> both = unify(facts.shape, m_imported.facts[tensor].shape))
            facts.shape = *std::move(both);
        if (m_isReached[tensor] && m_index.is(port.node, OpKind::Merge))
            facts = generalize(m_facts[tensor], facts);
        if (m_isReached[tensor] && facts == m_facts[tensor])
            return false;
        m_isReached[tensor] = true;
        m_facts[tensor] = std::move(facts);
        return true;
    }

    void revisitConsumers(NodeId id)
    {
        for (const Use& use : m_index.uses(id)) {
            if (m_position[use.node] <= m_sweep && !m_isQueued[use.node] &&
                std::ranges::binary_search(m_changedPorts, use.port)) {
                m_isQueued[use.node] = true;
                m_revisits.push(m_position[use.node]);
            }
        }
    }

    const GraphIndex& m_index;
    const InferenceSetup& m_setup;
    const Inference& m_imported;
    NodeEvaluator m_evaluator;
    std::vector<TensorFacts> m_facts;
    std::vector<TensorFacts> m_outputs;
    std::vector<int> m_changedPorts;
    std::vector<bool> m_isReached;
    std::vector<int> m_position;
    std::vector<bool> m_isQueued;
    std::vector<bool> m_hadProblem;
    std::vector<bool> m_hasRun;
    std::priority_queue<int, std::vector<int>, std::greater<>> m_revisits;
    std::map<NodeId, ShapeProblem> m_problems;
    int m_sweep = 0;
};

} // namespace

Inference inferAsImporter(const GraphIndex& index, const InferenceSetup& setup, EarlierInference earlier)
{
    std::vector<bool> isDue = nodesToInfer(index, earlier);
    const auto earlierFacts = [&](NodeId id) {
        const int first = earlier.index != nullptr ? earlier.index->tensorNumber({id, 0}) : -1;
        return first < 0 ? std::span<const TensorFacts>()
                         : std::span(earlier.inference->facts).subspan(first, earlier.index->outputTypes(id).size());
    };
    Inference result;
    result.facts.reserve(index.tensorCount());
    for (const NodeId id : index.ids()) {
        for (const DType type : index.outputTypes(id))
            result.facts.push_back({.dtype = type});
    }
    NodeEvaluator evaluator(index, setup, setup.settings);
    std::vector<TensorFacts> outputs;
    for (const NodeId& id : index.order()) {
        if (const std::span coming(&id, std::to_address(index.order().end()));
            earlier.index == nullptr && coming.size() > 8)
            fetchAhead(&index[coming[4]], &index[coming[8]]);
        if (!isDue[id]) {
            std::ranges::copy(earlierFacts(id), result.facts.begin() + std::max(index.tensorNumber({id, 0}), 0));
            continue;
        }
        evaluator.gatherInputs(id, result.facts, [](int) { return true; });
        if (std::optional<ShapeProblem> problem = evaluator.evaluate(id, outputs))
            result.problems.push_back(*std::move(problem));
        if (setup.trustsNotes && index.isAnnotated(id))
            applyNotes(index[id], id, outputs, result.staleNotes);
        // The importer takes it on trust that a loop keeps its shapes.
        if (!setup.trustsNotes && index.is(id, OpKind::While))
            outputs = mapped(outputs, [](const TensorFacts& facts) { return TensorFacts{facts.dtype}; });
        if (earlier.index != nullptr && !std::ranges::equal(outputs, earlierFacts(id))) {
            for (const Use& use : index.uses(id))
                isDue[use.node] = true;
        }
        if (!outputs.empty())
            std::ranges::move(outputs, result.facts.begin() + index.tensorNumber({id, 0}));
    }
    return result;
}

Inference inferDeeply(const GraphIndex& index, const InferenceSetup& setup, const Inference& imported)
{
    return FixedPoint(index, setup, imported).run();
}

bool hasHiddenFlow(const GraphIndex& index)
{
    using enum OpKind;
    return !index.withKind(Merge | Enter | TensorArray | TensorList | PipelineRead).empty();
}

} // namespace gm
