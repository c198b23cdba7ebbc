#include "script/api.h"

#include "base/text.h"
#include "ops/dialect.h"
#include "script/lua_attrs.h"

#include <algorithm>

namespace gm {
namespace {

/// In the order of ObjectType: as getmetatable gives it, and as a sentence does.
constexpr std::array kTypeNames{"Graph", "Node", "Tensor"};
constexpr std::array kTypeWords{"graph", "node", "tensor"};

Handle selfOf(lua_State* lua, ObjectType type)
{
    const Handle* handle = Handle::in({lua, 1}, type);
    if (handle == nullptr)
        throw ScriptError(fmt::format("expected a {}: call methods with a colon, as in object:method()",
                                      kTypeNames[static_cast<int>(type)]));
    return *handle;
}

/// The stack has the object, the key, and the Field of that name if there is one.
int readField(lua_State* lua)
{
    const ObjectType type = static_cast<const Handle*>(lua_touserdata(lua, 1))->type;
    if (const auto* field = static_cast<const Field*>(lua_touserdata(lua, 3)))
        return field->push(Method(lua, type));
    throw ScriptError(
        fmt::format("a {} has no field {}", kTypeWords[static_cast<int>(type)], LuaValue(lua, 2).string()));
}

int indexObject(lua_State* lua)
{
    lua_pushvalue(lua, 2);
    return lua_rawget(lua, lua_upvalueindex(1)) == LUA_TFUNCTION ? 1 : briefCall(lua, readField);
}

int nameOfObject(lua_State* lua)
{
    lua_getfield(lua, 1, "name");
    return 1;
}

[[noreturn]] void rejectName(const GraphEditor& graph, const std::string& name)
{
    std::vector<std::string_view> names;
    for (const NodeId id : graph.ids())
        names.push_back(graph[id].name);
    const std::vector<std::string> near = closestNames(name, names);
    throw ScriptError(
        fmt::format("there is no node {}{}", name, near.empty() ? "" : ". Did you mean " + join(near, " or ") + "?"));
}

} // namespace

const Handle* Handle::in(const LuaValue& value, ObjectType type)
{
    // A script has no way to make other userdata.
    const auto* handle = static_cast<const Handle*>(value.userdata());
    return handle != nullptr && handle->type == type ? handle : nullptr;
}

void LuaObjects::setMetatable(lua_State* lua, ObjectType type)
{
    m_types[static_cast<int>(type)].metatable = luaL_ref(lua, LUA_REGISTRYINDEX);
}

int& LuaObjects::placeOf(const Handle& handle)
{
    if (handle.port.index != 0)
        return m_laterOutputs[handle];
    const auto itemOf = [](auto& items, std::size_t position) -> auto& {
        if (position >= items.size())
            items.resize(position + 1);
        return items[position];
    };
    return itemOf(itemOf(m_types[static_cast<int>(handle.type)].usual, handle.graph), handle.port.node + 1);
}

void LuaObjects::push(lua_State* lua, const Handle& handle)
{
    int& place = placeOf(handle);
    if (place != 0)
        return void(lua_rawgeti(lua, LUA_REGISTRYINDEX, place));
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    new (lua_newuserdatauv(lua, sizeof(Handle), 0)) Handle(handle);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, m_types[static_cast<int>(handle.type)].metatable);
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    place = luaL_ref(lua, LUA_REGISTRYINDEX);
}

bool ScriptRun::attempt(const std::function<void()>& edits)
{
    const std::optional<std::string> reason = rewriter.attempt(edits);
    if (reason && declined.insert(*reason).second)
        report.declined.push_back(*reason);
    return !reason;
}

void pushGraphObject(lua_State* lua, GraphId graph)
{
    ScriptRun::of(lua).objects.push(lua, {ObjectType::Graph, graph});
}

void pushNodeObject(lua_State* lua, GraphId graph, NodeId node)
{
    ScriptRun::of(lua).objects.push(lua, {ObjectType::Node, graph, {node, 0}});
}

void pushTensorObject(lua_State* lua, GraphId graph, Port tensor)
{
    ScriptRun::of(lua).objects.push(lua, {ObjectType::Tensor, graph, tensor});
}

std::vector<Port> wholeInputsOf(const GraphEditor& graph, NodeId node)
{
    std::vector<Port> inputs = graph.inputs(node);
    if (!std::ranges::all_of(inputs, &Port::exists))
        decline("{} has a missing input", graph[node].name);
    return inputs;
}

void defineType(lua_State* lua, ObjectType type, std::span<const luaL_Reg> methods, std::span<const Field> fields)
{
    lua_newtable(lua);
    for (const char* key : {"__name", "__metatable"})
        setField(lua, key, kTypeNames[static_cast<int>(type)]);
    lua_pushcfunction(lua, nameOfObject);
    lua_setfield(lua, -2, "__tostring");
    lua_newtable(lua);
    for (const luaL_Reg& entry : methods) {
        lua_pushcfunction(lua, entry.func);
        lua_setfield(lua, -2, entry.name);
    }
    for (const Field& field : fields) {
        lua_pushlightuserdata(lua, const_cast<Field*>(&field));
        lua_setfield(lua, -2, field.name);
    }
    lua_pushcclosure(lua, indexObject, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushvalue(lua, -1);
    ScriptRun::of(lua).objects.setMetatable(lua, type);
}

Method::Method(lua_State* state, ObjectType type)
    : lua(state), argumentCount(lua_gettop(state)), self(selfOf(state, type)), rewriter(ScriptRun::of(state).rewriter),
      graph(rewriter.graph(self.graph)), node(self.port.node)
{
}

int Method::slotArgument(int position) const
{
    return argument(position).isNil()
               ? 0
               : static_cast<int>(std::clamp<std::int64_t>(argument(position).integer(), -1, INT32_MAX));
}

Port Method::readTensor(const LuaValue& value) const
{
    if (value.type() == LUA_TSTRING) {
        // Names in IR may hold a colon.
        const Input named = graph.find(value.string()) != kNoNode ? Input{value.string()} : parseInput(value.string());
        if (graph.find(named.node) == kNoNode)
            rejectName(graph, named.node);
        return {graph.find(named.node), std::max(named.port, 0)};
    }
    const Handle* handle = Handle::in(value, ObjectType::Tensor);
    if (handle == nullptr)
        handle = Handle::in(value, ObjectType::Node);
    if (handle == nullptr)
        value.reject("a node, a tensor or a name");
    if (handle->graph != self.graph)
        throw ScriptError("the node belongs to another graph");
    if (!graph.has(handle->port.node))
        throw ScriptError("the node has been removed");
    return handle->port;
}

std::vector<Port> Method::readTensors(const LuaValue& list) const
{
    std::vector<Port> ports;
    list.forEachItem([&](const LuaValue& item) { ports.push_back(readTensor(item)); });
    return ports;
}

Attributes Method::readAttributes(const LuaValue& table, std::string_view op) const
{
    // Lua walks a table in an order that changes from run to run, and the saved bytes should not.
    std::map<std::string, Attr> sorted;
    const OpSignature* signature = rewriter.analysis().ops().findSignature(op);
    table.forEachField([&](const std::string& name, const LuaValue& value) {
        sorted[name] =
            rewriter.base().dialect().declaresPorts ? readLayerAttr(value, name) : readAttr(value, signature, name);
    });
    Attributes attrs;
    for (auto& [name, value] : sorted)
        attrs.set(name, std::move(value));
    return attrs;
}

int Method::pushNode(NodeId id) const
{
    if (id == kNoNode)
        lua_pushnil(lua);
    else
        pushNodeObject(lua, self.graph, id);
    return 1;
}

int Method::pushTensor(Port tensor) const
{
    if (tensor.exists())
        pushTensorObject(lua, self.graph, tensor);
    else
        lua_pushnil(lua);
    return 1;
}

int Method::pushNodes(const std::vector<NodeId>& ids) const
{
    pushList(lua, ids, [&](NodeId id) { pushNode(id); });
    return 1;
}

int Method::pushTensors(const std::vector<Port>& tensors) const
{
    pushList(lua, tensors, [&](Port tensor) { pushTensor(tensor); });
    return 1;
}

int Method::pushUses(const std::vector<Use>& uses) const
{
    pushList(lua, uses, [&](const Use& use) {
        lua_createtable(lua, 0, 3);
        pushNode(use.node);
        lua_setfield(lua, -2, "node");
        if (use.isControl())
            return;
        lua_pushinteger(lua, use.slot);
        lua_setfield(lua, -2, "input");
        lua_pushinteger(lua, use.port);
        lua_setfield(lua, -2, "output");
    });
    return 1;
}

int Method::pushBoolean(bool value) const
{
    lua_pushboolean(lua, value ? 1 : 0);
    return 1;
}

int Method::pushText(std::string_view text) const
{
    pushString(lua, text);
    return 1;
}

} // namespace gm
