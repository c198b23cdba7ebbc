#include "script/api.h"

#include "base/containers.h"
#include "base/text.h"
#include "ops/dialect.h"
#include "script/lua_attrs.h"

#include <fmt/ranges.h>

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

/// The stack has the object, the key, and the field of that name if there is one.
int readField(lua_State* lua)
{
    const ObjectType type = static_cast<const Handle*>(lua_touserdata(lua, 1))->type;
    const auto* field = static_cast<const Binding*>(lua_touserdata(lua, 3));
    if (field == nullptr)
        throw ScriptError(
            fmt::format("a {} has no field {}", kTypeWords[static_cast<int>(type)], LuaValue(lua, 2).string()));
    Method call(lua, type);
    field->run(call);
    return call.resultCount;
}

/// Its upvalues are the Binding, its kind, and the type of the object.
int callMethod(lua_State* lua)
{
    const auto* method = static_cast<const Binding*>(lua_touserdata(lua, lua_upvalueindex(1)));
    const auto kind = static_cast<MemberKind>(lua_tointeger(lua, lua_upvalueindex(2)));
    Method call(lua, static_cast<ObjectType>(lua_tointeger(lua, lua_upvalueindex(3))));
    if (kind == MemberKind::MainGraphPrimitive && call.self.graph != kMainGraph)
        throw ScriptError("this works on the main graph only");
    if (kind == MemberKind::TensorFlowPrimitive && call.model().snapshot().dialect != Dialect::TensorFlow)
        throw ScriptError("this works on TensorFlow graphs only");
    if (kind < MemberKind::Primitive)
        method->run(call);
    else
        call.rewriter.trust([&] { method->run(call); });
    return call.resultCount;
}

int callQuery(lua_State* lua)
{
    return briefCall(lua, callMethod);
}

int indexObject(lua_State* lua)
{
    lua_pushvalue(lua, 2);
    return lua_rawget(lua, lua_upvalueindex(1)) == LUA_TFUNCTION ? 1 : briefCall(lua, readField);
}

[[noreturn]] void rejectName(const GraphEditor& graph, const std::string& name)
{
    const std::vector<std::string> near =
        closestNames(name, mapped(graph.ids(), [&](NodeId id) -> std::string_view { return graph[id].name; }));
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

void push(lua_State* lua, const Handle& handle)
{
    if (handle.type == ObjectType::Graph || handle.port.exists())
        ScriptRun::of(lua).objects.push(lua, handle);
    else
        lua_pushnil(lua);
}

OpKind familyNamed(const std::string& name)
{
    if (const OpFamily* family = findBy(kOpFamilies, name, &OpFamily::name))
        return family->kinds;
    throw ScriptError(fmt::format("there is no family of ops {}. There are {}.", name,
                                  fmt::join(mapped(kOpFamilies, &OpFamily::name), ", ")));
}

std::vector<Port> wholeInputsOf(const GraphEditor& graph, NodeId node)
{
    std::vector<Port> inputs = graph.inputs(node);
    if (!std::ranges::all_of(inputs, &Port::exists))
        decline("{} has a missing input", graph[node].name);
    return inputs;
}

LuaValue defineType(lua_State* lua, ObjectType type,
                    std::initializer_list<std::pair<MemberKind, std::span<const Binding>>> members)
{
    const char* name = kTypeNames[static_cast<int>(type)];
    const LuaValue metatable = LuaValue::newTable(lua).set("__name", name).set("__metatable", name);
    metatable.set("__tostring", [](lua_State* state) { return lua_getfield(state, 1, "name"), 1; });
    const LuaValue byName = LuaValue::newTable(lua);
    for (const auto& [kind, bindings] : members) {
        for (const Binding& binding : bindings) {
            lua_pushlightuserdata(lua, const_cast<Binding*>(&binding));
            if (kind != MemberKind::Field)
                lua_pushcclosure(lua, kind == MemberKind::Query ? callQuery : guarded<callMethod>,
                                 1 + pushAll(lua, static_cast<int>(kind), static_cast<int>(type)));
            (std::string_view(binding.name).starts_with("__") ? metatable : byName)
                .set(binding.name, LuaValue(lua, -1));
            lua_pop(lua, 1);
        }
    }
    metatable.set("__index", [&] { lua_pushcclosure(lua, indexObject, pushAll(lua, byName)); });
    push(lua, metatable);
    ScriptRun::of(lua).objects.setMetatable(lua, type);
    return metatable;
}

Method::Method(lua_State* state, ObjectType type)
    : lua(state), argumentCount(lua_gettop(state)), self(selfOf(state, type)), rewriter(ScriptRun::of(state).rewriter),
      graph(rewriter.graph(self.graph)), id(self.port.node)
{
}

int Method::slotAt(int position) const
{
    const LuaValue slot = (*this)[position];
    return slot.isNil() ? 0 : static_cast<int>(std::clamp<std::int64_t>(slot.integer(), -1, INT32_MAX));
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

std::vector<Port> Method::tensorsAt(int position) const
{
    std::vector<Port> ports;
    (*this)[position].forEachItem([&](const LuaValue& item) { ports.push_back(readTensor(item)); });
    return ports;
}

Attributes Method::attributesAt(int position, std::string_view op) const
{
    // Lua walks a table in an order that changes from run to run, and the saved bytes should not.
    std::map<std::string, Attr> sorted;
    const OpSignature* signature = model().ops().findSignature(op);
    (*this)[position].forEachField([&](const std::string& name, const LuaValue& value) {
        sorted[name] = model().dialect().declaresPorts ? readLayerAttr(value, name) : readAttr(value, signature, name);
    });
    Attributes attrs;
    for (auto& [name, value] : sorted)
        attrs.set(name, std::move(value));
    return attrs;
}

void Method::giveNodes(const std::vector<NodeId>& ids)
{
    give(ids | std::views::transform([&](NodeId other) { return Handle::ofNode(self.graph, other); }));
}

void Method::give(const std::vector<Port>& tensors)
{
    give(tensors | std::views::transform([&](Port tensor) { return Handle::ofTensor(self.graph, tensor); }));
}

void Method::give(const std::vector<Use>& uses)
{
    const auto pushUse = [&](const Use& use) {
        const LuaValue table = LuaValue::newTable(lua, 3).set("node", Handle::ofNode(self.graph, use.node));
        if (!use.isControl())
            table.set("input", use.slot).set("output", use.port);
    };
    give([&] { pushList(lua, uses, pushUse); });
}

} // namespace gm
