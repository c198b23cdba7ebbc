#include "support/sketch.h"

#include "base/text.h"
#include "formats/open.h"
#include "targets/op_catalog.h"
#include "targets/target.h"
#include "tensorflow/codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <set>

namespace gm {
namespace {

/// Splits at the commas that no bracket and no quotes enclose.
std::vector<std::string> splitList(std::string_view text)
{
    std::vector<std::string> items(trimmed(text).empty() ? 0 : 1);
    int depth = 0;
    bool isQuoted = false;
    for (const char symbol : trimmed(text)) {
        depth += static_cast<int>(symbol == '[') - static_cast<int>(symbol == ']');
        isQuoted = isQuoted != (symbol == '"');
        if (symbol == ',' && depth == 0 && !isQuoted)
            items.emplace_back();
        else if (symbol != ' ' || !items.back().empty())
            items.back() += symbol;
    }
    return items;
}

std::string_view between(std::string_view text, char open, char close)
{
    const std::size_t start = text.find(open);
    return start == std::string_view::npos ? "" : text.substr(start + 1, text.find(close, start) - start - 1);
}

std::string_view unbracketed(std::string_view text)
{
    return text.starts_with('[') ? text.substr(1, text.size() - 2) : text;
}

Attr parseValue(const std::string& text, std::string_view kind)
{
    if (text.starts_with('"'))
        return Attr::ofString(text.substr(1, text.size() - 2));
    if (kind.starts_with("list") && text.starts_with('[')) {
        std::vector<Attr> items;
        for (const std::string& item : splitList(unbracketed(text)))
            items.push_back(parseValue(item, between(kind, '(', ')')));
        return Attr::ofList(std::move(items));
    }
    if (kind == "shape")
        return Attr::ofShape(text == "?" ? Shape() : parseShape(text).value());
    if (kind == "func")
        return Attr::ofFunction({text});
    if (kind == "float")
        return Attr::ofFloat(std::stof(text));
    if (text == "true" || text == "false")
        return Attr::ofBool(text == "true");
    if (const std::optional<std::int64_t> integer = parseInteger(text))
        return Attr::ofInt(*integer);
    const std::optional<DType> type = parseDType(text);
    return type ? Attr::ofType(*type) : Attr::ofString(text);
}

void makeConstant(Node& node, std::map<std::string, std::string>& given)
{
    const DType type = given.contains("dtype") ? parseDType(given["dtype"]).value() : DType::Int32;
    const std::string values = given.contains("values") ? given["values"] : "1";
    std::vector<double> numbers;
    const bool isText = values.starts_with('"');
    for (const std::string& item : splitList(unbracketed(isText ? "1" : values)))
        numbers.push_back(std::stod(item));
    Shape shape = values.starts_with('[') ? Shape::of({std::ssize(numbers)}) : Shape::scalar();
    if (given.contains("shape"))
        shape = parseShape(given["shape"]).value();
    node.attrs.set("dtype", Attr::ofType(type));
    Tensor value = makeTensor(type, shape, numbers);
    if (isText)
        value.strings = {values.substr(1, values.size() - 2)};
    node.attrs.set("value", Attr::ofTensor(std::move(value)));
    for (const char* key : {"dtype", "shape", "values"})
        given.erase(key);
}

class SketchReader {
public:
    std::string read(std::string_view sketch, int producer)
    {
        for (const std::string& line : split(sketch, '\n')) {
            if (trimmed(line).starts_with("function "))
                beginFunction(trimmed(line));
            else if (!trimmed(line).empty())
                addNode(trimmed(line));
        }
        Rope library;
        for (const Rope& function : m_functions)
            wire::putMessage(library, fields::Library::kFunction, function);
        if (!m_functions.empty())
            wire::putMessage(m_graph, fields::GraphDef::kLibrary, library);
        Rope versions;
        wire::putInt(versions, fields::Versions::kProducer, producer);
        wire::putMessage(m_graph, fields::GraphDef::kVersions, versions);
        return m_graph.flatten();
    }

private:
    void beginFunction(std::string_view head)
    {
        Rope signature;
        Rope function;
        wire::putBytes(signature, fields::OpDef::kName, between(head, ' ', '('));
        for (const bool isResult : {false, true}) {
            for (const std::string& item :
                 splitList(between(isResult ? head.substr(head.find("->")) : head, '(', ')'))) {
                const std::vector<std::string> words = split(item, ' ');
                const std::string name = words[0].substr(0, words[0].size() - 1);
                m_types[name] = {parseDType(words[1]).value()};
                Rope arg;
                wire::putBytes(arg, fields::ArgDef::kName, name);
                wire::putInt(arg, fields::ArgDef::kType, static_cast<int>(m_types[name].front()));
                wire::putMessage(signature, isResult ? fields::OpDef::kOutput : fields::OpDef::kInput, arg);
                if (words.size() < 4)
                    continue;
                Rope entry;
                wire::putBytes(entry, fields::Entry::kKey, name);
                wire::putBytes(entry, fields::Entry::kValue, words[3]);
                wire::putMessage(function, fields::FunctionDef::kRet, entry);
            }
        }
        wire::putMessage(m_functions.emplace_back(), fields::FunctionDef::kSignature, signature);
        m_functions.back().append(function);
    }

    void fillFromInputs(Node& node, const OpSignature& op)
    {
        std::vector<DType> types;
        for (const Input& input : node.inputs) {
            const std::vector<DType>& outputs = m_types[input.node];
            if (!input.isControl())
                types.push_back(input.port < std::ssize(outputs) ? baseType(outputs[input.port]) : DType::Float32);
        }
        const std::ptrdiff_t listLength = std::ssize(types) - std::ssize(op.inputs) + 1;
        std::ptrdiff_t slot = 0;
        const auto fill = [&](const std::string& name, Attr value) {
            if (!name.empty() && node.attrs.find(name) == nullptr &&
                !(op.findAttr(name)->defaultValue == value && name != "T"))
                node.attrs.set(name, std::move(value));
        };
        for (const ArgSignature& arg : op.inputs) {
            if (slot < std::ssize(types))
                fill(arg.typeAttr, Attr::ofType(types[slot]));
            fill(arg.numberAttr, Attr::ofInt(listLength));
            std::vector<Attr> listed;
            for (std::ptrdiff_t at = 0; !arg.typeListAttr.empty() && at < listLength; ++at)
                listed.push_back(Attr::ofType(types.at(slot + at)));
            fill(arg.typeListAttr, Attr::ofList(std::move(listed)));
            slot += arg.isList() ? listLength : 1;
        }
    }

    void addNode(std::string_view line)
    {
        const std::size_t equals = line.find('=');
        Node node{.name = std::string(trimmed(line.substr(0, equals))),
                  .op = std::string(trimmed(between(line, '=', '(')))};
        for (const std::string& input : splitList(between(line, '(', ')')))
            node.inputs.push_back(m_functions.empty() ? parseInput(input) : parseFunctionInput(input));
        std::map<std::string, std::string> given;
        for (const std::string& item : splitList(between(line, '{', '}')))
            given[item.substr(0, item.find(':'))] = trimmed(item.substr(item.find(':') + 1));
        if (node.op == "Const")
            makeConstant(node, given);

        const OpSignature* op = findNewestSignature(node.op);
        for (const auto& [name, text] : given) {
            const AttrSignature* declared = op != nullptr ? op->findAttr(name) : nullptr;
            const std::string undeclaredKind = name == kShapeNotes ? "list(shape)" : "list()";
            if (name == "device")
                node.device = text;
            else
                node.attrs.set(name, text == "none"
                                         ? Attr()
                                         : parseValue(text, declared != nullptr ? declared->kind : undeclaredKind));
        }
        if (op != nullptr) {
            fillFromInputs(node, *op);
            m_types[node.name].clear();
            op->appendTypes(op->outputs, node, m_types[node.name]);
        }
        for (const auto& [name, text] : given) {
            if (text == "none")
                node.attrs.remove(name);
        }
        encodeNode(m_functions.empty() ? m_graph : m_functions.back(),
                   m_functions.empty() ? fields::GraphDef::kNode : fields::FunctionDef::kNode, node);
    }

    Rope m_graph;
    std::vector<Rope> m_functions;
    std::map<std::string, std::vector<DType>> m_types;
};

std::string describeNode(const Node& node)
{
    std::vector<std::string> inputs;
    for (const Input& input : node.inputs)
        inputs.push_back(toString(input));
    std::set<std::string> attributes;
    for (const Attribute& attribute : node.attrs)
        attributes.insert(attribute.name + ": " + toString(attribute.value));
    return fmt::format("{} = {}({}) {{{}}} {}", node.name, node.op, join(inputs),
                       join({attributes.begin(), attributes.end()}), node.device);
}

} // namespace

std::string sketchToBytes(std::string_view sketch, int producer)
{
    return SketchReader().read(sketch, producer);
}

Snapshot parseSketch(std::string_view sketch, int producer)
{
    Result<Snapshot> snapshot = openBytes(Bytes(sketchToBytes(sketch, producer)), "sketch");
    if (!snapshot)
        throw std::runtime_error(snapshot.error().message);
    return *std::move(snapshot);
}

std::string describeModel(const Snapshot& snapshot)
{
    std::multiset<std::string> lines;
    for (const GraphId id : snapshot.graphIds()) {
        const Graph& graph = *snapshot.graphs[id];
        for (const NodeId node : graph.nodes.ids())
            lines.insert((graph.isFunction() ? graph.name + ": " : "") + describeNode(graph.nodes[node]));
    }
    return join({lines.begin(), lines.end()}, "\n");
}

void PrintTo(const Snapshot& snapshot, std::ostream* out)
{
    *out << '\n' << describeModel(snapshot) << '\n';
}

} // namespace gm
