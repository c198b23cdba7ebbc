#include "analysis/shapes/rules.h"

namespace gm {

void ShapeRules::add(std::string_view ops, const ShapeRule& rule)
{
    while (!ops.empty()) {
        const std::string_view op = ops.substr(0, ops.find(' '));
        m_ruleOfOp[op] = m_rules.size();
        ops.remove_prefix(std::min(op.size() + 1, ops.size()));
    }
    m_rules.push_back(rule);
}

const ShapeRule* ShapeRules::find(std::string_view op) const
{
    const auto found = m_ruleOfOp.find(op);
    return found == m_ruleOfOp.end() ? nullptr : &m_rules[found->second];
}

const ShapeRules& tensorFlowShapeRules()
{
    static const ShapeRules all = [] {
        ShapeRules rules;
        for (const auto addFamily :
             {addSourceRules, addElementwiseRules, addReshapingRules, addSlicingRules, addJoiningRules,
              addReductionRules, addMatrixRules, addConvolutionRules, addNetworkRules, addMediaRules, addVariableRules,
              addContainerRules, addInputOutputRules, addSparseRules, addControlFlowRules})
            addFamily(rules);
        return rules;
    }();
    return all;
}

} // namespace gm
