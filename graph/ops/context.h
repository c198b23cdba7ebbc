#pragma once

#include "base/containers.h"
#include "model/facts.h"
#include "model/op_signature.h"
#include "ops/rule_settings.h"

#include <fmt/core.h>

namespace gm {

/// Where a node's outputs go when it is folded.
struct Folded {
    /// Of each output.
    Dim mostElements = 0;
    std::vector<std::optional<Tensor>> outputs;
};

/// What a rule sees of one node. Inputs and outputs that the node lacks are unknown, so a rule need not count.
class OpContext {
public:
    OpContext(const Node& node, const OpSignature* signature, std::span<const TensorFacts* const> inputs,
              std::span<TensorFacts> outputs, const RuleSettings& settings, Folded* folded = nullptr)
        : m_node(node), m_signature(signature), m_inputs(inputs), m_outputs(outputs), m_settings(settings),
          m_folded(folded)
    {
    }

    const Node& node() const { return m_node; }
    const std::string& op() const { return m_node.op; }
    const RuleSettings& settings() const { return m_settings; }
    int inputCount() const { return static_cast<int>(m_inputs.size()); }
    int outputCount() const { return static_cast<int>(m_outputs.size()); }
    /// The first slot of the input that the op's signature calls `name`; past the end if there is none.
    int slotOf(std::string_view name) const;

    const TensorFacts& input(int slot) const;
    const Shape& shape(int slot) const { return input(slot).shape; }
    std::optional<std::int64_t> integer(int slot) const;
    /// A single value as a size, which may be unknown.
    Dim size(int slot) const { return integer(slot).value_or(kUnknownDim); }
    /// All elements, if all are known.
    std::optional<Dims> integers(int slot) const;
    /// Reads a vector of sizes, of which some may be unknown.
    Shape valuesAsShape(int slot) const;

    const Attr& attr(std::string_view name) const;
    Dim intAttr(std::string_view name, Dim fallback = 0) const { return valueOr(attr(name).integer(), fallback); }
    float realAttr(std::string_view name) const { return valueOr(attr(name).real()); }
    bool boolAttr(std::string_view name) const { return valueOr(attr(name).boolean()); }
    bool hasChannelsFirst() const { return stringAttr("data_format").starts_with("NC"); }
    std::string_view stringAttr(std::string_view name) const;
    Dims intsAttr(std::string_view name) const;
    Shape shapeAttr(std::string_view name) const;
    std::vector<Shape> shapesAttr(std::string_view name) const;

    // These return the input's shape with what the demand adds to it, or throw.
    Shape withRank(int slot, int rank) const;
    Shape withRankAtLeast(int slot, int rank) const;
    Shape withRankAtMost(int slot, int rank) const;
    Shape withShape(int slot, const Shape& wanted) const;
    /// Counts a negative axis from the end.
    static int axisIn(std::int64_t axis, int rank);
    static Dim same(Dim left, Dim right);
    static Shape same(const Shape& left, const Shape& right);
    static Dim divideEvenly(Dim size, Dim divisor);

    DType outputType(int output) const { return output < outputCount() ? m_outputs[output].dtype : DType::Unknown; }
    std::span<TensorFacts> outputs() const { return m_outputs; }

    const Shape& outputShape(int output = 0) const;
    void setShape(int output, Shape shape);
    void setShapes(int firstOutput, std::span<const Shape> shapes);
    void setAllShapes(const Shape& shape);
    /// Whether the output, whose shape is set, is small enough to have its values worked out.
    bool wantsValues(int output) const;
    bool wantsValuesFrom(int slot, int output = 0) const { return hasValues(slot) && wantsValues(output); }
    void setValues(int output, const Numbers& values);
    /// Makes the output the list of the shape's sizes.
    void setSizes(int output, const Shape& shape);
    /// For an output that holds the elements of an input in their order.
    void keepValues(int output, int slot);
    void setContents(int output, Contents contents);
    /// Hands on all that is known of an input.
    void forward(int output, int slot);
    void setFacts(int output, const TensorFacts& facts);

    /// Every input is then a whole tensor, and every output has to be exact.
    bool isFolding() const { return m_folded != nullptr; }
    /// Whether any of its elements may be known.
    bool hasValues(int slot) const
    {
        return isFolding() ? input(slot).constant != nullptr : input(slot).values != nullptr;
    }
    /// Whether the evaluator has an arithmetic for all inputs and the first output.
    bool takesRealNumbers() const;
    void setFolded(int output, Bytes elements);
    /// Ends a folding, and leaves the node as it is. Inference goes on.
    void refuse() const;
    // These refuse unless their demand holds.
    void demand(bool holds) const;
    void demandFloats() const { demand(takesRealNumbers() && isFloat(input(0).dtype)); }
    /// That this many multiply-adds for each element of a tensor take a few seconds at most.
    void demandWork(const Shape& tensor, Dim each) const;

private:
    const Node& m_node;
    const OpSignature* m_signature;
    std::span<const TensorFacts* const> m_inputs;
    std::span<TensorFacts> m_outputs;
    const RuleSettings& m_settings;
    Folded* m_folded;
};

template <typename... Args>
[[noreturn]] void conflictAt(int slot, fmt::format_string<Args...> reason, Args&&... args)
{
    throw ShapeConflict{fmt::format(reason, std::forward<Args>(args)...), slot};
}

template <typename... Args>
[[noreturn]] void conflict(fmt::format_string<Args...> reason, Args&&... args)
{
    conflictAt(-1, reason, std::forward<Args>(args)...);
}

/// TensorFlow's own limit. It also keeps a few bytes from describing a huge list of dimensions.
constexpr int kHighestRank = 254;

/// False for NaN too. A double rounds the integers beyond this.
inline bool isHeldExactly(double value)
{
    return std::abs(value) < 0x1p53;
}

/// With `middle` in the place of the axes from `begin` up to `end`.
inline Shape spliced(const Shape& shape, Dim begin, Dim end, const Shape& middle = Shape::scalar())
{
    return concatenate(shape.slice(0, begin), concatenate(middle, shape.slice(end)));
}

/// With every size unknown.
inline Shape rankOnly(const Shape& shape)
{
    return shape.hasRank() ? Shape::ofRank(shape.rank()) : Shape();
}

Shape broadcast(const Shape& left, const Shape& right);

} // namespace gm
