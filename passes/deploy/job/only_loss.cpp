#include "deploy/job/only_loss.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"

#include <algorithm>

namespace gm {

std::optional<Finding> findOnlyLoss(const Analysis& original, const Analysis& edited)
{
    const ModelInterface& interface = interfaceOf(edited);
    if (!interface.signatures.empty() || interface.outputs.empty())
        return std::nullopt;
    const GraphIndex& index = original.main().index;
    const std::vector<bool> followsLoss =
        downstreamOf(index, index.withOp({"SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"}));
    const auto isLoss = [&](Port output) {
        const NodeId id = index.find(edited.main().index[output.node].name);
        return id != kNoNode && followsLoss[id];
    };
    if (!std::ranges::all_of(interface.outputs, isLoss))
        return std::nullopt;
    const std::string text = "The converted file would give only the loss, and no prediction";
    return Finding{.check = std::string(kOnlyLoss), .message = text, .cause = text, .repairs = {"remove-loss"}};
}

} // namespace gm
