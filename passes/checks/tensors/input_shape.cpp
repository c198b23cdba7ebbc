#include "checks/check_context.h"

namespace gm {
namespace {

/// The declared shape, with its open sizes taken from the given one. Ends are aligned, since what people leave out
/// or add is the batch.
std::string proposal(const Shape& declared, const Shape& given)
{
    std::vector<std::string> sizes;
    for (int axis = -declared.rank(); axis < 0; ++axis) {
        const Dim size = declared.dim(axis) >= 0 ? declared.dim(axis) : given.dim(axis);
        sizes.push_back(std::to_string(size >= 0 ? size : 1));
    }
    return sizes.empty() ? "a scalar" : join(sizes, ",");
}

void reportUnknownInput(CheckContext& context, const std::string& name)
{
    const auto inputs =
        mapped(context.index.withKind(OpKind::Placeholder), [&](NodeId id) { return context.nameOf(id); });
    context.error(context.index.findTensor(name).node, "A shape is given for {}, which is no input. {}", name,
                  inputs.empty() ? "The model has none" : "The inputs are " + joinFirst(inputs, 5));
}

void checkGivenShape(CheckContext& context, NodeId id, const Shape& given)
{
    const Shape declared = declaredInputShape(context.index[id], context.snapshot().versions);
    if (unify(declared, given) == given)
        return;
    const bool hasWrongRank = declared.rank() != given.rank();
    Finding& finding =
        hasWrongRank
            ? context.error(id, "{} has rank {}, and {} is {}: did you mean {}?", toString(given), given.rank(),
                            context.nameOf(id), toString(declared), proposal(declared, given))
            : context.warning(id, "{} is declared as {}, and takes {} only once that shape is stored in the file",
                              context.nameOf(id), toString(declared), toString(given));
    finding.runtimeMessage = "Cannot feed value of shape";
}

} // namespace

void checkInputShape(CheckContext& context)
{
    for (const auto& [name, given] : context.analysis.options().inputShapes) {
        const NodeId id = context.index.findTensor(name).node;
        if (!context.index.is(id, OpKind::Placeholder))
            reportUnknownInput(context, name);
        else
            checkGivenShape(context, id, given);
    }
}

void checkOpenSizes(CheckContext& context)
{
    for (const NodeId id : context.index.withKind(OpKind::Placeholder)) {
        const Shape& shape = context.graph.outputShape(id);
        if (shape.isFullyKnown() || context.index.uses(id).empty())
            continue;
        Finding& finding = context.error(
            id, "{0} is {1}, and the target needs a fully defined shape. Give them, batch included: {0}={2}",
            context.nameOf(id), shape.hasRank() ? toString(shape) : "of unknown rank",
            shape.hasRank() ? proposal(shape, shape) : "SIZES");
        finding.runtimeMessage = "is not fully defined";
        finding.kinds = {"open-sizes"};
    }
}

} // namespace gm
