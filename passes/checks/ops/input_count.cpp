#include "checks/check_context.h"

namespace gm {
namespace {

/// Clean-up scripts splice out an Identity, and leave what hung on it with the Identity's input as a data input.
bool looksLikeLostControlEdge(const CheckContext& context, NodeId id, std::size_t expectedCount)
{
    return std::ranges::all_of(context.index.inputs(id).subspan(expectedCount), [&](Port extra) {
        return extra.exists() && (expectedCount == 0 || context.index.is(extra.node, OpKind::Switch));
    });
}

} // namespace

void checkInputCount(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        // The index has the types only where their number is right.
        const bool isInDoubt = context.targetSignature(id) != nullptr && context.index.expectedTypes(id).empty();
        const auto expected = isInDoubt ? context.graph.expectedTypes(id) : std::nullopt;
        const std::size_t actual = context.index.inputs(id).size();
        if (!expected || expected->size() == actual)
            continue;
        const Node& node = context.index[id];
        const auto types = mapped(*expected, [](DType type) { return runtimeName(type); });
        Finding& finding = context.error(id, "{} has {}, and a {} takes {}", node.name, counted(actual, "data input"),
                                         node.op, expected->size());
        finding.runtimeMessage =
            fmt::format("NodeDef expected inputs '{}' do not match {} inputs specified", join(types), actual);

        std::vector<DType> newest;
        const OpSignature* newestOp = findNewestSignature(node.op);
        if (newestOp != nullptr && newestOp->appendTypes(newestOp->inputs, node, newest) && newest.size() == actual) {
            finding.cause = fmt::format("{} has an older {}, with other inputs", context.target.title, node.op);
            if (isTensorListOp(node.op))
                finding.kinds = {"tensor-list"};
        } else if (actual > expected->size() && looksLikeLostControlEdge(context, id, expected->size())) {
            finding.input = static_cast<int>(expected->size());
            finding.cause = "A clean-up script turned control edges into data edges";
            finding.kinds = {"lost-control-edge"};
        }
    }
}

} // namespace gm
