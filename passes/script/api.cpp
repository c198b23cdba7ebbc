#include "script/api.h"

#include "base/text.h"
#include "script/lua_attrs.h"

#include <algorithm>

namespace gm {
namespace {

const Handle* handleIn(const LuaValue& value, const char* type)
{
    return static_cast<const Handle*>(value.userdata(type));
}

Handle selfOf(lua_State* lua, const char* type)
{
    const Handle* handle = handleIn({lua, 1}, type);
    if (handle == nullptr)
        throw ScriptError(fmt::format("expected a {}: call methods with a colon, as in object:method()", type));
    return *handle;
}

int indexObject(lua_State* lua)
{
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL)
        return 1;
    lua_pop(lua, 1);
    return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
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

ScriptRun& ScriptRun::of(lua_State* lua)
{
    return **static_cast<ScriptRun**>(lua_getextraspace(lua));
}

void pushHandle(lua_State* lua, const char* type, Handle handle)
{
    // One object per handle, so that == and table keys work.
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    luaL_getmetatable(lua, type);
    lua_getfield(lua, -1, "objects");
    if (lua_rawgeti(lua, -1, handle.graph) == LUA_TNIL) {
        lua_pop(lua, 1);
        lua_newtable(lua);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, handle.graph);
    }
    const lua_Integer key = (handle.port.index * (lua_Integer{1} << 32)) + handle.port.node;
    if (lua_rawgeti(lua, -1, key) == LUA_TNIL) {
        lua_pop(lua, 1);
        new (lua_newuserdatauv(lua, sizeof(Handle), 0)) Handle(handle);
        luaL_setmetatable(lua, type);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, key);
    }
    lua_replace(lua, -4);
    lua_pop(lua, 2);
}

void defineType(lua_State* lua, const char* type, std::span<const luaL_Reg> methods, lua_CFunction field,
                lua_CFunction assign)
{
    luaL_newmetatable(lua, type);
    setField(lua, "__metatable", type);
    lua_newtable(lua);
    lua_setfield(lua, -2, "objects");
    lua_pushcfunction(lua, nameOfObject);
    lua_setfield(lua, -2, "__tostring");
    if (assign != nullptr) {
        lua_pushcfunction(lua, assign);
        lua_setfield(lua, -2, "__newindex");
    }
    lua_newtable(lua);
    for (const luaL_Reg& entry : methods) {
        lua_pushcfunction(lua, entry.func);
        lua_setfield(lua, -2, entry.name);
    }
    lua_pushcfunction(lua, field);
    lua_pushcclosure(lua, indexObject, 2);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}

Method::Method(lua_State* state, const char* type)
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
    const Handle* handle = handleIn(value, kTensorType);
    if (handle == nullptr)
        handle = handleIn(value, kNodeType);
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
        sorted[name] = rewriter.base().ops().isIr() ? readLayerAttr(value, name) : readAttr(value, signature, name);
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
        pushHandle(lua, kNodeType, {self.graph, {id, 0}});
    return 1;
}

int Method::pushTensor(Port tensor) const
{
    if (tensor.exists())
        pushHandle(lua, kTensorType, {self.graph, tensor});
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
    if (!std::ranges::all_of(tensors, &Port::exists))
        decline("{} has a missing input", graph[node].name);
    pushList(lua, tensors, [&](Port tensor) { pushTensor(tensor); });
    return 1;
}

int Method::pushUses(const std::vector<Use>& uses) const
{
    pushList(lua, uses, [&](const Use& use) {
        lua_newtable(lua);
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

} // namespace gm
