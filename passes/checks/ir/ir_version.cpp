#include "checks/check_context.h"

#include "model/layer.h"
#include "targets/opsets.h"

#include <array>

namespace gm {
namespace {

bool isOfTokenizers(std::string_view type)
{
    return std::ranges::any_of(std::array{"StringTensor", "Tokenizer", "Detokenizer", "Regex", "Ragged", "Vocab",
                                          "Sentencepiece", "CombineSegments", "SpecialTokensSplit", "CaseFold",
                                          "NormalizeUnicode"},
                               [&](const char* word) { return contains(type, word); });
}

} // namespace

void checkIrVersion(CheckContext& context)
{
    const Target& target = context.target;
    const int version = context.snapshot().versions.producer;
    const ReadVersions& read = context.versions();
    const bool hasLegacyReader = target.irReader.isLegacy;
    if (context.graph.id == kMainGraph && (version < read.oldest || version > read.newest)) {
        context
            .error(kNoNode, "The file is IR v{}, and {} reads v{} to v{}", version, target.title, read.oldest,
                   read.newest)
            .runtimeMessage = hasLegacyReader ? "cannot parse future versions" : "Unable to read the model";
    }
    if (version < kFirstIrWithOpsets)
        return;
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        const std::string opset = layer::textOf(node.attrs[layer::kVersion]);
        const int number = layer::opsetOf(node);
        const bool hasOpset = number >= 1 && number <= read.newestOpset;
        const bool isOutsideOpsets = isOneOf(opset, {"experimental", "extension"});
        if (hasLegacyReader
                ? isOutsideOpsets || (hasOpset && (target.lists(node.op) || target.lists(node.op, "unsupported")))
                : hasOpset && isInOpset(node.op, number))
            continue;
        const bool mayBeFound = isOutsideOpsets && isFoundOutsideOpsets(node.op);
        Finding& finding =
            context.report(errorIf(context.isNeeded(id) && !mayBeFound), id, "{} is a {} of {}, which {} does not have",
                           node.name, node.op, opset.empty() ? "no opset" : opset, target.title);
        finding.cause = hasOpset ? fmt::format("{} has no layer {}", opset, node.op)
                                 : fmt::format("{} does not know the opset \"{}\"", target.title, opset);
        finding.runtimeMessage = hasOpset ? "doesn't contain the operation with type" : "from unsupported opset";
        if (opset == "extension" && !mayBeFound) {
            finding.cause =
                fmt::format("{} refuses the model until the host adds the extension that has {}", target.title,
                            isOfTokenizers(node.op) ? "its tokenizer layers: import openvino_tokenizers" : node.op);
        }
        if (hasLegacyReader)
            finding.runtimeMessage = fmt::format("Cannot create {} layer", node.op);
        finding.isUnsupportedOp = context.isNeeded(id) && !isOutsideOpsets && !target.takes(Dialect::OpenVino, node.op);
        if (!context.isNeeded(id))
            finding.kinds = {"unneeded"};
    }
}

} // namespace gm
