#pragma once

// What a model is fed when it is verified. Errors are the rest of a sentence.

#include "deploy/verify/runner.h"

#include <random>

namespace gm {

using Arrays = std::map<std::string, Tensor>;

/// Under `name` or `name:0`; null for neither.
const Tensor* givenFor(const Arrays& given, const std::string& name);
/// Adds each array under the name of its input, where it has that input's key in a signature, or `in/` before either,
/// as in the sample of a package.
void addNodeNames(Arrays& given, const Analysis& model);
tl::unexpected<Error> lacksValue(const std::string& input, const TensorFacts& facts);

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
Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const Arrays& given);

/// From 0 to 1. The standard's distributions differ from one library to the next.
double shareFrom(std::mt19937& random);

} // namespace gm
