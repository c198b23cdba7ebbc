#pragma once

// What a model is fed when it is verified. Errors are the rest of a sentence.

#include "deploy/verify/runner.h"

namespace gm {

using Arrays = std::map<std::string, Tensor>;

/// The inputs that have to be fed for these outputs, in the runtime's order. One with a default counts only if `given`
/// has it.
std::vector<NodeId> inputsToFeed(const Analysis& model, const std::vector<Port>& outputs, const Arrays& given);

/// Enough for a few poolings.
constexpr Dim kOpenSize = 32;

/// Open sizes become 1 for the batch, and otherwise kOpenSize.
Shape seededShape(const GraphAnalysis& main, NodeId input);
/// The nearest size that an input of IR allows on that axis.
Dim sizeWithinBounds(const Node& input, int axis, Dim wanted);

/// Floats may be rounded. Nothing if any other type cannot hold every value as it is.
std::optional<Tensor> convertedTo(const Tensor& value, DType type);
/// Takes the values by name, unless there is only one, and gives each the dtype of its input. It refuses a value that
/// the input cannot take, so that the runtime does not get the blame for it.
Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const NamedTensors& given);

} // namespace gm
