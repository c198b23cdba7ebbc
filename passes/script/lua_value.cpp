#include "script/lua_value.h"

#include <fmt/core.h>

namespace gm {

LuaValue LuaValue::global(lua_State* lua, const char* name)
{
    // Raw, since a name that is missing would load the prelude.
    luaL_checkstack(lua, 2, nullptr);
    lua_pushglobaltable(lua);
    lua_pushstring(lua, name);
    lua_rawget(lua, -2);
    lua_remove(lua, -2);
    return {lua, -1};
}

LuaValue LuaValue::newTable(lua_State* lua, int fieldCount)
{
    lua_createtable(lua, 0, fieldCount);
    return {lua, -1};
}

void LuaValue::reject(std::string_view expected) const
{
    throw ScriptError(fmt::format("expected {}, but got {}", expected, lua_typename(m_lua, type())));
}

std::string LuaValue::string() const
{
    if (type() != LUA_TSTRING)
        reject("a string");
    std::size_t length = 0;
    const char* text = lua_tolstring(m_lua, m_index, &length);
    return {text, length};
}

std::int64_t LuaValue::integer() const
{
    int isWhole = 0;
    const lua_Integer value = type() == LUA_TNUMBER ? lua_tointegerx(m_lua, m_index, &isWhole) : 0;
    if (isWhole == 0)
        reject("a whole number");
    return value;
}

double LuaValue::number() const
{
    if (type() == LUA_TBOOLEAN)
        return isTrue() ? 1 : 0;
    if (type() != LUA_TNUMBER)
        reject("a number");
    return lua_tonumber(m_lua, m_index);
}

LuaValue LuaValue::operator[](const char* key) const
{
    if (!isTable())
        reject("a table");
    luaL_checkstack(m_lua, LUA_MINSTACK, nullptr);
    lua_getfield(m_lua, m_index, key);
    return {m_lua, -1};
}

void LuaValue::forEachItem(const std::function<void(const LuaValue&)>& visit) const
{
    if (isNil())
        return;
    if (!isTable())
        reject("a list");
    luaL_checkstack(m_lua, LUA_MINSTACK, nullptr);
    const int top = lua_gettop(m_lua);
    for (lua_Integer position = 1; lua_rawgeti(m_lua, m_index, position) != LUA_TNIL; ++position) {
        visit({m_lua, -1});
        lua_settop(m_lua, top);
    }
    lua_settop(m_lua, top);
}

std::vector<std::string> LuaValue::strings() const
{
    std::vector<std::string> texts;
    forEachItem([&](const LuaValue& item) { texts.push_back(item.string()); });
    return texts;
}

void LuaValue::forEachField(const std::function<void(const std::string&, const LuaValue&)>& visit) const
{
    if (isNil())
        return;
    if (!isTable())
        reject("a table");
    luaL_checkstack(m_lua, LUA_MINSTACK, nullptr);
    lua_pushnil(m_lua);
    const int key = lua_gettop(m_lua);
    while (lua_next(m_lua, m_index) != 0) {
        visit(LuaValue(m_lua, key).string(), {m_lua, key + 1});
        lua_settop(m_lua, key);
    }
}

void push(lua_State* lua, const LuaValue& value)
{
    if (value.isNil())
        lua_pushnil(lua);
    else
        lua_pushvalue(lua, value.m_index);
}

std::string stringLiteral(std::string_view text)
{
    std::string literal = "\"";
    for (const unsigned char byte : text)
        literal += byte >= ' ' && byte < 127 && byte != '"' && byte != '\\' ? std::string(1, static_cast<char>(byte))
                                                                            : fmt::format("\\{:03}", byte);
    return literal + "\"";
}

void pushSource(lua_State* lua, std::string_view source, std::string_view name)
{
    if (luaL_loadbufferx(lua, source.data(), source.size(), fmt::format("={}", name).c_str(), "t") != LUA_OK)
        lua_error(lua);
}

std::string compileChunk(lua_State* lua, std::string_view source, std::string_view name)
{
    std::string code;
    const auto append = [](lua_State*, const void* piece, std::size_t size, void* text) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(piece), size);
        return 0;
    };
    pushSource(lua, source, name);
    lua_dump(lua, append, &code, 0);
    lua_pop(lua, 1);
    return code;
}

void pushChunk(lua_State* lua, std::string_view code)
{
    if (luaL_loadbufferx(lua, code.data(), code.size(), "", "b") != LUA_OK)
        lua_error(lua);
}

} // namespace gm
