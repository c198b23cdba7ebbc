#pragma once

// Attributes as Lua values. A dtype is its name; a shape is a list with -1 for an unknown size, or "?" for an unknown
// rank; a tensor is {dtype=, shape=, values=}; a function is {name=}.

#include "model/op_signature.h"
#include "script/lua_value.h"

namespace gm {

void push(lua_State* lua, const Attr& attr);
void push(lua_State* lua, const Shape& shape);
void pushNumber(lua_State* lua, DType type, double number);
void push(lua_State* lua, const OpSignature& op);

Shape readShape(const LuaValue& value);
DType readType(const LuaValue& value);
Tensor readTensor(DType dtype, const LuaValue& shape, const LuaValue& values);
/// The attributes of a layer's <data> become text, and dtypes among them take IR's spelling.
Attr readLayerAttr(const LuaValue& value, std::string_view name);
/// Goes by what the op declares, else by the kind of `present`, else by the value's own type.
Attr readAttr(const LuaValue& value, const OpSignature* op, std::string_view name, const Attr& present = {});

} // namespace gm
