#pragma once

#include "analysis/shapes/rules.h"

namespace gm {

/// The shape rules of OpenVINO's opsets, by the type as the runtime spells it.
const ShapeRules& layerShapeRules();

// One function per family, each in the file of its name.
void addLayerElementwiseRules(ShapeRules& rules);
void addLayerArrayRules(ShapeRules& rules);
void addLayerIndexingRules(ShapeRules& rules);
void addLayerWindowRules(ShapeRules& rules);
void addLayerSequenceRules(ShapeRules& rules);
void addLayerDetectionRules(ShapeRules& rules);

// What the families share. A layer's attributes are text.
std::int64_t integerOf(const ShapeContext& context, std::string_view name, std::int64_t fallback = 0);
Dims integersOf(const ShapeContext& context, std::string_view name);
/// One of a list of integers, cut to 32 bits so that sums and products of a few cannot overflow.
Dim entryOf(const ShapeContext& context, std::string_view name, int nth, Dim fallback);
bool flagOf(const ShapeContext& context, std::string_view name);
std::vector<TensorFacts> inputsOf(const ShapeContext& context);
/// Applies a rule as if the layer were that node with those inputs.
void applyWith(ShapeContext& context, const std::vector<TensorFacts>& inputs, const Node& node, const ShapeRule& rule);
/// Applies the rule of a TensorFlow op to some of the layer's inputs.
void applyAs(ShapeContext& context, const std::string& op, const std::vector<TensorFacts>& inputs,
             Attributes attrs = {});
TensorFacts factsOf(const Dims& values, bool isScalar = false);
/// An axis may come as a list of one.
TensorFacts asScalar(TensorFacts facts);

} // namespace gm
