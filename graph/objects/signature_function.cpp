#include "objects/signature_function.h"

#include "analysis/reachability.h"
#include "base/containers.h"
#include "ops/op_kinds.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

/// Writes a FunctionDef. The names of its own ends start with `prefix`.
class FunctionWriter {
public:
    FunctionWriter(const std::string& name, std::string prefix) : m_prefix(std::move(prefix))
    {
        wire::putBytes(m_signature, fields::OpDef::kName, name);
        wire::putInt(m_signature, fields::OpDef::kIsStateful, 1);
    }

    Input addArgument(const SignatureTensor& spec)
    {
        Attributes notes{{std::string(kShapeNotes), Attr::ofList({Attr::ofShape(spec.shape)})}};
        if (!spec.key.empty())
            notes.set("_user_specified_name", Attr::ofString(spec.key));
        m_body.append(encodeArgumentAttributes(m_arguments, notes));
        return {declare(fields::OpDef::kInput, fmt::format("{}in{}", m_prefix, m_arguments++), spec.dtype)};
    }

    void addNode(Node node)
    {
        node.isEdited = true;
        node.attrs.remove(kColocation);
        encodeNode(m_body, fields::FunctionDef::kNode, node);
        // Otherwise the writes to variables in a call may be pruned.
        if (node.op == "StatefulPartitionedCall") {
            wire::putBytes(m_signature, fields::OpDef::kControlOutput, node.name);
            wire::putMapEntry(m_body, fields::FunctionDef::kControlRet, node.name, Rope(Bytes(node.name)));
        }
    }

    void addResult(const Input& source, DType dtype)
    {
        const std::string name = declare(fields::OpDef::kOutput, fmt::format("{}out{}", m_prefix, m_results++), dtype);
        addNode({.name = name + "_value", .op = "Identity", .inputs = {source}, .attrs = {{"T", Attr::ofType(dtype)}}});
        wire::putMapEntry(m_body, fields::FunctionDef::kRet, name, Rope(Bytes(name + "_value:output:0")));
    }

    Rope finish() const
    {
        Rope out = wire::message({{fields::FunctionDef::kSignature, m_signature}});
        out.append(m_body);
        return out;
    }

private:
    std::string declare(int side, std::string name, DType dtype)
    {
        wire::putMessage(m_signature, side,
                         wire::message({{fields::ArgDef::kName, name}, {fields::ArgDef::kType, dtype}}));
        return name;
    }

    std::string m_prefix;
    Rope m_signature;
    Rope m_body;
    int m_arguments = 0;
    int m_results = 0;
};

/// As the body of a function spells it.
std::optional<Input> namedOutput(const GraphIndex& index, Port port)
{
    const OpSignature* op = port.exists() ? index.signature(port.node) : nullptr;
    for (std::size_t nth = 0; op != nullptr && nth < op->outputs.size(); ++nth) {
        const int length = op->lengthOf(op->outputs[nth], index[port.node]).value_or(1);
        if (port.index < length)
            return Input{index[port.node].name, port.index, op->outputs[nth].name};
        port.index -= length;
    }
    return std::nullopt;
}

std::string unusedPrefix(const GraphIndex& index)
{
    std::string prefix = "signature_";
    while (std::ranges::any_of(index.ids(), [&](NodeId id) { return index[id].name.starts_with(prefix); }))
        prefix += 'x';
    return prefix;
}

class SignatureCopier {
public:
    SignatureCopier(const GraphIndex& index, const BoundTensors& bound, const std::string& name)
        : m_index(index), m_bound(bound), m_writer(name, unusedPrefix(index)), m_function{.name = name}
    {
    }

    std::optional<SignatureFunction> copy(const LocatedSignature& signature)
    {
        for (std::size_t nth = 0; nth < signature.inputs.size(); ++nth)
            m_arguments.emplace(signature.inputs[nth], m_writer.addArgument(signature.entries.inputs[nth]));
        const std::vector<bool> isNeeded = nodesBetween(m_index, signature.inputs, m_bound, nodesOf(signature.outputs));
        for (const NodeId id : m_index.order()) {
            if (isNeeded[id])
                copyNode(id, isNeeded);
        }
        for (std::size_t nth = 0; nth < signature.outputs.size(); ++nth)
            m_writer.addResult(inputFor(signature.outputs[nth]), signature.entries.outputs[nth].dtype);
        m_function.definition = m_writer.finish();
        return m_isSound ? std::optional(m_function) : std::nullopt;
    }

private:
    Input argumentFor(int object, Port port)
    {
        const auto [argument, isNew] = m_objects.try_emplace(object);
        if (isNew) {
            const DType dtype = m_index.outputTypes(port.node)[port.index];
            const Tensor* value = m_index[port.node].attrs["value"].tensor();
            argument->second =
                m_writer.addArgument({.dtype = dtype, .shape = value != nullptr ? value->shape : Shape::scalar()});
            m_function.bound.push_back(object);
            m_function.boundTypes.push_back(dtype);
        }
        return argument->second;
    }

    Input inputFor(Port port)
    {
        if (const auto argument = m_arguments.find(port); argument != m_arguments.end())
            return argument->second;
        if (const auto object = m_bound.find(port); object != m_bound.end())
            return argumentFor(object->second, port);
        const std::optional<Input> named = namedOutput(m_index, port);
        m_isSound &= named.has_value();
        return named.value_or(Input());
    }

    void copyNode(NodeId id, const std::vector<bool>& isNeeded)
    {
        Node node = m_index[id];
        // The loader of objects would neither restore nor fill a resource that no object stands for.
        m_isSound &= !isVariable(node.op) && !isTable(node.op) && !(isPlaceholder(node.op) && node.inputs.empty());
        node.inputs = mapped(m_index.inputs(id), [&](Port input) { return inputFor(input); });
        for (const NodeId control : m_index.controls(id)) {
            if (control != kNoNode && isNeeded[control])
                node.inputs.push_back({m_index[control].name, kControlPort});
        }
        m_writer.addNode(std::move(node));
    }

    const GraphIndex& m_index;
    const BoundTensors& m_bound;
    FunctionWriter m_writer;
    SignatureFunction m_function;
    std::map<Port, Input> m_arguments;
    std::map<int, Input> m_objects;
    bool m_isSound = true;
};

} // namespace

LocatedSignature locateSignature(const GraphIndex& index, const Metadata& metadata, const ServingSignature& signature)
{
    const auto portOf = [&](const SignatureTensor& entry) { return index.findTensor(entry.tensor); };
    LocatedSignature located{signature, mapped(signature.inputs, portOf), mapped(signature.outputs, portOf)};
    located.isPlain =
        std::ranges::all_of(located.inputs, &Port::exists) && std::ranges::all_of(located.outputs, &Port::exists);
    if (located.isPlain)
        return located;
    located.inputs.clear();
    located.outputs.clear();
    for (const Root& root : metadata.roots) {
        const NodeId id =
            root.kind <= Root::Kind::Output && root.owner == signature.name ? index.find(root.node) : kNoNode;
        for (int port = 0; id != kNoNode && port < std::ssize(index.outputTypes(id)); ++port)
            (root.kind == Root::Kind::Input ? located.inputs : located.outputs).push_back({id, port});
    }
    return located;
}

std::optional<SignatureFunction> functionFor(const GraphIndex& index, const LocatedSignature& signature,
                                             const BoundTensors& bound, const std::string& name)
{
    return signature.isPlain ? SignatureCopier(index, bound, name).copy(signature) : std::nullopt;
}

Rope functionThatCalls(const SignatureFunction& callee, const ServingSignature& signature, const std::string& name,
                       const std::vector<SignatureTensor>& arguments, const Correspondence& places)
{
    FunctionWriter writer(name, "");
    Node call{.name = "call", .op = "StatefulPartitionedCall", .inputs = std::vector<Input>(arguments.size())};
    for (std::size_t nth = 0; nth < arguments.size(); ++nth)
        call.inputs[places.arguments[nth]] = writer.addArgument(arguments[nth]);
    const auto typeOf = [](const SignatureTensor& entry) { return Attr::ofType(entry.dtype); };
    std::vector<Attr> inputTypes = mapped(signature.inputs, typeOf);
    for (const DType dtype : callee.boundTypes) {
        call.inputs.push_back(
            writer.addArgument({.dtype = dtype, .shape = dtype == DType::Resource ? Shape::scalar() : Shape()}));
        inputTypes.push_back(Attr::ofType(dtype));
    }
    call.attrs = {{"Tin", Attr::ofList(std::move(inputTypes))},
                  {"Tout", Attr::ofList(mapped(signature.outputs, typeOf))},
                  {"f", Attr::ofFunction({callee.name})}};
    writer.addNode(std::move(call));
    for (const int place : places.results)
        writer.addResult({"call", place, "output"}, signature.outputs[place].dtype);
    return writer.finish();
}

} // namespace gm
