
#include "base/containers.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

using FunctionFields = fields::FunctionDef;

ArgSignature readArg(const wire::Field& field)
{
    using Arg = fields::ArgDef;
    const std::string_view arg = field.bytes();
    return {.name = wire::findString(arg, Arg::kName),
            .type = static_cast<DType>(wire::findInt(arg, Arg::kType)),
            .typeAttr = wire::findString(arg, Arg::kTypeAttr),
            .numberAttr = wire::findString(arg, Arg::kNumberAttr),
            .typeListAttr = wire::findString(arg, Arg::kTypeListAttr),
            .isRef = wire::findInt(arg, Arg::kIsRef) != 0};
}

AttrSignature readAttr(const Bytes& message)
{
    using Declared = fields::AttrDef;
    const std::string_view attr = message.view();
    const bool hasMinimum = wire::findInt(attr, Declared::kHasMinimum) != 0;
    return {.name = wire::findString(attr, Declared::kName),
            .kind = wire::findString(attr, Declared::kKind),
            .defaultValue = decodeAttr(message.share(wire::findBytes(attr, Declared::kDefault))),
            .allowedValues = decodeAttr(message.share(wire::findBytes(attr, Declared::kAllowed))),
            .minimum = hasMinimum ? std::optional(wire::findInt(attr, Declared::kMinimum)) : std::nullopt};
}

/// The key of an entry in a map from argument positions.
std::int64_t positionOf(const wire::Field& entry)
{
    return wire::findInt(entry.bytes(), fields::Entry::kKey);
}

Node boundaryNode(const ArgSignature& arg, NodeRole role)
{
    Node node{.name = arg.name, .op = role == NodeRole::Argument ? "_Arg" : "_Retval", .role = role, .isEdited = false};
    if (arg.type != DType::Unknown)
        node.attrs.set("T", Attr::ofType(arg.isRef ? refType(arg.type) : arg.type));
    else if (!arg.typeAttr.empty())
        node.attrs.set("T", Attr::ofPlaceholder(arg.typeAttr));
    return node;
}

void addArguments(Graph& function)
{
    std::vector<Node> arguments = mapped(function.signature->inputs,
                                         [](const ArgSignature& arg) { return boundaryNode(arg, NodeRole::Argument); });
    for (const wire::Field& entry : wire::findAll(function.source.view(), FunctionFields::kArgAttr)) {
        const std::int64_t position = positionOf(entry);
        if (position < 0 || position >= std::ssize(arguments))
            continue;
        for (const wire::Field& field : wire::Fields(entry.value())) {
            Attribute attribute = decodeAttribute(function.source.share(field.bytes()));
            if (attribute.name != "T")
                arguments[position].attrs.set(std::move(attribute));
        }
    }
    for (Node& argument : arguments)
        function.nodes.add(std::move(argument));
}

void addResults(Graph& function)
{
    std::map<std::string_view, std::string_view> returned;
    for (const wire::Field& entry : wire::findAll(function.source.view(), FunctionFields::kRet))
        returned[entry.key()] = entry.value();
    for (const ArgSignature& arg : function.signature->outputs) {
        Node result = boundaryNode(arg, NodeRole::Result);
        if (const std::string_view* tensor = findIn(returned, arg.name))
            result.inputs.push_back(parseFunctionInput(*tensor));
        function.nodes.add(std::move(result));
    }
    for (const wire::Field& entry : wire::findAll(function.source.view(), FunctionFields::kControlRet))
        function.nodes.add({.name = std::string(entry.key()),
                            .op = "_ControlRetval",
                            .inputs = {{std::string(entry.value()), kControlPort}},
                            .role = NodeRole::ControlResult,
                            .isEdited = false});
}

std::vector<const Node*> nodesOf(const Graph& function, NodeRole role)
{
    return mapped(nodesWithRole(function, role), [&](NodeId id) { return &function.nodes[id]; });
}

Rope writeArg(const wire::Field& original, const Node& node)
{
    const DType* type = node.attrs["T"].type();
    Rope arg;
    wire::putBytes(arg, fields::ArgDef::kName, node.name);
    bool isRetyped = false;
    for (const wire::Field& field : wire::Fields(original)) {
        if (field.number == fields::ArgDef::kType && type != nullptr) {
            isRetyped = field.int32() != static_cast<int>(baseType(*type));
            wire::putInt(arg, field.number, static_cast<int>(baseType(*type)));
        } else if (field.number != fields::ArgDef::kName && !isRetyped) {
            // What follows the type describes a handle of that type.
            arg.append(field.whole);
        }
    }
    return arg;
}

Rope writeSignature(const Graph& function)
{
    const std::vector<const Node*> arguments = nodesOf(function, NodeRole::Argument);
    const std::vector<const Node*> results = nodesOf(function, NodeRole::Result);
    std::size_t nextArgument = 0;
    std::size_t nextResult = 0;
    Rope out;
    wire::putBytes(out, fields::OpDef::kName, function.name);
    for (const wire::Field& field : wire::Fields(wire::findBytes(function.source.view(), FunctionFields::kSignature))) {
        if (field.number == fields::OpDef::kInput)
            wire::putMessage(out, field.number, writeArg(field, *arguments.at(nextArgument++)));
        else if (field.number == fields::OpDef::kOutput)
            wire::putMessage(out, field.number, writeArg(field, *results.at(nextResult++)));
        else if (field.number != fields::OpDef::kName && field.number != fields::OpDef::kControlOutput)
            out.append(field.whole);
    }
    for (const Node* result : nodesOf(function, NodeRole::ControlResult)) {
        if (!result->inputs.empty())
            wire::putBytes(out, fields::OpDef::kControlOutput, result->name);
    }
    return out;
}

void writeResults(Rope& out, const Graph& function, NodeRole role)
{
    for (const Node* result : nodesOf(function, role)) {
        if (result->inputs.empty())
            continue;
        const Input& input = result->inputs.front();
        const bool isData = role == NodeRole::Result;
        wire::putMapEntry(out, isData ? FunctionFields::kRet : FunctionFields::kControlRet, result->name,
                          Rope(Bytes(isData ? toString(input) : input.node)));
    }
}

/// Recorded input shapes are wrong once a value is passed for a handle, or an edit has dropped an argument's own note.
bool keepsInputShapes(const Graph& function, const std::vector<const Node*>& arguments)
{
    return std::ranges::equal(function.signature->inputs, arguments, [](const ArgSignature& arg, const Node* node) {
        return boundaryNode(arg, NodeRole::Argument).attrs["T"] == node->attrs["T"] &&
               (!node->isEdited || node->attrs.find(kShapeNotes) != nullptr);
    });
}

} // namespace

OpSignature decodeOpDef(const Bytes& message)
{
    using Op = fields::OpDef;
    const std::string_view op = message.view();
    return {.name = wire::findString(op, Op::kName),
            .inputs = mapped(wire::findAll(op, Op::kInput), readArg),
            .outputs = mapped(wire::findAll(op, Op::kOutput), readArg),
            .attrs = mapped(wire::findAll(op, Op::kAttr),
                            [&](const wire::Field& attr) { return readAttr(message.share(attr.bytes())); }),
            .removedInVersion =
                static_cast<int>(wire::findInt(wire::findBytes(op, Op::kDeprecation), Op::kDeprecationVersion)),
            .isStateful = wire::findInt(op, Op::kIsStateful) != 0};
}

Graph decodeFunction(const Bytes& message)
{
    Graph function{.source = message, .isEdited = false};
    function.signature = std::make_shared<const OpSignature>(
        decodeOpDef(message.share(wire::findBytes(message.view(), FunctionFields::kSignature))));
    function.name = function.signature->name;
    addArguments(function);
    for (const wire::Field& field : wire::findAll(message.view(), FunctionFields::kNode))
        function.nodes.add(decodeNode(message.share(field.whole), InputSyntax::Function));
    addResults(function);
    return function;
}

Rope encodeArgumentAttributes(std::size_t position, const Attributes& attributes)
{
    Rope value;
    encodeAttributes(value, fields::ArgAttrs::kAttr, attributes);
    return wire::message(
        {{FunctionFields::kArgAttr, wire::message({{fields::Entry::kKey, position}, {fields::Entry::kValue, value}})}});
}

Rope encodeFunction(const Graph& function)
{
    if (!function.isEdited)
        return Rope(function.source);
    const std::vector<const Node*> arguments = nodesOf(function, NodeRole::Argument);
    Rope out;
    wire::putMessage(out, FunctionFields::kSignature, writeSignature(function));
    for (const Node* node : nodesOf(function, NodeRole::Operation))
        encodeNode(out, FunctionFields::kNode, *node);
    writeResults(out, function, NodeRole::Result);
    writeResults(out, function, NodeRole::ControlResult);
    for (std::size_t position = 0; position < arguments.size(); ++position) {
        Attributes attributes = arguments[position]->attrs;
        attributes.remove("T");
        if (attributes.size() > 0)
            out.append(encodeArgumentAttributes(position, attributes));
    }

    for (const wire::Field& field : wire::Fields(function.source.view())) {
        bool isKept = field.number != FunctionFields::kSignature && field.number != FunctionFields::kNode &&
                      field.number != FunctionFields::kRet && field.number != FunctionFields::kControlRet &&
                      field.number != FunctionFields::kArgAttr;
        if (field.number == FunctionFields::kResourceArgId) {
            const auto position = static_cast<std::size_t>(positionOf(field));
            isKept = position < arguments.size() && arguments[position]->attrs["T"] == Attr::ofType(DType::Resource);
        }
        if (field.number == FunctionFields::kAttr && field.key() == "_input_shapes")
            isKept = keepsInputShapes(function, arguments);
        if (isKept)
            out.append(field.whole);
    }
    return out;
}

} // namespace gm
