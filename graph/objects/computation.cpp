#include "objects/computation.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/text.h"
#include "ops/op_kinds.h"

#include <array>
#include <numeric>
#include <set>

namespace gm {
namespace {

constexpr int kDeepestRead = 64;
constexpr std::size_t kMostSteps = 8 * kMostNodes;

std::size_t hashOfText(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

std::size_t combined(std::size_t first, std::size_t second)
{
    const std::array pair{first, second};
    return hashOfText({reinterpret_cast<const char*>(pair.data()), sizeof pair});
}

int addTerm(Computation& out, std::size_t hash, std::vector<int> operands = {}, int argument = -1)
{
    for (const int operand : operands)
        hash = combined(hash, out.terms[operand].hash);
    out.terms.push_back({hash, std::move(operands), argument});
    return static_cast<int>(out.terms.size()) - 1;
}

int addArgument(Computation& out)
{
    return addTerm(out, hashOfText("argument"), {}, out.argumentCount++);
}

/// A tensor that nothing has made gets a term of its own.
int termOf(Computation& out, const std::map<Port, int>& values, Port tensor)
{
    const int* term = findIn(values, tensor);
    return term != nullptr ? *term : addTerm(out, 0);
}

std::size_t hashOfTensor(const Tensor& tensor)
{
    std::size_t hash = combined(hashOfText(toString(tensor, 0)), hashOfText(tensor.data.view()));
    for (const std::string& text : tensor.strings)
        hash = combined(hash, hashOfText(text));
    return hash;
}

/// Terms that have one hash have the same form, so only the arguments are left to pair.
std::optional<std::vector<int>> pairArguments(const Computation& one, const Computation& other,
                                              const std::vector<int>& results)
{
    std::vector<std::pair<int, int>> open;
    for (std::size_t nth = 0; nth < results.size(); ++nth)
        open.emplace_back(one.results[nth], other.results[results[nth]]);
    std::vector<int> places(one.argumentCount, -1);
    std::set<std::pair<int, int>> seen;
    std::set<int> taken;
    while (!open.empty()) {
        const auto pair = takeLast(open);
        const Computation::Term& left = one.terms[pair.first];
        const Computation::Term& right = other.terms[pair.second];
        if (left.hash != right.hash || left.operands.size() != right.operands.size())
            return std::nullopt;
        if (!seen.insert(pair).second)
            continue;
        if (left.argument >= 0 && places[left.argument] != right.argument) {
            if (places[left.argument] >= 0 || !taken.insert(right.argument).second)
                return std::nullopt;
            places[left.argument] = right.argument;
        }
        for (std::size_t nth = 0; nth < left.operands.size(); ++nth)
            open.emplace_back(left.operands[nth], right.operands[nth]);
    }
    return places;
}

bool areComparable(const Computation& one, const Computation& other)
{
    return one.isComplete && other.isComplete && one.effects == other.effects &&
           one.argumentCount == other.argumentCount && one.results.size() == other.results.size();
}

std::vector<int> resultsByHash(const Computation& computation)
{
    std::vector<int> order(computation.results.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int nth) { return computation.terms[computation.results[nth]].hash; });
    return order;
}

} // namespace

std::optional<Correspondence> correspondence(const Computation& one, const Computation& other)
{
    if (!areComparable(one, other))
        return std::nullopt;
    const std::vector<int> left = resultsByHash(one);
    const std::vector<int> right = resultsByHash(other);
    std::vector<int> results(left.size());
    for (std::size_t nth = 0; nth < left.size(); ++nth)
        results[left[nth]] = right[nth];
    std::optional<std::vector<int>> arguments = pairArguments(one, other, results);
    return arguments ? std::optional(Correspondence{*std::move(arguments), results}) : std::nullopt;
}

bool isSameComputation(const Computation& one, const Computation& other)
{
    const std::optional<Correspondence> places = correspondence(one, other);
    const auto isInOrder = [](const std::vector<int>& list) {
        return std::ranges::all_of(list, [&](const int& place) { return place < 0 || place == &place - list.data(); });
    };
    return places && isInOrder(places->arguments) && isInOrder(places->results);
}

std::vector<bool> nodesBetween(const GraphIndex& index, const std::vector<Port>& inputs, const BoundTensors& bound,
                               std::vector<NodeId> outputs)
{
    const std::set<Port> fed(inputs.begin(), inputs.end());
    const auto isGiven = [&](Port port) { return fed.contains(port) || bound.contains(port); };
    const auto step = [&](NodeId id, std::vector<NodeId>& open) {
        append(open, mapped(index.inputs(id), [&](Port input) { return isGiven(input) ? kNoNode : input.node; }));
        append(open, index.controls(id));
    };
    return reachedFrom(std::move(outputs), index.idLimit(), step,
                       [&](NodeId id) { return isGiven({id, 0}) && index.outputTypes(id).size() == 1; });
}

ComputationReader::ComputationReader(const Analysis& model, BoundTensors bound)
    : m_model(model), m_bound(std::move(bound))
{
    for (const auto& [port, object] : m_bound)
        m_tensorOfObject.emplace(object, port);
}

/// A constant goes by its value, which an edit may change.
int ComputationReader::termOfObject(Computation& out, int object)
{
    const GraphIndex& index = m_model.main().index;
    const auto tensor = m_tensorOfObject.find(object);
    if (tensor != m_tensorOfObject.end() && index.op(tensor->second.node) == "Const")
        return addTerm(out, 0, {addTerm(out, hashOfNode(index, tensor->second.node, 0))});
    return addTerm(out, combined(hashOfText("object"), object));
}

std::size_t ComputationReader::hashOfAttr(const Attr& attr, int depth)
{
    if (const Tensor* tensor = attr.tensor())
        return hashOfTensor(*tensor);
    if (const std::string* text = attr.string())
        return hashOfText(*text);
    if (const float* number = attr.real())
        return std::hash<float>()(*number);
    if (const FunctionRef* function = attr.function())
        return hashOfBody(m_model.ops().findFunction(function->name), depth + 1);
    std::size_t hash = attr.isList() ? 0 : hashOfText(toString(attr));
    for (const Attr& item : attr.items())
        hash = combined(hash, hashOfAttr(item, depth));
    return hash;
}

std::size_t ComputationReader::hashOfNode(const GraphIndex& index, NodeId id, int depth)
{
    const Node& node = index[id];
    if (const auto known = m_nodeHashes.find(&node); known != m_nodeHashes.end())
        return known->second;
    std::size_t hash = hashOfText(node.op);
    const OpSignature* op = index.signature(id);
    for (const Attribute& attribute : node.attrs) {
        const AttrSignature* declared = op != nullptr ? op->findAttr(attribute.name) : nullptr;
        const bool isNote = attribute.name.starts_with('_') || attribute.name == "output_shapes";
        if (!isNote && (declared == nullptr || declared->defaultValue != attribute.value))
            hash += combined(hashOfText(attribute.name), hashOfAttr(attribute.value, depth));
    }
    return m_nodeHashes[&node] = hash;
}

/// For a branch or the body of a loop, whose arguments go by their positions.
std::size_t ComputationReader::hashOfBody(GraphId function, int depth)
{
    if (function == kNoGraph || !m_bodyHashes.emplace(function, 0).second)
        return m_bodyHashes[function];
    Computation body;
    std::vector<int> arguments(nodesWithRole(m_model.graph(function).index.graph(), NodeRole::Argument).size());
    for (std::size_t nth = 0; nth < arguments.size(); ++nth)
        arguments[nth] = addTerm(body, combined(hashOfText("position"), nth));
    const std::vector<int> results = readCall(body, function, arguments, depth);
    const int whole = addTerm(body, body.effects, results);
    return m_bodyHashes[function] = body.terms[whole].hash;
}

std::vector<int> ComputationReader::readCall(Computation& out, GraphId function, const std::vector<int>& arguments,
                                             int depth)
{
    const GraphIndex& index = m_model.graph(function).index;
    m_steps += index.ids().size();
    if (depth > kDeepestRead || m_steps > kMostSteps) {
        out.isComplete = false;
        return {};
    }
    Values values;
    const std::vector<NodeId> parameters = nodesWithRole(index.graph(), NodeRole::Argument);
    for (std::size_t nth = 0; nth < std::min(parameters.size(), arguments.size()); ++nth)
        values[{parameters[nth], 0}] = arguments[nth];
    for (const NodeId id : index.order()) {
        if (index[id].role == NodeRole::Operation)
            readNode(out, index, id, values, depth);
    }
    return mapped(nodesWithRole(index.graph(), NodeRole::Result),
                  [&](NodeId id) { return termOf(out, values, index.input(id, 0)); });
}

void ComputationReader::readNode(Computation& out, const GraphIndex& index, NodeId id, Values& values, int depth)
{
    std::vector<int> operands = mapped(index.inputs(id), [&](Port input) { return termOf(out, values, input); });
    const std::string& op = index.op(id);
    const std::optional<Call> call = callOf(index[id], m_model.ops());
    std::vector<int> results;
    if (call && call->kind == CallKind::Plain && call->functions.front() != kNoGraph) {
        results = readCall(out, call->functions.front(), operands, depth + 1);
    } else if (isOneOf(op, {"Identity", "IdentityN", "NoOp"})) {
        results = operands;
    } else {
        // The message of an assertion holds the names of nodes.
        if (op == "Assert")
            operands.resize(std::min<std::size_t>(operands.size(), 1));
        // A read gives another value after a write than before it.
        for (const NodeId awaited : index.controls(id)) {
            if (const auto write = values.find({awaited, kControlPort}); write != values.end())
                operands.push_back(write->second);
        }
        const int term = addTerm(out, hashOfNode(index, id, depth), std::move(operands));
        if (isVariableWrite(op))
            values.emplace(Port{id, kControlPort}, term);
        for (std::size_t port = 0; port < index.outputTypes(id).size(); ++port)
            results.push_back(addTerm(out, port, {term}));
        // The body of a loop reaches the results only over its back edge.
        if (results.empty() || op == "NextIteration")
            out.effects += out.terms[term].hash;
    }
    for (int port = 0; port < std::ssize(results); ++port)
        values.emplace(Port{id, port}, results[port]);
}

Computation ComputationReader::ofMainGraph(const std::vector<Port>& inputs, const std::vector<Port>& outputs,
                                           const std::vector<NodeId>& ops)
{
    const GraphIndex& index = m_model.main().index;
    Computation out;
    Values values;
    m_steps = 0;
    for (const Port& input : inputs)
        values.emplace(input, addArgument(out));
    for (const auto& [port, object] : m_bound)
        values.emplace(port, termOfObject(out, object));
    std::vector<NodeId> ends = nodesOf(outputs);
    append(ends, ops);
    const std::vector<bool> isNeeded = nodesBetween(index, inputs, m_bound, std::move(ends));
    for (const NodeId id : index.order()) {
        if (isNeeded[id])
            readNode(out, index, id, values, 0);
    }
    out.results = mapped(outputs, [&](Port output) { return termOf(out, values, output); });
    return out;
}

Computation ComputationReader::ofFunction(const std::string& name, const std::vector<int>& boundObjects)
{
    const GraphId function = m_model.ops().findFunction(name);
    if (function == kNoGraph)
        return {.isComplete = false};
    Computation out;
    m_steps = 0;
    const std::size_t count = nodesWithRole(m_model.graph(function).index.graph(), NodeRole::Argument).size();
    std::vector<int> arguments;
    while (arguments.size() + boundObjects.size() < count)
        arguments.push_back(addArgument(out));
    for (const int object : boundObjects)
        arguments.push_back(termOfObject(out, object));
    out.results = readCall(out, function, arguments, 0);
    return out;
}

} // namespace gm
