#pragma once

#include "analysis/shapes/context.h"

#include <functional>
#include <unordered_map>

namespace gm {

/// Sets what it can tell of a node's outputs, and throws ShapeConflict where the runtime would refuse its inputs.
using ShapeRule = std::function<void(ShapeContext&)>;

/// A rule from a line such as "[n,k] [k,m] -> [n,m]", which gives the shapes of the inputs and of the outputs.
///
/// A small letter is a size, and a capital a run of sizes; each stands for the same thing wherever it appears.
/// `?` is any size and `_` any shape. A closing `*` repeats the shape before it.
ShapeRule pattern(std::string_view text);

class ShapeRules {
public:
    /// `ops` is a list with spaces between the names, and must be a literal.
    void add(std::string_view ops, const ShapeRule& rule);
    void add(std::string_view ops, std::string_view patternText) { add(ops, pattern(patternText)); }
    const ShapeRule* find(std::string_view op) const;

private:
    std::vector<ShapeRule> m_rules;
    std::unordered_map<std::string_view, std::size_t> m_ruleOfOp;
};

const ShapeRules& tensorFlowShapeRules();

// One function per family, each in the file of its name.
void addSourceRules(ShapeRules& rules);
void addElementwiseRules(ShapeRules& rules);
void addReshapingRules(ShapeRules& rules);
void addSlicingRules(ShapeRules& rules);
void addJoiningRules(ShapeRules& rules);
void addReductionRules(ShapeRules& rules);
void addMatrixRules(ShapeRules& rules);
void addConvolutionRules(ShapeRules& rules);
void addNetworkRules(ShapeRules& rules);
void addMediaRules(ShapeRules& rules);
void addVariableRules(ShapeRules& rules);
void addContainerRules(ShapeRules& rules);
void addInputOutputRules(ShapeRules& rules);
void addSparseRules(ShapeRules& rules);
void addControlFlowRules(ShapeRules& rules);

} // namespace gm
