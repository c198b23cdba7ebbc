#pragma once

// Not lua.hpp, which always declares C linkage. The C++ build of Lua has that on Debian 12, and C++ linkage on
// Debian 13. These headers declare whichever it has.
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gm {

/// A script's mistake, as a sentence for its author.
struct ScriptError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Pushes one value: a number, a text or a C function; nil for an empty optional; a list for a range. A callable pushes
/// the value by itself. Other types have overloads.
template <typename T>
void push(lua_State* lua, const T& value);

/// A value on Lua's stack. What is read from it is pushed too, and stays until the running C function returns.
class LuaValue {
public:
    LuaValue(lua_State* lua, int index)
        : m_lua(lua), m_index(index < 0 ? lua_absindex(lua, index) : (index > lua_gettop(lua) ? 0 : index))
    {
    }
    static LuaValue global(lua_State* lua, const char* name);
    /// Pushes it, with room for that many fields.
    static LuaValue newTable(lua_State* lua, int fieldCount = 0);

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
    std::vector<std::string> strings() const;
    void forEachField(const std::function<void(const std::string&, const LuaValue&)>& visit) const;

    /// Takes all that `push` does.
    template <typename T>
    const LuaValue& set(const char* key, const T& value) const
    {
        push(m_lua, value);
        lua_setfield(m_lua, m_index, key);
        return *this;
    }
    const LuaValue& setUnlessEmpty(const char* key, std::string_view text) const
    {
        return text.empty() ? *this : set(key, text);
    }

    /// Null for a value of another type.
    const void* userdata() const { return type() == LUA_TUSERDATA ? lua_touserdata(m_lua, m_index) : nullptr; }
    [[noreturn]] void reject(std::string_view expected) const;

private:
    friend void push(lua_State* lua, const LuaValue& value);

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

template <typename T>
void push(lua_State* lua, const T& value)
{
    if constexpr (std::is_same_v<T, bool>)
        lua_pushboolean(lua, value ? 1 : 0);
    else if constexpr (std::is_integral_v<T>)
        lua_pushinteger(lua, value);
    else if constexpr (std::is_floating_point_v<T>)
        lua_pushnumber(lua, value);
    else if constexpr (std::is_convertible_v<T, std::string_view>)
        lua_pushlstring(lua, std::string_view(value).data(), std::string_view(value).size());
    else if constexpr (std::is_convertible_v<T, lua_CFunction>)
        lua_pushcfunction(lua, value);
    else if constexpr (std::is_invocable_v<T>)
        value();
    else if constexpr (requires { *value; })
        value ? push(lua, *value) : lua_pushnil(lua);
    else
        pushList(lua, value, [&](const auto& item) { push(lua, item); });
}

/// Returns their number.
template <typename... Values>
int pushAll(lua_State* lua, const Values&... values)
{
    (push(lua, values), ...);
    return sizeof...(values);
}

} // namespace gm
