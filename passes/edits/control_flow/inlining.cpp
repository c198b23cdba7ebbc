#include "edits/control_flow/control_flow.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/node_builder.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

constexpr std::int64_t kMostInlinedNodes = 2'000'000;

Attributes instantiated(const Node& node, const Attributes& callAttributes)
{
    Attributes attrs;
    for (const Attribute& attribute : node.attrs) {
        const AttrPlaceholder* open = attribute.value.placeholder();
        if (open != nullptr && callAttributes.find(open->name) == nullptr)
            decline("{} leaves {} to the call, which does not set it", node.name, attribute.name);
        if (open != nullptr)
            attrs.set(attribute.name, callAttributes[open->name]);
        // Colocation goes by names that mean nothing outside the function, and notes there were never checked.
        else if (attribute.name != kColocation && attribute.name != kShapeNotes)
            attrs.set(attribute);
    }
    return attrs;
}

/// Consumers take the results themselves. The node stays only as a NoOp for whatever is ordered through it.
void dissolve(Rewriter& rewriter, GraphEditor& graph, NodeId node, const std::vector<Port>& results)
{
    const bool hasSideEffects = !graph.controls(node).empty();
    const bool isAwaited = !graph.uses(Port{node, kControlPort}).empty();
    for (int output = 0; output < std::ssize(results); ++output) {
        Port result = results[output];
        if (hasSideEffects && !graph.uses(Port{node, output}).empty()) {
            result = NodeBuilder(graph, graph[node].name).add("Identity", {result});
            graph.addControl(result.node, node);
        }
        graph.redirect({node, output}, result);
    }
    graph.become(node, "NoOp", {});
    if (isAwaited) {
        for (const Port& result : results)
            graph.addAnchor(node, result);
    }
    removeIfUnused(rewriter, graph.id(), {node});
    removeIfUnused(rewriter, graph.id(), nodesOf(results));
}

/// A runtime never runs the rest, and outside the function it would pass for outputs.
std::vector<NodeId> nodesThatRun(const GraphEditor& body, const EffectAccount& effects)
{
    const auto isEnd = [&](NodeId id) {
        return body[id].role != NodeRole::Operation || effects.of(body[id]).mustRun();
    };
    const std::vector<bool> runs = reachedFrom(filtered(body.ids(), isEnd), body.idLimit(), [&](NodeId id, auto& open) {
        append(open, nodesOf(body.inputs(id)));
        append(open, body.controls(id));
    });
    return filtered(body.ids(), [&](NodeId id) { return runs[id]; });
}

} // namespace

BodyCopy::BodyCopy(Rewriter& rewriter, GraphEditor& into, GraphId function, const std::string& prefix,
                   const std::vector<Port>& arguments, const Attributes& callAttributes)
{
    const GraphEditor& body = rewriter.graph(function);
    if (const std::int64_t size = rewriter.effects().inlinedSize(function); size > kMostInlinedNodes)
        decline("{} leads to {}", prefix,
                size == INT64_MAX ? "a function that calls itself, so inlining would go on without end"
                                  : "so many calls that they would make millions of nodes");
    const std::vector<NodeId> ids = nodesThatRun(body, rewriter.effects());
    for (const NodeId id : ids) {
        if (body[id].role == NodeRole::Argument) {
            if (m_arguments.size() >= arguments.size() || !arguments[m_arguments.size()].exists())
                decline("the call does not give its function every argument");
            m_arguments.emplace(id, arguments[m_arguments.size()]);
        } else if (body[id].role == NodeRole::Operation) {
            nodes.push_back(into.add(prefix + "/" + body[id].name, body[id].op, {},
                                     instantiated(body[id], callAttributes), body.asSource(id)));
            m_copies[id] = nodes.back();
            into.setDevice(nodes.back(), body[id].device);
            // Two copies of a loop must not share a frame.
            if (const std::string* frame = isEnter(body[id].op) ? body[id].attrs["frame_name"].string() : nullptr)
                into.setAttr(nodes.back(), "frame_name", Attr::ofString(prefix + "/" + *frame));
        }
    }
    if (m_arguments.size() != arguments.size())
        decline("the call has more inputs than its function has arguments");
    for (const NodeId id : ids) {
        if (body[id].role == NodeRole::Operation)
            connect(into, body, id);
        else if (body[id].role == NodeRole::Result)
            results.push_back(copyOf(body, body.input(id, 0)));
    }
    // Freezing leaves functions that still list their former reads of variables as things that must run.
    if (!rewriter.effects().ofFunction(function).isPure())
        findSideEffects(rewriter, body, ids);
}

void BodyCopy::findSideEffects(Rewriter& rewriter, const GraphEditor& body, const std::vector<NodeId>& ids)
{
    for (const NodeId id : ids) {
        if (body[id].role == NodeRole::ControlResult && !body.controls(id).empty())
            sideEffects.push_back(copyOf(body, {body.controls(id).front(), 0}).node);
    }
    const bool listsThem = !sideEffects.empty();
    for (const NodeId id : ids) {
        if (body[id].role == NodeRole::Result && !listsThem && rewriter.order(body.id()).followsEffect(id))
            sideEffects.push_back(copyOf(body, body.input(id, 0)).node);
        else if (rewriter.effects().of(body[id]).mustRun() && std::ranges::none_of(body.uses(id), [&](const Use& use) {
                     return std::ranges::binary_search(ids, use.node);
                 }))
            sideEffects.push_back(m_copies.at(id));
    }
}

Port BodyCopy::copyOf(const GraphEditor& body, Port port) const
{
    if (!port.exists() || port.index < 0)
        decline("the function has a missing input");
    return body[port.node].role == NodeRole::Argument ? m_arguments.at(port.node)
                                                      : Port{m_copies.at(port.node), port.index};
}

void BodyCopy::connect(GraphEditor& into, const GraphEditor& body, NodeId original)
{
    const NodeId copy = m_copies.at(original);
    into.setInputs(copy, mapped(body.inputs(original), [&](Port input) { return copyOf(body, input); }));
    for (const NodeId source : body.controls(original)) {
        if (body[source].role == NodeRole::Argument)
            into.addAnchor(copy, m_arguments.at(source));
        else
            into.addControl(copy, m_copies.at(source));
    }
    if (body[original].inputs.empty())
        sources.push_back(copy);
}

void replaceByResults(Rewriter& rewriter, GraphEditor& graph, NodeId node, const std::vector<Port>& results)
{
    std::vector<Attr> types =
        mapped(results, [&](Port result) { return Attr::ofType(baseType(graph.typeOf(result))); });
    if (graph.isUsed(node) && !rewriter.isPublic(graph.id(), node))
        dissolve(rewriter, graph, node, results);
    else if (results.empty())
        graph.become(node, "NoOp", {});
    else if (results.size() == 1)
        graph.becomeIdentity(node, results.front(), types.front());
    else
        graph.become(node, "IdentityN", results, {{"T", Attr::ofList(std::move(types))}});
}

void inlineCall(Rewriter& rewriter, GraphId graphId, NodeId call, GraphId function, int firstArgumentSlot)
{
    GraphEditor& graph = rewriter.graph(graphId);
    const Node& node = graph[call];
    if (function == kNoGraph || function == graphId)
        decline("{} calls {}", node.name, function == kNoGraph ? "a function that the file lacks" : "its own function");
    const std::vector<Port> inputs = graph.inputs(call);
    if (std::ssize(inputs) < firstArgumentSlot || !std::ranges::all_of(inputs, &Port::exists))
        decline("{} has a missing input", node.name);
    std::vector<Port> arguments(inputs.begin() + firstArgumentSlot, inputs.end());

    // The whole body runs when and where the call would have.
    const bool isGuarded = rewriter.isGuarded(graphId, call);
    const std::vector<Port> awaited = isGuarded ? inputs : rewriter.awaitedInputs(graphId, call);
    NodeId start = kNoNode;
    if (!awaited.empty() || !graph.controls(call).empty()) {
        start = graph.addBeside(call, "/start", "NoOp", {});
        graph.addControls(start, graph.takeControls(call));
        for (const Port& input : awaited)
            graph.addAnchor(start, input);
        for (Port& argument : arguments) {
            const Attr type = Attr::ofType(baseType(graph.typeOf(argument)));
            argument = {graph.addBeside(call, "/input", "Identity", std::span(&argument, 1), {{"T", type}}), 0};
            graph.addControl(argument.node, start);
        }
    }
    const std::vector<const FunctionRef*> refs = functionRefs(node);
    const BodyCopy copy(rewriter, graph, function, node.name, arguments,
                        refs.empty() ? node.attrs : refs.front()->attrs);
    if (start != kNoNode) {
        for (const NodeId source : copy.sources)
            graph.addControl(source, start);
    }
    graph.addControls(call, copy.sideEffects);
    if (start != kNoNode && copy.results.empty())
        graph.addControl(call, start);
    replaceByResults(rewriter, graph, call, copy.results);
    removeIfUnused(rewriter, graphId, nodesOf(arguments));
    removeIfUnused(rewriter, graphId, nodesOf(inputs));
}

} // namespace gm
