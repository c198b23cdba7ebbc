#include "checks/check_context.h"

namespace gm {
namespace {

struct Fault {
    std::string reason;
    std::string_view runtimeMessage;
};

bool isOfKind(const Attr& value, std::string_view kind)
{
    const bool wantsList = kind.starts_with("list");
    if (wantsList && value.items().empty())
        return value.isList() || !value.isSet();
    return value.kind() == kind;
}

std::optional<Fault> faultOfItem(const Attr& item, const AttrSignature& declared)
{
    if (const DType* type = item.type(); type != nullptr && isRef(*type))
        return Fault{"is a reference type", "must not have reference type value"};
    if (const DType* type = item.type(); type != nullptr && !isDefined(*type))
        return Fault{"is no dtype", "has invalid DataType"};
    const std::span<const Attr> allowed = declared.allowedValues.items();
    if (allowed.empty() || contains(allowed, item))
        return std::nullopt;
    const auto choices = mapped(allowed, [](const Attr& choice) { return toString(choice); });
    return Fault{"must be one of " + joinFirst(choices, 8), "is not in the list of allowed values"};
}

std::optional<Fault> faultOf(const Attr& value, const AttrSignature& declared)
{
    if (!isOfKind(value, declared.kind))
        return Fault{"must be of the kind " + declared.kind, "AttrValue had value with type"};
    if (declared.minimum && value.integer() != nullptr && *value.integer() < *declared.minimum)
        return Fault{fmt::format("must be at least {}", *declared.minimum), "must be at least minimum"};
    if (declared.minimum && value.integer() == nullptr && std::ssize(value.items()) < *declared.minimum)
        return Fault{fmt::format("must have a length of at least {}", *declared.minimum), "must be at least minimum"};
    for (const Attr& item : value.isList() ? value.items() : std::span(&value, value.isSet() ? 1 : 0)) {
        if (std::optional<Fault> fault = faultOfItem(item, declared))
            return fault;
    }
    return std::nullopt;
}

} // namespace

void checkAttributeValue(CheckContext& context)
{
    static const AttrSignature colocation{.name = std::string(kColocation), .kind = "list(string)"};
    for (const NodeId id : context.nodes) {
        const OpSignature* op = context.targetSignature(id);
        if (op == nullptr)
            continue;
        for (const Attribute& attribute : context.index[id].attrs) {
            const AttrSignature* declared = attribute.name == kColocation ? &colocation : op->findAttr(attribute.name);
            const bool isSetByCaller = attribute.value.placeholder() != nullptr && context.graph.id != kMainGraph;
            const std::optional<Fault> fault =
                declared != nullptr && !isSetByCaller ? faultOf(attribute.value, *declared) : std::nullopt;
            if (!fault)
                continue;
            Finding& finding = context.error(id, "{} has {}={}, which {}", context.nameOf(id), attribute.name,
                                             toString(attribute.value), fault->reason);
            finding.attribute = attribute.name;
            finding.runtimeMessage = fault->runtimeMessage;
        }
    }
}

} // namespace gm
