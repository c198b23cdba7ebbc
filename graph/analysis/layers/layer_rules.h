#pragma once

#include "analysis/shapes/rules.h"

namespace gm {

/// The shape rules of OpenVINO's opsets, by the type as the runtime spells it.
const ShapeRules& layerShapeRules();

/// The element type of an output; DType::Unknown where only the file can tell.
DType layerOutputType(const Node& node, std::span<const TensorFacts* const> inputs, int output);
/// The inputs that must all have one element type.
std::vector<int> operandsOfOneType(const Node& node);
/// Broadcasts its inputs against each other.
bool isElementwiseLayer(std::string_view type);

// For the files of this folder.
void addLayerWindowRules(ShapeRules& rules);
void addLayerArrayRules(ShapeRules& rules);
std::int64_t integerOf(const ShapeContext& context, std::string_view name, std::int64_t fallback = 0);
Dims integersOf(const ShapeContext& context, std::string_view name);
bool flagOf(const ShapeContext& context, std::string_view name);
/// The number of the layer's opset.
int opsetOf(const Node& node);
/// Applies the rule of a TensorFlow op to some of the layer's inputs.
void applyAs(ShapeContext& context, const std::string& op, const std::vector<TensorFacts>& inputs,
             Attributes attrs = {});
TensorFacts factsOf(const Dims& values, bool isScalar = false);

} // namespace gm
