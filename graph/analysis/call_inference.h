#pragma once

#include "analysis/calls.h"
#include "analysis/inference.h"

namespace gm {

/// Infers the results of calls from their arguments, and remembers what each function was called with.
class CallInference {
public:
    /// One graph of the model, as the importer sees it.
    struct Body {
        const GraphIndex* index = nullptr;
        const Inference* imported = nullptr;
    };

    CallInference(const OpLookup& ops, std::vector<Body> bodies, InferenceSetup common);

    CallEvaluator evaluatorFor(GraphId graph);
    /// Refines a function's facts by what holds for all calls seen so far.
    Inference inferForAllCalls(GraphId function);
    /// Whether the function has been met with further arguments since that.
    bool isStale(GraphId function) const { return m_allArguments[function] != m_inferredArguments[function]; }
    void allowAnyArguments(GraphId function) { m_allArguments[function] = Tensors(); }

private:
    using Tensors = std::vector<TensorFacts>;

    struct Evaluation {
        Tensors arguments;
        Tensors results;
    };

    std::optional<Tensors> evaluate(const Call& call, Tensors inputs);
    std::optional<Tensors> evaluateLoop(const Call& call, Tensors carried);
    std::optional<Tensors> evaluateFunction(GraphId function, const Tensors& arguments);
    Inference infer(GraphId function, const Tensors& arguments);

    const OpLookup& m_ops;
    std::vector<Body> m_bodies;
    InferenceSetup m_common;
    std::vector<std::vector<Evaluation>> m_evaluations;
    std::vector<std::optional<Tensors>> m_allArguments;
    std::vector<std::optional<Tensors>> m_inferredArguments;
    /// Of functions that call no other. Most are called once, and then this holds for all calls.
    std::unordered_map<GraphId, Inference> m_firstInferences;
    std::vector<GraphId> m_stack;
};

} // namespace gm
