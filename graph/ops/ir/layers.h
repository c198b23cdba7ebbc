#pragma once

#include "ops/op_table.h"

namespace gm {

// One function per subject, each in the file of its name.
void addLayerElementwiseOps(OpTable& ops);
void addLayerArrayOps(OpTable& ops);
void addLayerIndexingOps(OpTable& ops);
void addLayerWindowOps(OpTable& ops);
void addLayerSequenceOps(OpTable& ops);
void addLayerDetectionOps(OpTable& ops);

// What they share. A layer's attributes are text.
std::int64_t integerOf(const OpContext& context, std::string_view name, std::int64_t fallback = 0);
Dims integersOf(const OpContext& context, std::string_view name);
/// One of a list of integers, cut to 32 bits so that sums and products of a few cannot overflow.
Dim entryOf(const OpContext& context, std::string_view name, int nth, Dim fallback);
bool flagOf(const OpContext& context, std::string_view name);
std::vector<TensorFacts> inputsOf(const OpContext& context);
/// Applies a rule as if the layer were that node with those inputs.
void applyWith(OpContext& context, const std::vector<TensorFacts>& inputs, const Node& node, const OpRule& rule);
/// Applies the rule of a TensorFlow op to some of the layer's inputs.
void applyAs(OpContext& context, const std::string& op, const std::vector<TensorFacts>& inputs, Attributes attrs = {});
TensorFacts factsOf(const Dims& values, bool isScalar = false);
/// An axis may come as a list of one.
TensorFacts asScalar(TensorFacts facts);

} // namespace gm
