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
                               [&](const char* word) { return type.find(word) != std::string_view::npos; });
}

} // namespace

void checkIrVersion(CheckContext& context)
{
    const Target& target = context.target;
    const int version = context.analysis.snapshot().versions.producer;
    if (context.graph.id == kMainGraph && (version < target.oldestIr || version > target.graphVersion)) {
        context
            .error(kNoNode, "The file is IR v{}, and {} reads v{} to v{}", version, target.title, target.oldestIr,
                   target.graphVersion)
            .runtimeMessage =
            target.myriad == MyriadRelease::Of2020 ? "cannot parse future versions" : "Unable to read the model";
    }
    for (const NodeId id : version >= kFirstIrWithOpsets ? context.index.ids() : std::vector<NodeId>()) {
        const Node& node = context.index[id];
        const std::string opset = layer::textOf(node.attrs[layer::kVersion]);
        const int number = layer::opsetOf(node);
        const bool hasOpset = number >= 1 && number <= target.newestOpset;
        const bool isOld = target.myriad == MyriadRelease::Of2020;
        const bool isOutsideOpsets = isOneOf(opset, {"experimental", "extension"});
        if (isOld ? isOutsideOpsets || (hasOpset && isListed(MyriadList::Read, node.op))
                  : hasOpset && isInOpset(node.op, number))
            continue;
        const bool mayBeFound = isOutsideOpsets && isFoundOutsideOpsets(node.op);
        Finding& finding = context.report(context.isNeeded(id) && !mayBeFound ? Severity::Error : Severity::Warning, id,
                                          fmt::format("{} is a {} of {}, which {} does not have", node.name, node.op,
                                                      opset.empty() ? "no opset" : opset, target.title));
        finding.cause = hasOpset ? fmt::format("{} has no layer {}", opset, node.op)
                                 : fmt::format("{} does not know the opset \"{}\"", target.title, opset);
        finding.runtimeMessage = hasOpset ? "doesn't contain the operation with type" : "from unsupported opset";
        if (opset == "extension" && !mayBeFound) {
            finding.cause =
                fmt::format("{} refuses the model until the host adds the extension that has {}", target.title,
                            isOfTokenizers(node.op) ? "its tokenizer layers: import openvino_tokenizers" : node.op);
        }
        if (isOld)
            finding.runtimeMessage = fmt::format("Cannot create {} layer", node.op);
        if (!context.isNeeded(id))
            finding.repairs = {"prune"};
    }
}

} // namespace gm
