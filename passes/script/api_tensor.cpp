#include "script/api.h"

#include "script/lua_attrs.h"
#include "script/prelude.h"

#include <array>

namespace gm {
namespace {

const TensorFacts& factsOf(const Method& call)
{
    return call.rewriter.analysedFacts(call.self.graph, call.self.port);
}

int pushKnownShape(const Method& call, const Shape& shape)
{
    if (!shape.hasRank())
        return 0;
    pushShape(call.lua, shape);
    return 1;
}

// Where one of these returns 0, Lua sees nil.
constexpr auto kTensorFields = std::to_array<Field>({
    {"node", [](const Method& call) { return call.pushNode(call.node); }},
    {"index", [](const Method& call) { return lua_pushinteger(call.lua, call.self.port.index), 1; }},
    {"name",
     [](const Method& call) {
         return call.pushText(fmt::format("{}:{}", call.graph[call.node].name, call.self.port.index));
     }},
    {"dtype",
     [](const Method& call) {
         const DType type = call.rewriter.typeOf(call.self.graph, call.self.port);
         return type != DType::Unknown ? call.pushText(toString(type)) : 0;
     }},
    {"shape", [](const Method& call) { return pushKnownShape(call, factsOf(call).shape); }},
    {"rank", [](const Method& call) { return lua_pushinteger(call.lua, factsOf(call).shape.rank()), 1; }},
    {"values",
     [](const Method& call) {
         const TensorFacts facts = call.rewriter.facts(call.self.graph, call.self.port);
         if (!facts.hasAllValues())
             return 0;
         pushList(call.lua, *facts.values, [&](double value) { pushNumber(call.lua, facts.dtype, value); });
         return 1;
     }},
    {"stored",
     [](const Method& call) {
         const Tensor* constant = factsOf(call).constant;
         return constant != nullptr ? (lua_pushinteger(call.lua, constant->storedCount()), 1) : 0;
     }},
    {"element_shape",
     [](const Method& call) {
         return factsOf(call).contents ? pushKnownShape(call, factsOf(call).contents->elementShape()) : 0;
     }},
});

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
        {"uses", method<tensorUses, ObjectType::Tensor>},
        {"replace_with", method<replaceWith, ObjectType::Tensor>},
    });
    defineType(lua, ObjectType::Tensor, kMethods, kTensorFields);
    for (const char* event :
         {"__add", "__sub", "__mul", "__div", "__idiv", "__mod", "__pow", "__unm", "__band", "__bor", "__bnot"}) {
        lua_pushstring(lua, event);
        lua_pushcclosure(lua, guarded<applyOperator>, 1);
        lua_setfield(lua, -2, event);
    }
    lua_pop(lua, 1);
}

} // namespace gm
