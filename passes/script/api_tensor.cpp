#include "script/api.h"

#include "base/text.h"
#include "script/lua_attrs.h"
#include "script/prelude.h"

#include <array>

namespace gm {
namespace {

int tensorField(const Method& call)
{
    const std::string key = call.argument(1).string();
    const Port port = call.self.port;
    if (key == "node")
        return call.pushNode(port.node);
    const TensorFacts facts = call.rewriter.facts(call.self.graph, port);
    if (key == "index")
        lua_pushinteger(call.lua, port.index);
    else if (key == "name")
        pushString(call.lua, fmt::format("{}:{}", call.graph[port.node].name, port.index));
    else if (key == "dtype" && facts.dtype != DType::Unknown)
        pushString(call.lua, toString(facts.dtype));
    else if (key == "shape" && facts.shape.hasRank())
        pushShape(call.lua, facts.shape);
    else if (key == "values" && facts.hasAllValues())
        pushList(call.lua, *facts.values, [&](double value) { pushNumber(call.lua, facts.dtype, value); });
    else if (key == "stored" && facts.constant != nullptr)
        lua_pushinteger(call.lua, facts.constant->storedCount());
    else if (key == "element_shape" && facts.contents && facts.contents->elementShape().hasRank())
        pushShape(call.lua, facts.contents->elementShape());
    else if (isOneOf(key, {"dtype", "shape", "values", "stored", "element_shape"}))
        lua_pushnil(call.lua);
    else
        throw ScriptError("a tensor has no field " + key);
    return 1;
}

int tensorUses(const Method& call)
{
    return call.pushUses(call.graph.uses(call.self.port));
}

int replaceWith(const Method& call)
{
    call.graph.redirect(call.self.port, call.readTensor(call.argument(1)));
    return 0;
}

/// The prelude builds the op that an operator stands for.
int applyOperator(lua_State* lua)
{
    pushPreludeFunction(lua, "apply_operator");
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 1);
    lua_pushvalue(lua, 2);
    lua_call(lua, 3, 1);
    return 1;
}

} // namespace

void defineTensorType(lua_State* lua)
{
    constexpr auto kMethods = std::to_array<luaL_Reg>({
        {"uses", method<tensorUses, &kTensorType>},
        {"replace_with", method<replaceWith, &kTensorType>},
    });
    defineType(lua, kTensorType, kMethods, query<tensorField, &kTensorType>);
    luaL_getmetatable(lua, kTensorType);
    for (const char* event :
         {"__add", "__sub", "__mul", "__div", "__idiv", "__mod", "__pow", "__unm", "__band", "__bor", "__bnot"}) {
        lua_pushstring(lua, event);
        lua_pushcclosure(lua, guarded<applyOperator>, 1);
        lua_setfield(lua, -2, event);
    }
    lua_pop(lua, 1);
}

} // namespace gm
