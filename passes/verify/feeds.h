#pragma once

// What a model is fed when it is verified. Errors are the rest of a sentence.

#include "verify/runner.h"

namespace gm {

using Arrays = std::map<std::string, Tensor>;

/// The inputs that have to be fed for these outputs, in the runtime's order. One with a default counts only if `given`
/// has it.
std::vector<NodeId> inputsToFeed(const Analysis& model, const std::vector<Port>& outputs, const Arrays& given);

enum class Signs : std::uint8_t { Positive, Mixed };

/// The same on every call. Positive floats suit logarithms, and only mixed ones tell a Relu from no layer.
Result<NamedTensors> seededFeeds(const Analysis& model, const std::vector<NodeId>& inputs, Signs signs);
/// Open sizes become 1 for the batch, and otherwise enough for a few poolings.
Shape seededShape(const GraphAnalysis& main, NodeId input);
/// "x [1,32,32,3]", for each input whose sizes seededFeeds has to choose.
std::vector<std::string> guessedShapes(const Analysis& model, const std::vector<NodeId>& inputs);

enum class Order : std::uint8_t { Unknown, OfInputs };

/// Takes the values by name, else by position, and gives each the dtype of its input. It refuses a value that the input
/// cannot take, so that the runtime does not get the blame for it.
Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const NamedTensors& given,
                                 Order order);
/// What `model` was fed in each run, for these inputs of its original. One may be a converted IR, and take images with
/// their channels first.
Result<std::vector<NamedTensors>> feedsForOriginal(const Analysis& model, const std::vector<NamedTensors>& runs,
                                                   const Analysis& original, const std::vector<NodeId>& inputs);

} // namespace gm
