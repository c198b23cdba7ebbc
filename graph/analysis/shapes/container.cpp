// TensorArrays, TensorLists and stacks.
//
// What was written to an array travels along its flow, and what was written to a list along the list itself, so that
// a loop's fixed point covers it.

#include "analysis/shapes/rules.h"
#include "analysis/shapes/values.h"

namespace gm {
namespace {

/// A container of unknown history may hold anything.
Contents contentsOf(const ShapeContext& context, int slot)
{
    const auto& contents = context.input(slot).contents;
    return contents ? *contents : Contents{.written = Shape()};
}

Contents afterWriting(const ShapeContext& context, Contents contents, const Shape& element)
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

void newArray(ShapeContext& context)
{
    context.withRank(0, 0);
    const Dim length = context.boolAttr("dynamic_size") ? kUnknownDim : context.integer(0).value_or(kUnknownDim);
    const Contents contents{.shape = context.shapeAttr("element_shape"), .length = std::max(length, kUnknownDim)};
    context.setShape(0, Shape::of({2}));
    context.setShape(1, Shape::scalar());
    context.setContents(0, contents);
    context.setContents(1, contents);
}

/// Checks the handle and the flow, which every op on an array takes first and last.
Contents arrayOf(const ShapeContext& context)
{
    context.withShape(0, Shape::of({2}));
    context.withRank(context.inputCount() - 1, 0);
    Contents array = contentsOf(context, 0);
    array.written = contentsOf(context, context.inputCount() - 1).written;
    return array;
}

void writeArray(ShapeContext& context, const Shape& element)
{
    context.setShape(0, Shape::scalar());
    context.setContents(0, afterWriting(context, arrayOf(context), element));
}

void scatterIntoArray(ShapeContext& context)
{
    const Shape value = context.withRankAtLeast(2, 1);
    ShapeContext::same(context.withRank(1, 1).dim(0), value.dim(0));
    writeArray(context, value.slice(1));
}

void readArray(ShapeContext& context)
{
    context.withRank(1, 0);
    context.setShape(0, arrayOf(context).elementShape());
}

void gatherArray(ShapeContext& context)
{
    const Shape element = refined(context.shapeAttr("element_shape"), arrayOf(context).elementShape());
    context.setShape(0, stacked(context.withRank(1, 1).dim(0), element));
}

void setLength(ShapeContext& context, Dim length)
{
    context.setShape(0, Shape::scalar());
    if (context.settings().isDeep)
        context.setValues(0, sizesAsValues({length}));
}

void arrayGradient(ShapeContext& context)
{
    context.setShape(0, Shape::of({2}));
    context.setShape(1, Shape::scalar());
    if (context.op() == "TensorArrayGradV3")
        context.setContents(0, contentsOf(context, 0));
}

void setList(ShapeContext& context, Contents contents)
{
    context.setShape(0, Shape::scalar());
    context.setContents(0, std::move(contents));
}

Shape givenElementShape(const ShapeContext& context)
{
    return context.valuesAsShape(
        context.slotOf("element_shape") < context.inputCount() ? context.slotOf("element_shape") : -1);
}

Shape listElement(const ShapeContext& context)
{
    const Contents list = contentsOf(context, 0);
    return refined(ShapeContext::same(list.shape, givenElementShape(context)), list.elementShape());
}

void newList(ShapeContext& context)
{
    const Dim length = context.op() == "EmptyTensorList" ? 0 : context.integer(1).value_or(kUnknownDim);
    setList(context, {.shape = givenElementShape(context),
                      .length = context.settings().isDeep ? std::max(length, kUnknownDim) : kUnknownDim});
}

void listFromTensor(ShapeContext& context)
{
    const Shape tensor = context.withRankAtLeast(0, 1);
    const bool isInOrder = context.op() == "TensorListFromTensor";
    setList(context, afterWriting(context,
                                  {.shape = ShapeContext::same(givenElementShape(context), tensor.slice(1)),
                                   .length = isInOrder ? tensor.dim(0) : kUnknownDim},
                                  tensor.slice(1)));
}

void setListItem(ShapeContext& context)
{
    Contents list = afterWriting(context, contentsOf(context, 0), context.shape(2));
    if (context.boolAttr("resize_if_index_out_of_bounds"))
        list.length = kUnknownDim;
    setList(context, std::move(list));
}

void setListOfOpenLength(ShapeContext& context, Contents list)
{
    list.length = kUnknownDim;
    setList(context, std::move(list));
}

void stackList(ShapeContext& context)
{
    const Dim declared = context.intAttr("num_elements", kUnknownDim);
    context.setShape(0, stacked(declared >= 0 ? declared : contentsOf(context, 0).length, listElement(context)));
}

void addListRules(ShapeRules& rules)
{
    rules.add("EmptyTensorList TensorListReserve", newList);
    rules.add("TensorListFromTensor TensorListScatter TensorListScatterV2", listFromTensor);
    rules.add("TensorListSetItem", setListItem);
    rules.add("TensorListPushBack", [](ShapeContext& context) {
        setListOfOpenLength(context, afterWriting(context, contentsOf(context, 0), context.shape(1)));
    });
    rules.add("TensorListScatterIntoExistingList", [](ShapeContext& context) {
        setListOfOpenLength(context, afterWriting(context, contentsOf(context, 0), context.shape(1).slice(1)));
    });
    rules.add("TensorListResize", [](ShapeContext& context) { setListOfOpenLength(context, contentsOf(context, 0)); });
    rules.add("TensorListPopBack", [](ShapeContext& context) {
        setListOfOpenLength(context, contentsOf(context, 0));
        context.setShape(1, listElement(context));
    });
    rules.add("TensorListGetItem", [](ShapeContext& context) { context.setShape(0, listElement(context)); });
    rules.add("TensorListGather", [](ShapeContext& context) {
        context.setShape(0, stacked(context.shape(1).dim(0), listElement(context)));
    });
    rules.add("TensorListStack", stackList);
    rules.add("TensorListConcat TensorListConcatV2", [](ShapeContext& context) {
        context.setShape(0, contentsOf(context, 0).elementShape().withDim(0, kUnknownDim));
        context.setShape(1, Shape::ofRank(1));
    });
    rules.add("TensorListLength", [](ShapeContext& context) { setLength(context, contentsOf(context, 0).length); });
    rules.add("TensorListSplit OptionalFromValue OptionalNone OptionalHasValue", "-> []");
}

} // namespace

void addContainerRules(ShapeRules& rules)
{
    addListRules(rules);
    rules.add("StackV2", "-> [2]");
    rules.add("StackPush StackPushV2", "_ [S] -> [S]");
    rules.add("EmptyTensorMap TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize", "-> []");
    rules.add("TensorArrayV3 TensorArrayV2", newArray);
    rules.add("TensorArrayGradV3 TensorArrayGradV2 TensorArrayGradWithShape", arrayGradient);
    rules.add("TensorArrayWriteV3 TensorArrayWriteV2", [](ShapeContext& context) {
        context.withRank(1, 0);
        writeArray(context, context.shape(2));
    });
    rules.add("TensorArrayScatterV3 TensorArrayScatterV2", scatterIntoArray);
    rules.add("TensorArraySplitV3 TensorArraySplitV2",
              [](ShapeContext& context) { writeArray(context, context.shape(1).withDim(0, kUnknownDim)); });
    rules.add("TensorArrayReadV3 TensorArrayReadV2", readArray);
    rules.add("TensorArrayGatherV3 TensorArrayGatherV2", gatherArray);
    rules.add("TensorArrayConcatV3 TensorArrayConcatV2", [](ShapeContext& context) {
        context.setShape(0, arrayOf(context).elementShape().withDim(0, kUnknownDim));
        context.setShape(1, Shape::ofRank(1));
    });
    rules.add("TensorArraySizeV3 TensorArraySizeV2",
              [](ShapeContext& context) { setLength(context, arrayOf(context).length); });
    rules.add("TensorArrayCloseV3 TensorArrayCloseV2", "[2] ->");
}

} // namespace gm
