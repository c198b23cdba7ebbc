#pragma once

// Which nodes of a frozen graph run in the target, and which before, between and behind its parts.

#include "analysis/analysis.h"
#include "analysis/effects.h"

#include <set>

namespace gm {

/// Stages run in the order of their numbers: the even ones on the host, and the odd ones in the target.
using Stage = int;
/// Inputs, constants and what is made of constants alone are copied into each part that takes them.
constexpr Stage kAnyStage = -1;
constexpr Stage kNotNeeded = -2;

inline bool isInTarget(Stage stage)
{
    return stage > 0 && stage % 2 == 1;
}

struct SideChoices {
    std::set<NodeId> onHost;
    /// They are worth as much as a convolution.
    std::set<NodeId> wantedInTarget;
};

class Partitioner {
public:
    /// The analysis must outlive it.
    Partitioner(const Analysis& model, const std::vector<Port>& outputs);

    /// By node. It leaves the most work in the target, and then the fewest tensors crossing.
    std::vector<Stage> stagesFor(const SideChoices& placement) const;
    /// The same with 0 for every node that has one place.
    std::vector<Stage> copiedNodes(const SideChoices& placement) const;

    /// Other control edges order nothing that a run could see, and no part has them.
    bool isBinding(NodeId source, NodeId waiting) const;
    /// A convolution, a matrix product or an embedding, or a call, loop or branch with one.
    bool isLayer(NodeId id) const { return m_worth[id] > kWorthOfOp; }
    std::int64_t worthOf(NodeId id) const { return m_worth[id]; }

private:
    static constexpr std::int64_t kWorthOfOp = 1;

    /// Its outputs lie in a loop or a branch.
    bool isGuarded(NodeId id) const;
    void weigh();
    std::int64_t costOfCrossing(Port tensor) const;
    /// Fills in the stages that are 0, and returns the cost.
    std::int64_t solve(const SideChoices& placement, int partsInTarget, std::vector<Stage>& stages) const;
    /// Light ops that no layer of their part is joined to would only add to its inputs and outputs, so the host gets
    /// them.
    void returnSideLines(const SideChoices& placement, std::vector<Stage>& stages) const;

    const Analysis& m_model;
    const GraphIndex& m_index;
    std::set<NodeId> m_outputs;
    EffectAccount m_effects;
    EffectOrder m_order;
    std::vector<int> m_depths;
    std::vector<bool> m_isNeeded;
    std::vector<std::int64_t> m_worth;
};

} // namespace gm
