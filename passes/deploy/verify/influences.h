#pragma once

// What may have a bearing on each tensor, which decides how closely two runs can agree.

#include "analysis/value_flow.h"
#include "base/containers.h"
#include "ops/op_kinds.h"

namespace gm {

struct Influence {
    /// The values of an input that is varied.
    bool input = false;
    /// Its shape may change from run to run.
    bool shape = false;
    /// A random op without a seed, and one with.
    bool noise = false;
    bool seededNoise = false;
    /// Arithmetic that two runtimes may round differently, and behind that an op like ArgMax that makes a step of it.
    bool rounding = false;
    bool step = false;
    /// A sigmoid or tanh, which gives many large values the same result.
    bool saturation = false;
    /// Arithmetic in floats of 16 bits.
    bool halfPrecision = false;

    /// Returns whether that adds anything.
    bool add(const Influence& other);
    friend bool operator==(const Influence&, const Influence&) = default;
};

class Influences {
public:
    Influences(const ValueFlow& flow, const std::map<Port, Influence>& inputs);

    Influence on(GraphPort tensor) const { return valueOr(findIn(m_influences, tensor)); }

private:
    std::map<GraphPort, Influence> m_influences;
};

inline bool saturates(std::string_view op)
{
    return op == "Sigmoid" || op == "Tanh";
}

/// Whether the operand's elements become the result's as they are.
bool movesElements(const GraphIndex& index, NodeId id, int slot);

/// Plain arithmetic, element by element or as a sum.
bool computesOnValues(std::string_view op, int slot);

constexpr OpKind kSumOfProducts = OpKind::MatrixProduct | OpKind::Convolution;

} // namespace gm
