// Layers that take or put elements by lists of indices.

#include "ops/ir/layers.h"

#include "base/text.h"
#include "model/layer.h"
#include "targets/opsets.h"

namespace gm {
namespace {

void gather(OpContext& context)
{
    TensorFacts indices = context.input(1);
    const Dim size = context.shape(0).dim(context.integer(2).value_or(kHighestRank));
    if (Numbers picked = indices.values ? *indices.values : Numbers(); !picked.empty() && size > 0) {
        for (double& index : picked)
            index += index < 0 ? static_cast<double>(size) : 0;
        indices.values = std::make_shared<const Numbers>(std::move(picked));
    }
    const Dim batchRank = integerOf(context, "batch_dims");
    if (batchRank > 0)
        OpContext::same(context.shape(0).slice(0, batchRank), indices.shape.slice(0, batchRank));
    applyAs(context, "GatherV2", {context.input(0), indices, asScalar(context.input(2))},
            {{"batch_dims", Attr::ofInt(batchRank)}});
}

void gatherElements(OpContext& context)
{
    const int rank = context.shape(0).rank();
    context.setShape(0, rank < 0 ? context.shape(1) : context.withRank(1, rank));
}

/// Models replace single sizes of a shape this way.
void setScatteredValues(OpContext& context)
{
    const std::optional<Dims> indices = context.integers(1);
    const auto& updates = context.input(2).values;
    const bool overwrites = isOneOf(lowered(layer::textOf(context.attr("reduction"))), {"", "none"});
    if (!context.input(0).values || !indices || !updates || updates->size() != indices->size() || !overwrites)
        return;
    Numbers values = *context.input(0).values;
    for (std::size_t nth = 0; nth < indices->size(); ++nth) {
        const Dim index = (*indices)[nth] + ((*indices)[nth] < 0 ? std::ssize(values) : 0);
        if (index < 0 || index >= std::ssize(values))
            return;
        values[index] = (*updates)[nth];
    }
    context.setValues(0, values);
}

void scatter(OpContext& context)
{
    const Shape& data = context.shape(0);
    const Shape& indices = context.shape(1);
    const std::string_view type = canonicalLayerType(context.op());
    if (type == "ScatterElementsUpdate" && data.hasRank()) {
        context.withShape(2, context.withRank(1, data.rank()));
    } else if (type == "ScatterNDUpdate" && indices.dim(-1) >= 0 && context.shape(2).elementCount() != 1) {
        context.withShape(2, concatenate(indices.slice(0, -1), data.slice(indices.dim(-1))));
    } else if (const std::optional<Dim> given = context.integer(3);
               given && type == "ScatterUpdate" && data.hasRank()) {
        const int axis = OpContext::axisIn(*given, data.rank());
        context.withShape(2, spliced(data, axis, axis + 1, indices));
    }
    context.setShape(0, data);
    if (data.rank() == 1)
        setScatteredValues(context);
}

void gatherNd(OpContext& context)
{
    const Shape data = context.withRankAtLeast(0, 1);
    const Shape indices = context.withRankAtLeast(1, 1);
    const Dim batchRank = std::max<Dim>(entryOf(context, "batch_dims", 0, 0), 0);
    if (!data.hasRank() || indices.dim(-1) < 0)
        return;
    if (indices.dim(-1) > data.rank() - batchRank)
        conflictAt(1, "indexes {} axes of a tensor of rank {}", indices.dim(-1), data.rank());
    Shape batch = OpContext::same(data.slice(0, batchRank), indices.slice(0, batchRank));
    if (batchRank > 1 && layer::opsetOf(context.node()) < 8)
        batch = Shape::of({batch.elementCount()});
    context.setShape(
        0, concatenate(batch, concatenate(indices.slice(batchRank, -1), data.slice(batchRank + indices.dim(-1)))));
}

void unique(OpContext& context)
{
    const Shape& shape = context.shape(0);
    const Dim axis = context.integer(1).value_or(kHighestRank);
    const bool isFlat = context.inputCount() == 1;
    context.setAllShapes(Shape::ofRank(1));
    context.setShape(2, Shape::of({isFlat ? shape.elementCount() : shape.dim(axis)}));
    if (!isFlat)
        context.setShape(0, context.integer(1) ? shape.withDim(axis, kUnknownDim) : Shape());
}

} // namespace

void addLayerIndexingOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Gather", gather, Gather);
    ops.add("GatherND", gatherNd, GatherNd);
    ops.add("GatherElements", gatherElements);
    ops.add("ScatterElementsUpdate ScatterNDUpdate ScatterUpdate", scatter);
    ops.add("SearchSorted", "_ [S] -> [S]");
    ops.add("Unique", unique, ValueShaped);
}

} // namespace gm
