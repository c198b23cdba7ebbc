#include "script/api.h"
#include "script/lua_attrs.h"

#include <array>

namespace gm {
namespace {

int field(const Method& call)
{
    const std::string key = call.argument(1).string();
    const Port port = call.self.port;
    const TensorFacts facts = call.rewriter.facts(call.self.graph, port);
    if (key == "node")
        return call.pushNode(port.node);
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
    else if (key == "dtype" || key == "shape" || key == "values")
        lua_pushnil(call.lua);
    else
        throw ScriptError("a tensor has no field " + key);
    return 1;
}

int uses(const Method& call)
{
    return call.pushUses(call.graph.uses(call.self.port));
}

int replaceWith(const Method& call)
{
    call.graph.redirect(call.self.port, call.readTensor(call.argument(1)));
    return 0;
}

} // namespace

void defineTensorType(lua_State* lua)
{
    constexpr auto kMethods = std::to_array<luaL_Reg>({
        {"uses", method<uses, &kTensorType>},
        {"replace_with", method<replaceWith, &kTensorType>},
    });
    defineType(lua, kTensorType, kMethods, method<field, &kTensorType>);
}

} // namespace gm
