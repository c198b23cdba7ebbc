#include "tensorflow/node_codec.h"

#include "tensorflow/attr_codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

namespace gm {
namespace {

using FieldNumbers = fields::NodeDef;

std::string_view messageIn(const Bytes& field)
{
    std::string_view rest = field.view();
    return rest.empty() ? rest : wire::takeField(rest).bytes();
}

} // namespace

Node decodeNode(const Bytes& field, InputSyntax syntax)
{
    const std::string_view message = messageIn(field);
    std::size_t inputCount = 0;
    std::size_t attrCount = 0;
    for (const wire::Field& part : wire::Fields(message)) {
        inputCount += part.number == FieldNumbers::kInput ? 1 : 0;
        attrCount += part.number == FieldNumbers::kAttr ? 1 : 0;
    }

    Node node{.source = field, .isEdited = false};
    node.inputs.reserve(inputCount);
    node.attrs.reserve(attrCount);
    for (const wire::Field& part : wire::Fields(message)) {
        if (part.number == FieldNumbers::kName)
            node.name = part.bytes();
        else if (part.number == FieldNumbers::kOp)
            node.op = part.bytes();
        else if (part.number == FieldNumbers::kInput)
            node.inputs.push_back(syntax == InputSyntax::Graph ? parseInput(part.bytes())
                                                               : parseFunctionInput(part.bytes()));
        else if (part.number == FieldNumbers::kDevice)
            node.device = part.bytes();
        else if (part.number == FieldNumbers::kAttr)
            node.attrs.set(decodeAttribute(field.share(part.bytes())));
    }
    return node;
}

void encodeNode(Rope& out, int fieldNumber, const Node& node)
{
    if (!node.isEdited) {
        out.append(node.source);
        return;
    }
    Rope message;
    wire::putBytes(message, FieldNumbers::kName, node.name);
    wire::putBytes(message, FieldNumbers::kOp, node.op);
    for (const Input& input : node.inputs)
        wire::putBytes(message, FieldNumbers::kInput, toString(input));
    if (!node.device.empty())
        wire::putBytes(message, FieldNumbers::kDevice, node.device);
    encodeAttributes(message, FieldNumbers::kAttr, node.attrs);

    const std::string_view original = messageIn(node.source);
    for (const wire::Field& part : wire::Fields(original)) {
        // The full type describes the outputs of the op that the node had.
        const bool isOutdated =
            part.number == FieldNumbers::kFullType && wire::findBytes(original, FieldNumbers::kOp) != node.op;
        if (part.number > FieldNumbers::kAttr && !isOutdated)
            message.append(part.whole);
    }
    wire::putMessage(out, fieldNumber, message);
}

} // namespace gm
