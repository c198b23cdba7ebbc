
#include "base/containers.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

using NodeFields = fields::NodeDef;

std::string_view messageIn(const Bytes& field)
{
    std::string_view rest = field.view();
    return rest.empty() ? rest : wire::takeField(rest).bytes();
}

/// `entries` reaches from the first of `count` attributes to the last.
Attributes readAttributes(const Bytes& field, std::string_view entries, std::size_t count, KnownAttributes* known)
{
    constexpr std::size_t kLongestShared = 1024;
    const bool mayShare = known != nullptr && entries.size() <= kLongestShared;
    if (const Attributes* same = mayShare ? findIn(*known, entries) : nullptr)
        return *same;
    Attributes attributes;
    attributes.reserve(count);
    for (const wire::Field& part : wire::Fields(entries)) {
        if (part.number == NodeFields::kAttr)
            attributes.set(decodeAttribute(field.share(part.bytes())));
    }
    if (mayShare)
        known->emplace(entries, attributes);
    return attributes;
}

} // namespace

Node decodeNode(const Bytes& field, InputSyntax syntax, KnownAttributes* known)
{
    const std::string_view message = messageIn(field);
    std::size_t inputCount = 0;
    std::size_t attrCount = 0;
    std::string_view attrs;
    for (const wire::Field& part : wire::Fields(message)) {
        inputCount += part.number == NodeFields::kInput ? 1 : 0;
        if (part.number == NodeFields::kAttr)
            attrs = {attrCount++ == 0 ? part.whole.begin() : attrs.begin(), part.whole.end()};
    }

    Node node{.source = field, .isEdited = false};
    node.inputs.reserve(inputCount);
    for (const wire::Field& part : wire::Fields(message)) {
        if (part.number == NodeFields::kName)
            node.name = part.bytes();
        else if (part.number == NodeFields::kOp)
            node.op = part.bytes();
        else if (part.number == NodeFields::kInput)
            node.inputs.push_back(syntax == InputSyntax::Graph ? parseInput(part.bytes())
                                                               : parseFunctionInput(part.bytes()));
        else if (part.number == NodeFields::kDevice)
            node.device = part.bytes();
    }
    // Analyses tell constants apart by the addresses of their tensors.
    node.attrs = readAttributes(field, attrs, attrCount, node.op.ends_with("Const") ? nullptr : known);
    return node;
}

void encodeNode(Rope& out, int fieldNumber, const Node& node)
{
    if (!node.isEdited) {
        out.append(node.source);
        return;
    }
    Rope message;
    wire::putBytes(message, NodeFields::kName, node.name);
    wire::putBytes(message, NodeFields::kOp, node.op);
    for (const Input& input : node.inputs)
        wire::putBytes(message, NodeFields::kInput, toString(input));
    if (!node.device.empty())
        wire::putBytes(message, NodeFields::kDevice, node.device);
    encodeAttributes(message, NodeFields::kAttr, node.attrs);

    const std::string_view original = messageIn(node.source);
    for (const wire::Field& part : wire::Fields(original)) {
        // The full type describes the outputs of the op that the node had.
        const bool isOutdated =
            part.number == NodeFields::kFullType && wire::findBytes(original, NodeFields::kOp) != node.op;
        if (part.number > NodeFields::kAttr && !isOutdated)
            message.append(part.whole);
    }
    wire::putMessage(out, fieldNumber, message);
}

} // namespace gm
