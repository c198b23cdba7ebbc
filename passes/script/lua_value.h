#pragma once

#include "script/lua_headers.h"

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

namespace gm {

/// A script's mistake, as a sentence for its author.
struct ScriptError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A value on Lua's stack. What is read from it is pushed too, and stays until the running C function returns.
class LuaValue {
public:
    LuaValue(lua_State* lua, int index)
        : m_lua(lua), m_index(index < 0 ? lua_absindex(lua, index) : (index > lua_gettop(lua) ? 0 : index))
    {
    }
    static LuaValue global(lua_State* lua, const char* name);

    lua_State* state() const { return m_lua; }
    int type() const { return m_index == 0 ? LUA_TNIL : lua_type(m_lua, m_index); }
    bool isNil() const { return type() == LUA_TNIL; }
    bool isTable() const { return type() == LUA_TTABLE; }
    bool isFunction() const { return type() == LUA_TFUNCTION; }
    bool isInteger() const { return !isNil() && lua_isinteger(m_lua, m_index) != 0; }
    bool isTrue() const { return !isNil() && lua_toboolean(m_lua, m_index) != 0; }

    // These throw ScriptError for a value of another type.
    std::string string() const;
    std::string stringOr(const std::string& fallback) const { return isNil() ? fallback : string(); }
    std::int64_t integer() const;
    double number() const;
    LuaValue operator[](const char* key) const;
    /// Nil counts as an empty table.
    void forEachItem(const std::function<void(const LuaValue&)>& visit) const;
    void forEachField(const std::function<void(const std::string&, const LuaValue&)>& visit) const;

    /// Null for a value of another type.
    const void* userdata() const { return type() == LUA_TUSERDATA ? lua_touserdata(m_lua, m_index) : nullptr; }
    void push() const;
    [[noreturn]] void reject(std::string_view expected) const;

private:
    lua_State* m_lua;
    int m_index;
};

/// The text as Lua source.
std::string stringLiteral(std::string_view text);
/// To bytecode, which loads several times as fast. Errors in it start with `name`.
std::string compileChunk(lua_State* lua, std::string_view source, std::string_view name);
/// Only what compileChunk gave: Lua does not verify bytecode.
void pushChunk(lua_State* lua, std::string_view code);
/// The same from text.
void pushSource(lua_State* lua, std::string_view source, std::string_view name);
void pushString(lua_State* lua, std::string_view text);
void setField(lua_State* lua, const char* key, std::string_view text);

/// Pushes a table with one entry per item; `pushItem` pushes each.
template <typename Items, typename PushItem>
void pushList(lua_State* lua, const Items& items, const PushItem& pushItem)
{
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    lua_createtable(lua, static_cast<int>(std::size(items)), 0);
    lua_Integer position = 0;
    for (const auto& item : items) {
        pushItem(item);
        lua_rawseti(lua, -2, ++position);
    }
}

} // namespace gm
