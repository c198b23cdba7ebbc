#include "checks/check_context.h"

#include "formats/origin.h"
#include "model/layer.h"

namespace gm {
namespace {

struct Range {
    Dim offset = kUnknownDim;
    Dim size = kUnknownDim;
};

std::vector<Range> rangesOf(const Node& node)
{
    std::vector<Range> ranges;
    for (const layer::Record& blob : layer::recordsOf(node, layer::kBlobs))
        ranges.push_back({blob.integer("offset").value_or(-1), blob.integer("size").value_or(-1)});
    const auto number = [&](std::string_view name) {
        return parseInteger(trimmed(layer::textOf(node.attrs[name]))).value_or(-1);
    };
    // A constant that an edit has made gets its range when it is saved.
    if (node.op == "Const" && node.attrs.find("size") != nullptr)
        ranges.push_back({number("offset"), number("size")});
    return ranges;
}

void checkRange(CheckContext& context, NodeId id, Range range, Dim fileSize)
{
    const Node& node = context.index[id];
    const Dim count = layer::parseShapeText(layer::textOf(node.attrs["shape"])).value_or(Shape()).elementCount();
    const Dim bits =
        multiplyDims(count, layer::bitsPerElement(layer::parseElementType(layer::textOf(node.attrs["element_type"]))));
    if (const Dim end = addDims(range.offset, range.size); end < 0 || end > fileSize) {
        Finding& finding = context.errorIfNeeded(id, "{} takes {} bytes from offset {}, and the .bin has {}", node.name,
                                                 range.size, range.offset, fileSize);
        finding.cause = "The .bin is cut off, or belongs to another model or precision";
        finding.runtimeMessage = "Incorrect weights in bin file!";
    } else if (node.op == "Const" && bits > multiplyDims(range.size, 8)) {
        context.errorIfNeeded(id, "{} has {} bytes, too few for its {} elements", node.name, range.size, count)
            .runtimeMessage = "Attribute and shape size are inconsistent";
    }
}

} // namespace

void checkIrWeights(CheckContext& context)
{
    const IrFile& file = context.snapshot().origin->ir;
    for (const NodeId id : context.index.ids()) {
        for (const Range& range : rangesOf(context.index[id])) {
            if (file.weights) {
                checkRange(context, id, range, std::ssize(file.weights->bytes.view()));
                continue;
            }
            Finding& finding = context.error(id, "{} and any other constants have no values", context.nameOf(id));
            finding.cause = fmt::format("The weights are missing: there is no {} beside the .xml",
                                        file.weightsPath.filename().string());
            finding.runtimeMessage = "Empty weights data in bin file";
            return;
        }
    }
}

} // namespace gm
