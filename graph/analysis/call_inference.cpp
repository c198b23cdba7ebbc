#include "analysis/call_inference.h"

#include <algorithm>

namespace gm {
namespace {

/// Calls nest on the machine's stack, and each function may be called with ever new arguments.
constexpr std::size_t kDeepestCall = 48;
constexpr std::size_t kMostEvaluationsPerFunction = 32;

std::vector<TensorFacts> generalizeAll(std::vector<TensorFacts> left, const std::vector<TensorFacts>& right)
{
    for (std::size_t at = 0; at < left.size(); ++at)
        left[at] = at < right.size() ? generalize(left[at], right[at]) : TensorFacts{.dtype = left[at].dtype};
    return left;
}

} // namespace

CallInference::CallInference(const OpLookup& ops, std::vector<Body> bodies, InferenceSetup common)
    : m_ops(ops), m_bodies(std::move(bodies)), m_common(std::move(common)), m_evaluations(m_bodies.size()),
      m_allArguments(m_bodies.size()), m_inferredArguments(m_bodies.size())
{
}

CallEvaluator CallInference::evaluatorFor(GraphId graph)
{
    if (m_bodies.size() == 1)
        return {};
    return [this, graph](NodeId id, Tensors inputs) -> std::optional<Tensors> {
        const std::optional<Call> call = callOf((*m_bodies[graph].index)[id], m_ops);
        // Other ops, such as datasets, may call their functions with anything.
        if (!call) {
            for (const GraphId function : functionsUsedBy((*m_bodies[graph].index)[id], m_ops))
                allowAnyArguments(function);
        }
        if (!call || call->functions.empty() || std::ranges::count(call->functions, kNoGraph) > 0 ||
            std::ssize(inputs) < call->firstArgumentSlot)
            return std::nullopt;
        return evaluate(*call, std::move(inputs));
    };
}

std::optional<CallInference::Tensors> CallInference::evaluate(const Call& call, Tensors inputs)
{
    inputs.erase(inputs.begin(), inputs.begin() + call.firstArgumentSlot);
    if (call.kind == CallKind::Loop)
        return evaluateLoop(call, std::move(inputs));
    std::optional<Tensors> any;
    bool areAllKnown = true;
    for (const GraphId function : call.functions) {
        const std::optional<Tensors> results = evaluateFunction(function, inputs);
        areAllKnown = areAllKnown && results;
        if (results)
            any = any ? generalizeAll(*any, *results) : *results;
    }
    return areAllKnown ? any : std::nullopt;
}

std::optional<CallInference::Tensors> CallInference::evaluateLoop(const Call& call, Tensors carried)
{
    while (true) {
        const std::optional<Tensors> results = evaluateFunction(call.functions[0], carried);
        Tensors widened = generalizeAll(carried, results.value_or(Tensors()));
        if (widened == carried)
            break;
        carried = std::move(widened);
    }
    evaluateFunction(call.functions[1], carried);
    return carried;
}

std::optional<CallInference::Tensors> CallInference::evaluateFunction(GraphId function, const Tensors& arguments)
{
    std::optional<Tensors>& all = m_allArguments[function];
    all = all ? generalizeAll(*all, arguments) : arguments;
    const auto known = std::ranges::find(m_evaluations[function], arguments, &Evaluation::arguments);
    if (known != m_evaluations[function].end())
        return known->results;
    if (m_stack.size() >= kDeepestCall || std::ranges::count(m_stack, function) > 0 ||
        m_evaluations[function].size() >= kMostEvaluationsPerFunction)
        return std::nullopt;

    Inference inference = infer(function, arguments);
    const GraphIndex& index = *m_bodies[function].index;
    Tensors results;
    for (const NodeId result : nodesWithRole(index.graph(), NodeRole::Result)) {
        const int tensor = index.tensorNumber(index.input(result, 0));
        results.push_back(tensor < 0 ? TensorFacts() : inference.facts[tensor]);
    }
    m_evaluations[function].push_back({arguments, results});
    if (index.callers().empty() && m_evaluations[function].size() == 1)
        m_firstInferences[function] = std::move(inference);
    return results;
}

Inference CallInference::infer(GraphId function, const Tensors& arguments)
{
    const Body& body = m_bodies[function];
    InferenceSetup setup = m_common;
    setup.evaluateCall = evaluatorFor(function);
    const std::vector<NodeId> parameters = nodesWithRole(body.index->graph(), NodeRole::Argument);
    for (std::size_t at = 0; at < std::min(parameters.size(), arguments.size()); ++at) {
        if (baseType(arguments[at].dtype) == body.index->outputTypes(parameters[at]).front())
            setup.given[parameters[at]] = arguments[at];
    }
    m_stack.push_back(function);
    Inference inference = inferDeeply(*body.index, setup, *body.imported);
    m_stack.pop_back();
    return inference;
}

Inference CallInference::inferForAllCalls(GraphId function)
{
    m_inferredArguments[function] = m_allArguments[function];
    if (auto first = m_firstInferences.extract(function);
        first && m_allArguments[function] == m_evaluations[function].front().arguments)
        return std::move(first.mapped());
    return infer(function, m_allArguments[function].value_or(Tensors()));
}

} // namespace gm
