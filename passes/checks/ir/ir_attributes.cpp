#include "checks/check_context.h"

#include "analysis/layers/layer_types.h"
#include "model/layer.h"

namespace gm {
namespace {

/// The reader takes a number from the start, and ignores the rest.
bool startsWithNumber(std::string_view text)
{
    text = trimmed(text);
    text.remove_prefix(std::min(text.find_first_not_of("+-."), text.size()));
    return (!text.empty() && text.front() >= '0' && text.front() <= '9') || isOneOf(lowered(text), {"inf", "nan"});
}

/// Empty if the reader takes the text.
std::string demandOn(const LayerSignature::Attribute& declared, const std::string& text)
{
    switch (declared.kind) {
    case LayerSignature::Kind::Number:
        return startsWithNumber(text) ? "" : "a number";
    case LayerSignature::Kind::NumberList:
        return std::ranges::all_of(split(text.substr(0, text.find_last_not_of(',') + 1), ','), startsWithNumber)
                   ? ""
                   : "a list of numbers";
    case LayerSignature::Kind::Type:
        return layer::namesElementType(text) ? "" : "an element type, such as f32";
    case LayerSignature::Kind::Word:
        return std::ranges::count(declared.words, lowered(text)) > 0 ? "" : "one of " + join(declared.words);
    case LayerSignature::Kind::Text:
        break;
    }
    return "";
}

void checkAttribute(CheckContext& context, NodeId id, const LayerSignature::Attribute& declared)
{
    const Node& node = context.index[id];
    const Attr* value = node.attrs.find(declared.name);
    // A constant that an edit has made gets its range when it is saved.
    const bool isSetOnSaving = node.isEdited && node.attrs["value"].tensor() != nullptr;
    if (value == nullptr && declared.isRequired && !isSetOnSaving) {
        context.errorIfNeeded(id, "{} lacks the attribute {}, which a {} needs", node.name, declared.name, node.op)
            .attribute = declared.name;
    } else if (const std::string demand = value != nullptr ? demandOn(declared, layer::textOf(*value)) : "";
               !demand.empty()) {
        Finding& finding = context.errorIfNeeded(id, "{} has {}={}, which must be {}", node.name, declared.name,
                                                 toString(*value), demand);
        finding.attribute = declared.name;
        finding.runtimeMessage =
            demand.find("number") != std::string::npos ? "Cannot parse" : "is not a member of enum";
    }
}

} // namespace

void checkIrAttributes(CheckContext& context)
{
    for (const NodeId id : context.index.ids()) {
        if (const LayerSignature* signature = signatureOfLayer(context.index[id])) {
            for (const LayerSignature::Attribute& declared : signature->attributes)
                checkAttribute(context, id, declared);
        }
    }
}

} // namespace gm
