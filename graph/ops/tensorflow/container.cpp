// TensorArrays, TensorLists and stacks.
//
// What was written to an array travels along its flow, and what was written to a list along the list itself, so that
// a loop's fixed point covers it.

#include "ops/tensorflow/ops.h"
#include "ops/values.h"

namespace gm {
namespace {

/// A container of unknown history may hold anything.
Contents contentsOf(const OpContext& context, int slot)
{
    const auto& contents = context.input(slot).contents;
    return contents ? *contents : Contents{.written = Shape()};
}

Contents afterWriting(const OpContext& context, Contents contents, const Shape& element)
{
    if (!context.settings().isDeep)
        contents.written = Shape();
    else
        contents.written = contents.written ? generalize(*contents.written, element) : element;
    return contents;
}

Shape stacked(Dim count, const Shape& element)
{
    return concatenate(Shape::of({count}), element);
}

Shape refined(const Shape& known, const Shape& more)
{
    return unify(known, more).value_or(known);
}

void newArray(OpContext& context)
{
    context.withRank(0, 0);
    const Dim length = context.boolAttr("dynamic_size") ? kUnknownDim : context.size(0);
    const Contents contents{.shape = context.shapeAttr("element_shape"), .length = std::max(length, kUnknownDim)};
    context.setShape(0, Shape::of({2}));
    context.setShape(1, Shape::scalar());
    context.setContents(0, contents);
    context.setContents(1, contents);
}

/// Checks the handle and the flow, which every op on an array takes first and last.
Contents arrayOf(const OpContext& context)
{
    context.withShape(0, Shape::of({2}));
    context.withRank(context.inputCount() - 1, 0);
    Contents array = contentsOf(context, 0);
    array.written = contentsOf(context, context.inputCount() - 1).written;
    return array;
}

void writeArray(OpContext& context, const Shape& element)
{
    context.setShape(0, Shape::scalar());
    context.setContents(0, afterWriting(context, arrayOf(context), element));
}

void scatterIntoArray(OpContext& context)
{
    const Shape value = context.withRankAtLeast(2, 1);
    OpContext::same(context.withRank(1, 1).dim(0), value.dim(0));
    writeArray(context, value.slice(1));
}

void readArray(OpContext& context)
{
    context.withRank(1, 0);
    context.setShape(0, arrayOf(context).elementShape());
}

void gatherArray(OpContext& context)
{
    const Shape element = refined(context.shapeAttr("element_shape"), arrayOf(context).elementShape());
    context.setShape(0, stacked(context.withRank(1, 1).dim(0), element));
}

void setConcatenated(OpContext& context, const Contents& container)
{
    context.setShape(0, container.elementShape().withDim(0, kUnknownDim));
    context.setShape(1, Shape::ofRank(1));
}

void setLength(OpContext& context, Dim length)
{
    context.setShape(0, Shape::scalar());
    if (context.settings().isDeep)
        context.setValues(0, sizesAsValues({length}));
}

void arrayGradient(OpContext& context)
{
    context.setShape(0, Shape::of({2}));
    context.setShape(1, Shape::scalar());
    if (context.op() == "TensorArrayGradV3")
        context.setContents(0, contentsOf(context, 0));
}

void setList(OpContext& context, Contents contents)
{
    context.setShape(0, Shape::scalar());
    context.setContents(0, std::move(contents));
}

Shape givenElementShape(const OpContext& context)
{
    return context.valuesAsShape(context.slotOf("element_shape"));
}

Shape listElement(const OpContext& context)
{
    const Contents list = contentsOf(context, 0);
    return refined(OpContext::same(list.shape, givenElementShape(context)), list.elementShape());
}

void newList(OpContext& context)
{
    const Dim length = context.op() == "EmptyTensorList" ? 0 : context.size(1);
    setList(context, {.shape = givenElementShape(context),
                      .length = context.settings().isDeep ? std::max(length, kUnknownDim) : kUnknownDim});
}

void listFromTensor(OpContext& context)
{
    const Shape tensor = context.withRankAtLeast(0, 1);
    const bool isInOrder = context.op() == "TensorListFromTensor";
    setList(context, afterWriting(context,
                                  {.shape = OpContext::same(givenElementShape(context), tensor.slice(1)),
                                   .length = isInOrder ? tensor.dim(0) : kUnknownDim},
                                  tensor.slice(1)));
}

void setListItem(OpContext& context)
{
    Contents list = afterWriting(context, contentsOf(context, 0), context.shape(2));
    if (context.boolAttr("resize_if_index_out_of_bounds"))
        list.length = kUnknownDim;
    setList(context, std::move(list));
}

void setListOfOpenLength(OpContext& context, Contents list)
{
    list.length = kUnknownDim;
    setList(context, std::move(list));
}

void stackList(OpContext& context)
{
    const Dim declared = context.intAttr("num_elements", kUnknownDim);
    context.setShape(0, stacked(declared >= 0 ? declared : contentsOf(context, 0).length, listElement(context)));
}

void addListOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("EmptyTensorList TensorListReserve", newList, TensorList);
    ops.add("TensorListFromTensor TensorListScatter TensorListScatterV2", listFromTensor, TensorList);
    ops.add("TensorListSetItem", setListItem, TensorList);
    ops.add("TensorListPushBack", TensorList, [](OpContext& context) {
        setListOfOpenLength(context, afterWriting(context, contentsOf(context, 0), context.shape(1)));
    });
    ops.add("TensorListScatterIntoExistingList", TensorList, [](OpContext& context) {
        setListOfOpenLength(context, afterWriting(context, contentsOf(context, 0), context.shape(1).slice(1)));
    });
    ops.add("TensorListResize", TensorList,
            [](OpContext& context) { setListOfOpenLength(context, contentsOf(context, 0)); });
    ops.add("TensorListPopBack", TensorList, [](OpContext& context) {
        setListOfOpenLength(context, contentsOf(context, 0));
        context.setShape(1, listElement(context));
    });
    ops.add("TensorListGetItem", TensorList, [](OpContext& context) { context.setShape(0, listElement(context)); });
    ops.add("TensorListGather", TensorList,
            [](OpContext& context) { context.setShape(0, stacked(context.shape(1).dim(0), listElement(context))); });
    ops.add("TensorListStack", stackList, TensorList);
    ops.add("TensorListConcat TensorListConcatV2", TensorList,
            [](OpContext& context) { setConcatenated(context, contentsOf(context, 0)); });
    ops.add("TensorListLength", TensorList | FromShape,
            [](OpContext& context) { setLength(context, contentsOf(context, 0).length); });
    ops.add("TensorListSplit", "-> []", TensorList);
    ops.add("OptionalFromValue OptionalNone OptionalHasValue", "-> []");
}

} // namespace

void addContainerOps(OpTable& ops)
{
    using enum OpKind;
    addListOps(ops);
    ops.add("StackV2", "-> [2]");
    ops.add("StackPush StackPushV2", "_ [S] -> [S]");
    ops.add("EmptyTensorMap TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize", "-> []");
    ops.add("TensorArrayV3 TensorArrayV2", newArray, TensorArray);
    ops.add("TensorArrayGradV3 TensorArrayGradV2 TensorArrayGradWithShape", arrayGradient, TensorArray);
    ops.add("TensorArrayWriteV3 TensorArrayWriteV2", TensorArray, [](OpContext& context) {
        context.withRank(1, 0);
        writeArray(context, context.shape(2));
    });
    ops.add("TensorArrayScatterV3 TensorArrayScatterV2", scatterIntoArray, TensorArray);
    ops.add("TensorArraySplitV3 TensorArraySplitV2", TensorArray,
            [](OpContext& context) { writeArray(context, context.shape(1).withDim(0, kUnknownDim)); });
    ops.add("TensorArrayReadV3 TensorArrayReadV2", readArray, TensorArray);
    ops.add("TensorArrayGatherV3 TensorArrayGatherV2", gatherArray, TensorArray);
    ops.add("TensorArrayConcatV3 TensorArrayConcatV2", TensorArray,
            [](OpContext& context) { setConcatenated(context, arrayOf(context)); });
    ops.add("TensorArraySizeV3 TensorArraySizeV2", TensorArray | FromShape,
            [](OpContext& context) { setLength(context, arrayOf(context).length); });
    ops.add("TensorArrayCloseV3 TensorArrayCloseV2", "[2] ->", TensorArray);
    ops.add("*TensorList*", TensorList);
    ops.add("TensorArraySize", TensorArray | FromShape);
    ops.add("TensorArray*", TensorArray);
}

} // namespace gm
