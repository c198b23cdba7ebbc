#include "analysis/interface.h"
#include "script/api.h"
#include "script/lua_attrs.h"
#include "script/prelude.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace gm {
namespace {

/// Weights are left out, as a script cannot read them either.
bool hasInfiniteConstant(const GraphEditor& graph)
{
    constexpr Dim kMostElements = 1 << 16;
    return std::ranges::any_of(graph.withOp([](std::string_view op) { return op == "Const"; }), [&](NodeId id) {
        const Tensor* value = graph[id].attrs["value"].tensor();
        if (value == nullptr || !isFloat(value->dtype) || !value->dataFitsShape() ||
            value->storedCount() > kMostElements)
            return false;
        return std::ranges::any_of(std::views::iota(Dim{0}, value->storedCount()),
                                   [&](Dim at) { return std::isinf(value->numberAt(at)); });
    });
}

int targetHasOpList(const Method& call)
{
    const Analysis& analysis = call.rewriter.analysis();
    return call.pushBoolean(analysis.target().hasOpList(analysis.snapshot().dialect));
}

constexpr auto kGraphFields = std::to_array<Field>({
    {"name",
     [](const Method& call) {
         const auto& graph = call.rewriter.analysis().snapshot().graphs[call.self.graph];
         return call.pushText(graph ? graph->name : "");
     }},
    {"target", [](const Method& call) { return call.pushText(call.rewriter.analysis().target().name); }},
    {"target_has_op_list", targetHasOpList},
    {"is_for_converter", targetHasOpList},
    {"is_ir",
     [](const Method& call) {
         return call.pushBoolean(call.rewriter.analysis().snapshot().dialect == Dialect::OpenVino);
     }},
    {"has_object_graph",
     [](const Method& call) {
         const auto& metadata = call.rewriter.analysis().snapshot().metadata;
         return call.pushBoolean(metadata && metadata->hasObjectGraph && !call.rewriter.variables().areFrozen);
     }},
    {"version",
     [](const Method& call) {
         return lua_pushinteger(call.lua, call.rewriter.base().snapshot().versions.producer), 1;
     }},
    {"has_infinity", [](const Method& call) { return call.pushBoolean(hasInfiniteConstant(call.graph)); }},
    {"is_function", [](const Method& call) { return call.pushBoolean(call.self.graph != kMainGraph); }},
});

int nodes(const Method& call)
{
    std::set<std::string, std::less<>> ops;
    for (int position = 1; position < call.argumentCount; ++position)
        ops.insert(call.argument(position).string());
    return call.pushNodes(ops.empty() ? call.graph.ids()
                                      : call.graph.withOp([&](std::string_view op) { return ops.contains(op); }));
}

int find(const Method& call)
{
    return call.pushNode(call.graph.find(call.argument(1).string()));
}

int node(const Method& call)
{
    // A function's results have names that no input can mean.
    const std::string name = call.argument(1).string();
    if (call.graph.find(name) == kNoNode) {
        for (const NodeId id : call.graph.ids()) {
            if (call.graph[id].name == name)
                return call.pushNode(id);
        }
    }
    return call.pushNode(call.readNode(call.argument(1)));
}

int tensor(const Method& call)
{
    const Port port = call.readTensor(call.argument(1));
    const std::size_t count = call.graph.outputTypes(port.node).size();
    if (port.index > 0 && count > 0 && std::cmp_greater_equal(port.index, count))
        throw ScriptError(fmt::format("{} has no output {}", call.graph[port.node].name, port.index));
    return call.pushTensor(port);
}

int graphs(const Method& call)
{
    pushList(call.lua, call.rewriter.graphIds(), [&](GraphId id) { pushGraphObject(call.lua, id); });
    return 1;
}

int graphNamed(const Method& call)
{
    const std::string name = call.argument(1).stringOr("");
    for (const GraphId id : call.rewriter.graphIds()) {
        if (call.rewriter.base().snapshot().graphs[id]->name == name) {
            pushGraphObject(call.lua, id);
            return 1;
        }
    }
    throw ScriptError("there is no function " + name);
}

int graphInputs(const Method& call)
{
    std::vector<NodeId> ids = call.self.graph == kMainGraph ? call.rewriter.endpoints().inputs : std::vector<NodeId>();
    std::erase_if(ids, [&](NodeId id) { return !call.graph.has(id); });
    return call.pushNodes(ids);
}

int graphOutputs(const Method& call)
{
    std::vector<Port> ports = call.self.graph == kMainGraph ? call.rewriter.endpoints().outputs : std::vector<Port>();
    if (call.self.graph == kMainGraph && !call.argument(1).isNil())
        ports = interfaceOf(call.rewriter.base()).outputsOf(call.argument(1).string());
    std::erase_if(ports, [&](Port port) { return !call.graph.has(port.node); });
    return call.pushTensors(ports);
}

int signature(const Method& call)
{
    const std::string name = call.argument(1).string();
    const Analysis& model = call.rewriter.analysis();
    const OpSignature* op = call.argument(2).isTrue() ? model.ops().findSignature(name) : model.target().findOp(name);
    if (op == nullptr)
        return 0;
    pushSignature(call.lua, *op);
    return 1;
}

/// A new node comes from `this`, if a rule or a repair is at work in that graph.
std::shared_ptr<const Provenance> currentSource(const Method& call)
{
    pushSharedGlobals(call.lua);
    const Handle* current = Handle::in(LuaValue(call.lua, -1)["this"], ObjectType::Node);
    const bool isHere = current != nullptr && current->graph == call.self.graph && call.graph.has(current->port.node);
    return isHere ? call.graph.asSource(current->port.node) : nullptr;
}

int addToGraph(const Method& call)
{
    const std::string op = call.argument(2).string();
    return call.pushNode(call.graph.add(call.argument(1).string(), op, call.readTensors(call.argument(3)),
                                        call.readAttributes(call.argument(4), op), currentSource(call)));
}

int constantInGraph(const Method& call)
{
    Tensor value = gm::readTensor(readType(call.argument(2)), call.argument(3), call.argument(4));
    return call.pushNode(call.graph.addConstant(call.argument(1).string(), std::move(value), currentSource(call)));
}

int reshaped(const Method& call)
{
    const NodeId id = call.readNode(call.argument(1));
    const Node& constant = call.graph[id];
    const Tensor* value = constant.attrs["value"].tensor();
    const Shape shape = readShape(call.argument(2));
    if (value == nullptr || value->shape.elementCount() != shape.elementCount())
        decline("{} is no constant that fills {}", constant.name, toString(shape));
    Tensor copy = *value;
    copy.shape = shape;
    return call.pushNode(call.graph.addConstant(constant.name + "/reshaped", std::move(copy), call.graph.asSource(id)));
}

int remove(const Method& call)
{
    const NodeId id = call.readNode(call.argument(1));
    if (const std::vector<Use> uses = call.graph.uses(id); !uses.empty() && !call.argument(2).isTrue())
        throw ScriptError(
            fmt::format("{} is still used by {}", call.graph[id].name, call.graph[uses.front().node].name));
    call.graph.remove(id);
    return 0;
}

int refresh(const Method& call)
{
    call.rewriter.refresh();
    return 0;
}

template <int (*Function)(const Method&)>
constexpr lua_CFunction kGraphMethod = method<Function, ObjectType::Graph>;

} // namespace

void defineGraphType(lua_State* lua)
{
    std::vector<luaL_Reg> methods = graphPrimitives();
    methods.insert(methods.end(), {
                                      {"nodes", kGraphMethod<nodes>},
                                      {"find", kGraphMethod<find>},
                                      {"node", kGraphMethod<node>},
                                      {"tensor", kGraphMethod<tensor>},
                                      {"graphs", kGraphMethod<graphs>},
                                      {"graph", kGraphMethod<graphNamed>},
                                      {"inputs", kGraphMethod<graphInputs>},
                                      {"outputs", kGraphMethod<graphOutputs>},
                                      {"signature", kGraphMethod<signature>},
                                      {"add", kGraphMethod<addToGraph>},
                                      {"constant", kGraphMethod<constantInGraph>},
                                      {"reshaped", kGraphMethod<reshaped>},
                                      {"remove", kGraphMethod<remove>},
                                      {"refresh", kGraphMethod<refresh>},
                                  });
    defineType(lua, ObjectType::Graph, methods, kGraphFields);
    lua_pop(lua, 1);
}

} // namespace gm
