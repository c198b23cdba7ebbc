#include "checks/check_context.h"

#include "formats/origin.h"

namespace gm {
namespace {

/// OpenCV's scripts strip the weights and every dtype, which it takes from the .pb.
bool isCompanionOfOpenCv(const CheckContext& context)
{
    const GraphIndex& index = context.index;
    const std::vector<NodeId> layers = index.withKind(OpKind::Convolution | OpKind::MatrixProduct);
    return context.snapshot().origin->format.isText && !layers.empty() && std::ranges::all_of(layers, [&](NodeId id) {
               return index.inputs(id).size() == 2 && !index.input(id, 1).exists() &&
                      index[id].attrs.find("T") == nullptr;
           });
}

bool holdsOnlySaver(const CheckContext& context)
{
    const GraphIndex& index = context.index;
    using enum OpKind;
    const auto servesSaving = [&](NodeId id) {
        const bool isText = context.graph.facts({id, 0}).dtype == DType::String;
        return isText || index.is(id, Restore | Save | SaverPart | Constant | Identity | Overwrite) ||
               index.op(id) == "NoOp";
    };
    return !context.snapshot().metadata && !index.withKind(Restore | Save).empty() &&
           !index.withKind(OpKind::VariableWrite).empty() && std::ranges::all_of(index.ids(), servesSaving);
}

} // namespace

void checkWrongFile(CheckContext& context)
{
    if (isCompanionOfOpenCv(context))
        context.error(kNoNode, "This is the text graph that OpenCV reads beside a frozen .pb, and it has no weights. "
                               "Open that .pb");
    else if (holdsOnlySaver(context))
        context.error(kNoNode, "The file holds a saver and no network: a node of the saver was frozen as the output. "
                               "Freeze the checkpoint again, with the model's own output");
}

} // namespace gm
