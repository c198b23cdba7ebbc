#include "checks/check_context.h"

#include "analysis/layers/layer_types.h"

namespace gm {
namespace {

bool checkCount(CheckContext& context, NodeId id, const LayerSignature& signature)
{
    const Node& node = context.index[id];
    const std::size_t count = node.inputs.size();
    if (count >= signature.fewestOperands && (count == 0 || signature.operand(count - 1) != nullptr))
        return true;
    std::string wanted = std::to_string(signature.fewestOperands);
    if (signature.repeatsLast)
        wanted += " or more";
    else if (signature.operands.size() > signature.fewestOperands)
        wanted += fmt::format(" to {}", signature.operands.size());
    context.errorIfNeeded(id, "{} has {}, and a {} takes {}", node.name, counted(count, "operand"), node.op, wanted);
    return false;
}

void checkType(CheckContext& context, NodeId id, int slot)
{
    const DType actual = context.graph.inputFacts(id, slot).dtype;
    const DType wanted = expectedOperandType(context.graph, id, slot);
    if (wanted == DType::Unknown || wanted == actual)
        return;
    const NodeId source = context.index.producer(id, slot);
    Finding& finding =
        context.errorIfNeeded(id, "{} ({}) needs {} at input {}, but {} supplies {}", context.nameOf(id),
                              context.index.op(id), toString(wanted), slot, context.nameOf(source), toString(actual));
    finding.input = slot;
    finding.chain = {source, id};
    finding.runtimeMessage = "Arguments do not have the same element type";
    finding.kinds = {"element-type"};
}

void checkRank(CheckContext& context, NodeId id, int slot, const std::vector<int>& ranks)
{
    const Port source = context.index.input(id, slot);
    const Shape& shape = context.graph.facts(source).shape;
    // A port that is only declared may be a scalar that was widened for MYRIAD.
    if (ranks.empty() || !shape.hasRank() || contains(ranks, shape.rank()) ||
        !context.graph.imported.isDerived[context.index.tensorNumber(source)])
        return;
    const std::string choices = join(mapped(ranks, [](int rank) { return std::to_string(rank); }), " or ");
    Finding& finding =
        context.errorIfNeeded(id, "{} ({}) needs rank {} at input {}, but {} supplies {}", context.nameOf(id),
                              context.index.op(id), choices, slot, context.nameOf(source.node), toString(shape));
    finding.input = slot;
    finding.chain = {source.node, id};
}

} // namespace

void checkIrOperands(CheckContext& context)
{
    for (const NodeId id : context.index.ids()) {
        const LayerSignature* signature = signatureOfLayer(context.index[id]);
        if (signature == nullptr || !checkCount(context, id, *signature))
            continue;
        for (int slot = 0; slot < std::ssize(context.index.inputs(id)); ++slot) {
            checkType(context, id, slot);
            // The shape conflict tells more.
            if (!contains(context.graph.imported.problems, id, &ShapeProblem::node))
                checkRank(context, id, slot, signature->operand(slot)->ranks);
        }
    }
}

} // namespace gm
