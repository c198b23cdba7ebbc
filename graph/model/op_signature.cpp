#include "model/op_signature.h"

#include "base/containers.h"

namespace gm {
namespace {

/// A few bytes could otherwise ask for billions of ports.
constexpr std::int64_t kLongestList = 1 << 17;

DType typeIn(const Attr& attr)
{
    const DType* type = attr.type();
    return type != nullptr && isDefined(*type) && !isRef(*type) ? *type : DType::Unknown;
}

/// `item` counts within the argument.
DType typeOfItem(const OpSignature& op, const ArgSignature& arg, const Node& node, int item)
{
    DType type = arg.type;
    if (!arg.typeListAttr.empty())
        type = typeIn(op.valueOf(node, arg.typeListAttr).items()[item]);
    else if (!arg.typeAttr.empty())
        type = typeIn(op.valueOf(node, arg.typeAttr));
    return arg.isRef ? refType(type) : type;
}

} // namespace

const AttrSignature* OpSignature::findAttr(std::string_view attrName) const
{
    return findBy(attrs, attrName, &AttrSignature::name);
}

const Attr& OpSignature::valueOf(const Node& node, std::string_view attrName) const
{
    if (const Attr* own = node.attrs.find(attrName))
        return *own;
    const AttrSignature* declared = findAttr(attrName);
    return declared != nullptr ? declared->defaultValue : node.attrs[attrName];
}

std::optional<int> OpSignature::lengthOf(const ArgSignature& arg, const Node& node) const
{
    if (!arg.numberAttr.empty()) {
        const std::int64_t* number = valueOf(node, arg.numberAttr).integer();
        if (number == nullptr || *number < 0 || *number > kLongestList)
            return std::nullopt;
        return static_cast<int>(*number);
    }
    if (!arg.typeListAttr.empty()) {
        const Attr& list = valueOf(node, arg.typeListAttr);
        // Old writers stored an empty list as an attribute without a value.
        const bool isOldEmptyList = !list.isSet() && node.attrs.find(arg.typeListAttr) != nullptr;
        if (!list.isList() && !isOldEmptyList)
            return std::nullopt;
        return static_cast<int>(list.items().size());
    }
    return 1;
}

bool OpSignature::appendTypes(std::span<const ArgSignature> args, const Node& node, std::vector<DType>& types) const
{
    const std::size_t sizeBefore = types.size();
    for (const ArgSignature& arg : args) {
        const std::optional<int> length = lengthOf(arg, node);
        if (!length) {
            types.resize(sizeBefore);
            return false;
        }
        for (int item = 0; item < *length; ++item)
            types.push_back(item > 0 && arg.typeListAttr.empty() ? types.back() : typeOfItem(*this, arg, node, item));
    }
    return true;
}

DType OpSignature::typeAt(std::span<const ArgSignature> args, const Node& node, int position) const
{
    DType type = DType::Unknown;
    for (const ArgSignature& arg : args) {
        const std::optional<int> length = lengthOf(arg, node);
        if (!length)
            return DType::Unknown;
        if (position >= 0 && position < *length)
            type = typeOfItem(*this, arg, node, position);
        position -= position < 0 ? 0 : *length;
    }
    return type;
}

} // namespace gm
