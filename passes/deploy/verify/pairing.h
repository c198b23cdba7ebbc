#pragma once

// Which inputs and outputs of a model stand for which of its original. Errors are the rest of a sentence.

#include "deploy/verify/feeds.h"
#include "deploy/verify/tables.h"

#include <array>

namespace gm {

/// An input of the model, of the original, or of both.
struct PairedInput {
    /// Each does not exist where only the other model has it.
    Port own;
    Port original;
    std::string name;
    /// Of the values that both models can take, in the model's layout.
    DType dtype = DType::Unknown;
    Shape shape;
    InputRole role;
    /// For ids.
    TableComparison tables;
    /// What it is in every run: the user has given it, or the model has it as a constant.
    std::optional<Tensor> fixed;
    /// It has a default, and is fed only in some runs.
    bool isOptional = false;
    /// For a training flag.
    std::optional<double> inferenceValue;
};

/// A value for each paired input; nothing for one that is left to its default.
using InputValues = std::vector<std::optional<Tensor>>;

struct PairingRequest {
    /// The model's outputs.
    std::vector<Port> outputs;
    /// By the user.
    Arrays given;
    /// Only TensorFlow itself lets a host leave out an input in one run, and feed it in the next.
    bool feedsOptionalInputs = false;
};

class Pairing {
public:
    /// A model without an original is paired with itself. Both must outlive the pairing.
    static Result<Pairing> of(const Analysis& model, const Analysis& original, const PairingRequest& request);

    const Analysis& model() const { return *m_model; }
    const Analysis& original() const { return *m_original; }
    const std::vector<PairedInput>& inputs() const { return m_inputs; }
    /// For each output of the model. It does not exist where the original has none.
    const std::vector<Port>& counterparts() const { return m_counterparts; }
    /// Those that exist, each once.
    std::vector<Port> fetched() const;
    /// What the original needs for them.
    const ValueFlow& flow() const { return *m_flow; }
    /// The constants that sizes and counters meet, in the original and in the model.
    const std::array<std::set<Dim>, 2>& sizeLimits() const { return m_sizeLimits; }
    /// A sentence each: how flags were fed, and what a comparison cannot cover.
    const std::vector<std::string>& notes() const { return m_notes; }
    const std::vector<std::string>& gaps() const { return m_gaps; }
    /// The original keeps a state from run to run, which the model has its host feed.
    bool exposesState() const { return m_exposesState; }
    bool isStateful() const { return m_isStateful; }

    NamedTensors feedsOfModel(const InputValues& values) const;
    NamedTensors feedsOfOriginal(const InputValues& values) const;
    /// Moves the channels of an image to where the original has them, if a converter has moved them.
    Tensor inLayoutOfOriginal(const Tensor& value) const;
    Shape inLayoutOfOriginal(const Shape& shape) const;
    /// Where the two have different fixed batch sizes, the larger is filled with repeats of the smaller's samples. This
    /// is the original's output at the model's size; nothing if no axis of `own` tells how.
    std::optional<Tensor> atBatchOfModel(const Tensor& expected, const Shape& own) const;

private:
    Pairing(const Analysis& model, const Analysis& original) : m_model(&model), m_original(&original) {}

    void pairOutputs(const std::vector<Port>& outputs);
    void pairInputs(const PairingRequest& request, const ValueFlow& own);
    Result<> addInputsOfOriginal(const PairingRequest& request);
    std::optional<Tensor> valueOfLostFlag(NodeId flag, const std::map<NodeId, double>& trainingFlags);
    void findLayout();
    void findBatches();
    bool hasOtherBatch(const PairedInput& input) const;
    Tensor atBatch(const PairedInput& input, const Tensor& value, Dim size) const;
    Result<> describe(PairedInput& input, const ValueFlow& own, const Arrays& given) const;

    const Analysis* m_model;
    const Analysis* m_original;
    std::vector<PairedInput> m_inputs;
    std::vector<Port> m_counterparts;
    std::shared_ptr<const ValueFlow> m_flow;
    std::array<std::set<Dim>, 2> m_sizeLimits;
    std::vector<std::string> m_notes;
    std::vector<std::string> m_gaps;
    bool m_movesChannels = false;
    /// Both 0 unless they are fixed, and differ.
    Dim m_ownBatch = 0;
    Dim m_originalBatch = 0;
    bool m_isStateful = false;
    bool m_exposesState = false;
};

} // namespace gm
