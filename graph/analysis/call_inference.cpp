#include "analysis/call_inference.h"

#include "analysis/calls.h"

#include <utility>

namespace gm {
namespace {

using Tensors = std::vector<TensorFacts>;

/// Calls nest on the machine's stack, and each function may be called with ever new arguments.
constexpr std::size_t kDeepestCall = 48;
constexpr std::size_t kMostEvaluationsPerFunction = 32;

Tensors generalizeAll(Tensors left, const Tensors& right)
{
    for (std::size_t at = 0; at < left.size(); ++at)
        left[at] = at < right.size() ? generalize(left[at], right[at]) : TensorFacts{.dtype = left[at].dtype};
    return left;
}

/// Infers the results of calls from their arguments, and remembers what each function was called with.
class CallInference {
public:
    CallInference(GraphAnalyses graphs, const OpLookup& ops, const InferenceSetup& common)
        : m_graphs(graphs), m_ops(ops), m_common(common), m_callees(graphs.size())
    {
    }

    Inference infer(GraphId graph, InferenceSetup setup)
    {
        const GraphIndex& index = m_graphs[graph]->index;
        if (m_graphs.size() > 1)
            setup.evaluateCall = [&](NodeId id, Tensors inputs) { return evaluate(index[id], std::move(inputs)); };
        return inferDeeply(index, setup, m_graphs[graph]->imported);
    }

    /// Refines a function's facts by what holds for all calls seen so far.
    void refine(GraphId function)
    {
        Callee& callee = m_callees[function];
        callee.inferredArguments = callee.allArguments;
        std::optional<Inference> first = std::exchange(callee.firstInference, std::nullopt);
        const bool stillHolds = first && callee.allArguments == callee.evaluations.front().arguments;
        m_graphs[function]->deep =
            stillHolds ? *std::move(first) : inferWith(function, callee.allArguments.value_or(Tensors()));
    }

    /// Whether the function has been met with further arguments since that.
    bool isStale(GraphId id) const { return m_callees[id].allArguments != m_callees[id].inferredArguments; }
    void allowAnyArguments(GraphId function) { m_callees[function].allArguments = Tensors(); }

private:
    struct Evaluation {
        Tensors arguments;
        Tensors results;
    };

    struct Callee {
        std::vector<Evaluation> evaluations;
        std::optional<Tensors> allArguments;
        std::optional<Tensors> inferredArguments;
        /// Of a function that calls no other. Most are called once, and then this holds for all calls.
        std::optional<Inference> firstInference;
    };

    std::optional<Tensors> evaluate(const Node& node, Tensors inputs)
    {
        const std::optional<Call> call = callOf(node, m_ops);
        // Other ops, such as datasets, may call their functions with anything.
        if (!call)
            std::ranges::for_each(functionsUsedBy(node, m_ops), [&](GraphId function) { allowAnyArguments(function); });
        if (!call || call->functions.empty() || contains(call->functions, kNoGraph) ||
            std::ssize(inputs) < call->firstArgumentSlot)
            return std::nullopt;
        inputs.erase(inputs.begin(), inputs.begin() + call->firstArgumentSlot);
        if (call->kind == CallKind::Loop)
            return evaluateLoop(*call, std::move(inputs));
        std::optional<Tensors> any;
        bool areAllKnown = true;
        for (const GraphId function : call->functions) {
            const std::optional<Tensors> results = evaluateFunction(function, inputs);
            areAllKnown = areAllKnown && results;
            if (results)
                any = any ? generalizeAll(*any, *results) : *results;
        }
        return areAllKnown ? any : std::nullopt;
    }

    Tensors evaluateLoop(const Call& call, Tensors carried)
    {
        Tensors before;
        do {
            before = carried;
            carried = generalizeAll(before, evaluateFunction(call.functions[0], before).value_or(Tensors()));
        } while (carried != before);
        evaluateFunction(call.functions[1], carried);
        return carried;
    }

    std::optional<Tensors> evaluateFunction(GraphId function, const Tensors& arguments)
    {
        Callee& callee = m_callees[function];
        callee.allArguments = callee.allArguments ? generalizeAll(*callee.allArguments, arguments) : arguments;
        if (const Evaluation* known = findBy(callee.evaluations, arguments, &Evaluation::arguments))
            return known->results;
        if (m_stack.size() >= kDeepestCall || contains(m_stack, function) ||
            callee.evaluations.size() >= kMostEvaluationsPerFunction)
            return std::nullopt;

        Inference inference = inferWith(function, arguments);
        const GraphIndex& index = m_graphs[function]->index;
        Tensors results = mapped(nodesWithRole(index.graph(), NodeRole::Result), [&](NodeId result) {
            const int tensor = index.tensorNumber(index.input(result, 0));
            return tensor < 0 ? TensorFacts() : inference.facts[tensor];
        });
        callee.evaluations.push_back({arguments, results});
        if (index.callers().empty() && callee.evaluations.size() == 1)
            callee.firstInference = std::move(inference);
        return results;
    }

    Inference inferWith(GraphId function, const Tensors& arguments)
    {
        const GraphIndex& body = m_graphs[function]->index;
        InferenceSetup setup = m_common;
        const std::vector<NodeId> parameters = nodesWithRole(body.graph(), NodeRole::Argument);
        for (std::size_t at = 0; at < std::min(parameters.size(), arguments.size()); ++at) {
            if (baseType(arguments[at].dtype) == body.outputTypes(parameters[at]).front())
                setup.given[parameters[at]] = arguments[at];
        }
        m_stack.push_back(function);
        Inference inference = infer(function, std::move(setup));
        m_stack.pop_back();
        return inference;
    }

    GraphAnalyses m_graphs;
    const OpLookup& m_ops;
    const InferenceSetup& m_common;
    std::vector<Callee> m_callees;
    std::vector<GraphId> m_stack;
};

} // namespace

void inferThroughCalls(GraphAnalyses graphs, const Snapshot& snapshot, const OpLookup& ops,
                       const InferenceSetup& common, InferenceSetup main)
{
    std::vector<GraphId> functions = snapshot.graphIds();
    std::vector<bool> isCalled(graphs.size());
    for (const GraphId id : functions) {
        for (const GraphId callee : calleesOf(graphs[id]->index, ops))
            isCalled[callee] = true;
    }
    CallInference calls(graphs, ops, common);
    // TensorFlow calls a gradient function with any arguments.
    for (const auto& [function, gradient] : snapshot.gradients) {
        if (const GraphId id = ops.findFunction(gradient); id != kNoGraph)
            calls.allowAnyArguments(id);
    }
    graphs[kMainGraph]->deep = calls.infer(kMainGraph, std::move(main));
    std::erase(functions, kMainGraph);
    // Functions that nothing calls go first, since their own calls add to what the others are called with.
    for (const bool takesCalled : {false, true}) {
        for (const GraphId id : filtered(functions, [&](GraphId id) { return isCalled[id] == takesCalled; }))
            calls.refine(id);
    }
    // A call that was past the limits has told its own callees nothing. What is known only ever shrinks, so this ends.
    const auto isStale = [&](GraphId id) { return calls.isStale(id); };
    while (std::ranges::any_of(functions, isStale)) {
        for (const GraphId id : functions) {
            if (isStale(id))
                calls.refine(id);
        }
    }
}

} // namespace gm
