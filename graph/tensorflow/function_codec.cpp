#include "tensorflow/function_codec.h"

#include "tensorflow/attr_codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/node_codec.h"
#include "tensorflow/op_def_codec.h"
#include "tensorflow/wire.h"

#include <algorithm>

namespace gm {
namespace {

using FunctionFields = fields::FunctionDef;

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
    std::vector<Node> arguments;
    for (const ArgSignature& arg : function.signature->inputs)
        arguments.push_back(boundaryNode(arg, NodeRole::Argument));
    for (const wire::Field& entry : wire::Fields(function.source.view())) {
        const std::int64_t position = entry.number == FunctionFields::kArgAttr ? positionOf(entry) : -1;
        if (position < 0 || position >= std::ssize(arguments))
            continue;
        for (const wire::Field& field : wire::Fields(wire::findBytes(entry.bytes(), fields::Entry::kValue))) {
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
    std::vector<Node> controlResults;
    for (const wire::Field& entry : wire::Fields(function.source.view())) {
        if (entry.number != FunctionFields::kRet && entry.number != FunctionFields::kControlRet)
            continue;
        const std::string_view key = wire::findBytes(entry.bytes(), fields::Entry::kKey);
        const std::string_view value = wire::findBytes(entry.bytes(), fields::Entry::kValue);
        if (entry.number == FunctionFields::kRet)
            returned[key] = value;
        else
            controlResults.push_back({.name = std::string(key),
                                      .op = "_ControlRetval",
                                      .inputs = {{std::string(value), kControlPort}},
                                      .role = NodeRole::ControlResult,
                                      .isEdited = false});
    }
    for (const ArgSignature& arg : function.signature->outputs) {
        Node result = boundaryNode(arg, NodeRole::Result);
        if (const auto found = returned.find(arg.name); found != returned.end())
            result.inputs.push_back(parseFunctionInput(found->second));
        function.nodes.add(std::move(result));
    }
    for (Node& result : controlResults)
        function.nodes.add(std::move(result));
}

std::vector<const Node*> nodesOf(const Graph& function, NodeRole role)
{
    std::vector<const Node*> nodes;
    for (const NodeId id : nodesWithRole(function, role))
        nodes.push_back(&function.nodes[id]);
    return nodes;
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
        Rope entry;
        wire::putBytes(entry, fields::Entry::kKey, result->name);
        wire::putBytes(entry, fields::Entry::kValue, role == NodeRole::Result ? toString(input) : input.node);
        wire::putMessage(out, role == NodeRole::Result ? FunctionFields::kRet : FunctionFields::kControlRet, entry);
    }
}

void writeArgumentAttributes(Rope& out, const std::vector<const Node*>& arguments)
{
    for (std::size_t position = 0; position < arguments.size(); ++position) {
        Attributes attributes = arguments[position]->attrs;
        attributes.remove("T");
        if (attributes.size() == 0)
            continue;
        Rope value;
        encodeAttributes(value, fields::ArgAttrs::kAttr, attributes);
        Rope entry;
        wire::putInt(entry, fields::Entry::kKey, static_cast<std::int64_t>(position));
        wire::putMessage(entry, fields::Entry::kValue, value);
        wire::putMessage(out, FunctionFields::kArgAttr, entry);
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

Graph decodeFunction(const Bytes& message)
{
    Graph function{.source = message, .isEdited = false};
    function.signature = std::make_shared<const OpSignature>(
        decodeOpDef(message.share(wire::findBytes(message.view(), FunctionFields::kSignature))));
    function.name = function.signature->name;
    addArguments(function);
    for (const wire::Field& field : wire::Fields(message.view())) {
        if (field.number == FunctionFields::kNode)
            function.nodes.add(decodeNode(message.share(field.whole), InputSyntax::Function));
    }
    addResults(function);
    return function;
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
    writeArgumentAttributes(out, arguments);

    for (const wire::Field& field : wire::Fields(function.source.view())) {
        bool isKept = field.number != FunctionFields::kSignature && field.number != FunctionFields::kNode &&
                      field.number != FunctionFields::kRet && field.number != FunctionFields::kControlRet &&
                      field.number != FunctionFields::kArgAttr;
        if (field.number == FunctionFields::kResourceArgId) {
            const auto position = static_cast<std::size_t>(positionOf(field));
            isKept = position < arguments.size() && arguments[position]->attrs["T"] == Attr::ofType(DType::Resource);
        }
        if (field.number == FunctionFields::kAttr &&
            wire::findBytes(field.bytes(), fields::Entry::kKey) == "_input_shapes")
            isKept = keepsInputShapes(function, arguments);
        if (isKept)
            out.append(field.whole);
    }
    return out;
}

} // namespace gm
