#include "script/lua_arguments.h"

#include "base/text.h"
#include "script/api.h"
#include "script/lua_attrs.h"

#include <algorithm>

namespace gm {
namespace {

void pushArgument(lua_State* lua, const PassParameter& parameter, const std::string& text)
{
    const auto reject = [&](std::string_view expected) {
        throw ScriptError(fmt::format("{} must be {}, not \"{}\"", parameter.name, expected, text));
    };
    if (parameter.kind == "list") {
        pushList(lua, split(text, ','), [&](const std::string& item) { pushString(lua, trimmed(item)); });
    } else if (parameter.kind == "shape") {
        const std::optional<Shape> shape = parseShape(text);
        if (!shape)
            reject("sizes such as 1,5,24");
        pushShape(lua, shape.value_or(Shape()));
    } else if (parameter.kind == "string") {
        pushString(lua, text);
    } else {
        const double number = parseNumber(text).value_or(isOneOf(text, {"true", "yes"}) ? 1 : 0);
        if (!parseNumber(text) && !isOneOf(text, {"true", "yes", "false", "no"}))
            reject(parameter.kind == "number" ? "a number" : "true or false");
        const DType numberType = number == std::trunc(number) ? DType::Int64 : DType::Float64;
        pushNumber(lua, parameter.kind == "boolean" ? DType::Bool : numberType, number);
    }
}

} // namespace

LuaValue pushArguments(lua_State* lua, const Pass& pass, const PassArguments& arguments)
{
    std::vector<std::string> names;
    lua_newtable(lua);
    for (const PassParameter& parameter : pass.parameters) {
        names.push_back(parameter.name);
        if (const auto given = arguments.find(parameter.name); given != arguments.end()) {
            pushArgument(lua, parameter, given->second);
            lua_setfield(lua, -2, parameter.name.c_str());
        } else if (parameter.isRequired) {
            throw ScriptError(fmt::format("{} needs the parameter {}: {}", pass.name, parameter.name, parameter.help));
        }
    }
    for (const auto& [name, text] : arguments) {
        if (std::ranges::count(names, name) == 0)
            throw ScriptError(fmt::format("{} has no parameter {}. It takes {}.", pass.name, name,
                                          names.empty() ? "none" : join(names)));
    }
    return {lua, -1};
}

void pushFinding(lua_State* lua, const Finding& finding)
{
    constexpr int kMostFields = 8;
    lua_createtable(lua, 0, kMostFields);
    setField(lua, "check", finding.check);
    setField(lua, "kind", finding.kinds.empty() ? "" : finding.kinds.front());
    setField(lua, "severity", toString(finding.severity));
    setField(lua, "message", finding.message);
    pushList(lua, finding.chain, [&](NodeId id) { pushNodeObject(lua, finding.graph, id); });
    lua_setfield(lua, -2, "chain");
    if (!finding.group.empty())
        setField(lua, "group", finding.group);
    if (!finding.attribute.empty())
        setField(lua, "attribute", finding.attribute);
    for (const auto& [key, position] : {std::pair("input", finding.input), std::pair("output", finding.output)}) {
        if (position >= 0) {
            lua_pushinteger(lua, position);
            lua_setfield(lua, -2, key);
        }
    }
}

} // namespace gm
