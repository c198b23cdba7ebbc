#include "edits/variables/variables.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "edits/cleanup/pruning.h"
#include "ops/op_kinds.h"

#include <array>

namespace gm {
namespace {

bool isVariableType(DType type)
{
    return type == DType::Resource || isRef(type);
}

class ChainRetyper {
public:
    ChainRetyper(Rewriter& rewriter, DType type) : m_rewriter(rewriter), m_type(type) {}

    void run(GraphId graph, NodeId node, int slot)
    {
        m_open.push_back({graph, {node, slot}});
        while (!m_open.empty()) {
            const auto [graphId, use] = takeLast(m_open);
            retypeUse(m_rewriter.graph(graphId), use);
        }
    }

private:
    /// The tensor now carries the value, so its consumers are next.
    void follow(GraphEditor& graph, Port port)
    {
        // The recorded shape was that of a scalar handle, and TensorFlow would refuse it.
        for (const std::string_view note :
             {kShapeNotes, std::string_view("_handle_dtypes"), std::string_view("_handle_shapes")})
            graph.removeAttr(port.node, note);
        for (const Use& use : graph.uses(port))
            m_open.emplace_back(graph.id(), use);
    }

    /// Where several tensors meet, all of them must be this frozen variable's like.
    void requireFrozen(GraphEditor& graph, Port port, NodeId meeting)
    {
        const TensorFacts facts = m_rewriter.facts(graph.id(), port);
        const bool isFrozenHandle = facts.contents && facts.contents->isFrozen && facts.contents->dtype == m_type;
        const bool closesLoop = port.exists() && isNextIteration(graph[port.node].op);
        if (baseType(facts.dtype) != m_type && !isFrozenHandle && !closesLoop)
            decline("{} also takes a variable that was not frozen", graph[meeting].name);
    }

    void retypeUse(GraphEditor& graph, const Use& use)
    {
        const Node& node = graph[use.node];
        const DType expected = graph.expectedType(use.node, use.slot);
        if (expected == DType::Unknown)
            decline("{} ({}) takes the variable, and what it needs is unknown", node.name, node.op);
        if (!isVariableType(expected))
            return;
        if (node.role == NodeRole::Result)
            retypeResult(graph, use.node);
        else if (isForwarder(node.op))
            retypeForwarder(graph, use.node);
        else if (node.op == "IdentityN")
            retypeListed(graph, use.node, "T", use.slot, true);
        else if (const std::optional<Call> call = callOf(node, m_rewriter.analysis().ops()))
            retypeCall(graph, use, *call);
        else if (isVariableWrite(node.op))
            decline("{} ({}) still writes to the variable", node.name, node.op);
        else
            replaceReader(graph, use.node);
    }

    void retypeForwarder(GraphEditor& graph, NodeId id)
    {
        const std::string op = graph[id].op;
        if (isMerge(op)) {
            for (const Port& input : graph.inputs(id))
                requireFrozen(graph, input, id);
        }
        if (op.starts_with("Ref"))
            graph.setOp(id, op.substr(std::string_view("Ref").size()));
        graph.setAttr(id, "T", Attr::ofType(m_type));
        follow(graph, {id, 0});
        if (isSwitch(op))
            follow(graph, {id, 1});
    }

    void retypeListed(GraphEditor& graph, NodeId id, std::string_view attribute, int position, bool isOutput)
    {
        const std::span<const Attr> items = graph[id].attrs[attribute].items();
        if (position < 0 || position >= std::ssize(items) || items[position] == Attr::ofType(m_type))
            return;
        graph.setItem(id, attribute, position, Attr::ofType(m_type));
        graph.removeAttr(id, "_read_only_resource_inputs");
        if (!isOutput)
            return;
        if (position < std::ssize(graph[id].attrs["output_shapes"].items()))
            graph.setItem(id, "output_shapes", position, Attr::ofShape({}));
        follow(graph, {id, position});
    }

    /// Calls `visit` with each node that calls the function.
    template <typename Visit>
    void forEachCaller(GraphId function, const Visit& visit)
    {
        const Analysis& analysis = m_rewriter.analysis();
        for (const auto& [callerGraph, id] : m_rewriter.callersOf(function)) {
            const Node& node = analysis.graph(callerGraph).index[id];
            const std::optional<Call> call = callOf(node, analysis.ops());
            if (!call)
                decline("{} uses the same function, and needs it unchanged", node.name);
            visit(m_rewriter.graph(callerGraph), id, *call);
        }
    }

    void retypeCall(GraphEditor& graph, const Use& use, const Call& call)
    {
        const int position = use.slot - call.firstArgumentSlot;
        retypeListed(graph, use.node, call.kind == CallKind::Loop ? "T" : "Tin", position, call.kind == CallKind::Loop);
        for (const GraphId function : call.functions) {
            if (function == kNoGraph || position < 0)
                decline("{} calls a function that the file lacks", graph[use.node].name);
            const std::vector<NodeId>& arguments = m_rewriter.endsOf(function, NodeRole::Argument);
            GraphEditor& body = m_rewriter.graph(function);
            if (position >= std::ssize(arguments) || !isVariableType(body.typeOf({arguments[position], 0})))
                continue;
            forEachCaller(function, [&](GraphEditor& caller, NodeId id, const Call& other) {
                requireFrozen(caller, caller.input(id, position + other.firstArgumentSlot), id);
            });
            body.setAttr(arguments[position], "T", Attr::ofType(m_type));
            follow(body, {arguments[position], 0});
        }
    }

    void retypeResult(GraphEditor& body, NodeId result)
    {
        body.setAttr(result, "T", Attr::ofType(m_type));
        const std::vector<NodeId>& results = m_rewriter.endsOf(body.id(), NodeRole::Result);
        const auto position = static_cast<int>(std::ranges::lower_bound(results, result) - results.begin());
        forEachCaller(body.id(), [&](GraphEditor& caller, NodeId id, const Call& call) {
            if (call.kind == CallKind::Branches)
                requireFrozen(caller, {id, position}, id);
            if (caller[id].attrs.find("Tout") != nullptr)
                retypeListed(caller, id, "Tout", position, true);
            else if (call.kind == CallKind::Plain)
                follow(caller, {id, position});
        });
    }

    void replaceReader(GraphEditor& graph, NodeId id)
    {
        const Node& node = graph[id];
        const std::vector<Port> inputs = graph.inputs(id);
        const Attr type = Attr::ofType(m_type);
        if (const DType* read = node.attrs["dtype"].type(); read != nullptr && *read != m_type)
            decline("{} reads the variable as {}, but it was frozen as {}", node.name, toString(*read),
                    toString(m_type));

        if (node.op == "ReadVariableOp") {
            graph.become(id, "Identity", inputs, {{"T", type}});
        } else if (node.op == "ResourceGather" && inputs.size() == 2) {
            replaceGather(graph, id, inputs);
        } else if (node.op == "ResourceGatherNd") {
            graph.become(id, "GatherNd", inputs, {{"Tparams", type}});
        } else if (node.op == "VariableShape") {
            graph.become(id, "Shape", inputs, {{"T", type}});
        } else if (opIs(node.op, OpKind::InitializationTest)) {
            graph.becomeConstant(id, makeTensor(DType::Bool, Shape::scalar(), std::array{1.0}));
            graph.addAnchor(id, inputs.front());
        } else if (node.op == "DisableCopyOnRead" || node.op == "DestroyResourceOp") {
            graph.become(id, "NoOp", {});
            graph.addAnchor(id, inputs.front());
        } else {
            decline("{} ({}) needs a resource, and no constant can stand for that", node.name, node.op);
        }
    }

    void replaceGather(GraphEditor& graph, NodeId id, const std::vector<Port>& inputs)
    {
        std::int64_t axis = valueOr(graph.attr(id, "batch_dims").integer());
        if (axis < 0) {
            const int rank = m_rewriter.facts(graph.id(), inputs[1]).shape.rank();
            if (rank < 0)
                decline("{} counts its batch axes from the end of indices of unknown rank", graph[id].name);
            axis += rank;
        }
        const NodeId constant = graph.addConstant(
            graph[id].name + "/axis", makeTensor(DType::Int32, Shape::scalar(), std::array{static_cast<double>(axis)}),
            graph.asSource(id));
        if (m_rewriter.isGuarded(graph.id(), id))
            graph.addAnchor(constant, inputs[1]);
        graph.become(id, "GatherV2", std::array{inputs[0], inputs[1], Port{constant, 0}},
                     {{"Tparams", Attr::ofType(m_type)}, {"Taxis", Attr::ofType(DType::Int32)}});
    }

    Rewriter& m_rewriter;
    DType m_type;
    std::vector<std::pair<GraphId, Use>> m_open;
};

} // namespace

void retypeFrozenChain(Rewriter& rewriter, GraphId graph, NodeId node, int slot)
{
    const GraphEditor& editor = rewriter.graph(graph);
    const DType type = editor.typeOf(editor.input(node, slot));
    if (type == DType::Unknown || isVariableType(type))
        decline("input {} of {} is no frozen value", slot, editor[node].name);
    ChainRetyper(rewriter, type).run(graph, node, slot);
}

TrainingWrites::TrainingWrites(Rewriter& rewriter)
    : m_rewriter(rewriter), m_model(rewriter.analyseStrictly()), m_writes(*m_model, rewriter.endpoints().outputs)
{
}

std::vector<NodeId> writersBehind(const GraphEditor& graph, NodeId node)
{
    std::vector<NodeId> writers;
    std::set<NodeId> seen{node};
    for (std::vector<NodeId> open{node}; !open.empty();) {
        const NodeId id = takeLast(open);
        if (isVariableWrite(graph[id].op))
            writers.push_back(id);
        if (!isVariableType(graph.typeOf({id, 0})))
            continue;
        // A write to a reference hands the reference on too.
        for (const Use& use : graph.uses(id)) {
            const bool takesVariable =
                use.slot == 0 || isMerge(graph[use.node].op) || isOptimizerStep(graph[use.node].op);
            if (!use.isControl() && takesVariable && seen.insert(use.node).second)
                open.push_back(use.node);
        }
    }
    return writers;
}

std::string TrainingWrites::drop(GraphId graphId, NodeId write)
{
    GraphEditor& graph = m_rewriter.graph(graphId);
    if (graphId != kMainGraph)
        decline("{} writes inside a function; inline the calls first", graph[write].name);
    if (m_model->snapshot().main().nodes.find(write) == nullptr || graph.inputs(write).size() < 2 ||
        m_writes.variableOf(write) == kNoNode)
        decline("{} is no write that can be judged", graph[write].name);
    const VariableWrites::Verdict verdict = m_writes.judge(write);
    if (verdict.isState)
        decline("{}, so it is real state. The pass expose-state makes an input and an output of it", verdict.reason);

    const std::vector<Port> inputs = graph.inputs(write);
    const std::string op = graph[write].op;
    const Attr type = graph[write].attrs.find("T") != nullptr ? graph[write].attrs["T"] : graph[write].attrs["dtype"];
    // Where others wait for it or take its result, a node of the same name computes what the variable would have held.
    if (graph.uses(write).empty())
        graph.remove(write);
    else if (opIs(op, OpKind::Increment))
        graph.become(write, op.starts_with("AssignAdd") ? "Add" : "Sub", inputs, {{"T", type}});
    else
        graph.becomeIdentity(write, inputs[opIs(op, OpKind::Overwrite) ? 1 : 0], type);
    removeIfUnused(m_rewriter, graphId, nodesOf(inputs));
    return verdict.reason;
}

} // namespace gm
