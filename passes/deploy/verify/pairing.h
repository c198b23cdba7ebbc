#pragma once

// Which inputs and outputs of a model stand for which of its original. Errors are the rest of a sentence.

#include "deploy/verify/feeds.h"
#include "deploy/verify/layouts.h"
#include "deploy/verify/string_roles.h"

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
    StringRole strings;
    /// For ids.
    TableComparison tables;
    /// What it is in every run: the user has given it, or the model has it as a constant.
    std::optional<Tensor> fixed;
    /// It has a default, and is fed only in some runs.
    bool isOptional = false;
    /// For a training flag.
    std::optional<double> inferenceValue;
    /// The two models take it at their different fixed batch sizes.
    bool hasOtherBatch = false;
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

struct Pairing {
    /// A model without an original is paired with itself. Both must outlive the pairing.
    static Result<Pairing> of(const Analysis& model, const Analysis& original, const PairingRequest& request);

    NamedTensors feedsOfModel(const InputValues& values) const;
    NamedTensors feedsOfOriginal(const InputValues& values) const;
    /// Where the two have different fixed batch sizes, the larger is filled with repeats of the smaller's samples. This
    /// is the original's output at the model's size; nothing if no axis of `own` tells how.
    std::optional<Tensor> atBatchOfModel(const Tensor& expected, const Shape& own) const;

    template <typename TensorOrShape>
    TensorOrShape inLayoutOfOriginal(const TensorOrShape& value) const
    {
        return channelsOfOriginal ? withChannels(value, *channelsOfOriginal) : value;
    }

    const Analysis& model;
    const Analysis& original;
    /// What the model's outputs need, and what the original needs for their counterparts.
    ValueFlow ownFlow;
    std::shared_ptr<const ValueFlow> flow;
    std::vector<PairedInput> inputs;
    /// For each output of the model. It does not exist where the original has none.
    std::vector<Port> counterparts;
    /// Those that exist, each once.
    std::vector<Port> fetched;
    /// A sentence each: how flags were fed, and what a comparison cannot cover.
    std::vector<std::string> notes;
    std::vector<std::string> gaps;
    /// Only if a converter has moved the channels of images.
    std::optional<Channels> channelsOfOriginal;
    /// Both 0 unless they are fixed, and differ.
    Dim ownBatch = 0;
    Dim originalBatch = 0;
    bool isStateful = false;
    /// The original keeps a state from run to run, which the model has its host feed.
    bool exposesState = false;
};

} // namespace gm
