#pragma once

// What the bindings of graphs, nodes and tensors share.

#include "edits/variables/training_writes.h"
#include "script/run_pass.h"
#include "script/sandbox.h"

namespace gm {

/// The pass that a Lua state is running.
struct ScriptRun {
    Rewriter& rewriter;
    PassReport& report;
    std::unique_ptr<TrainingWrites> trainingWrites;
    /// Those in the report.
    std::set<std::string> declined;

    static ScriptRun& of(lua_State* lua);
};

/// What a graph, a node and a tensor are to Lua. Ids stay valid through edits, where pointers would not.
struct Handle {
    GraphId graph = kMainGraph;
    Port port;
};

/// The object that a method was called on, and its arguments.
struct Method {
    Method(lua_State* state, const char* type);

    /// The first argument after the object is 1.
    LuaValue argument(int position) const { return {lua, position < argumentCount ? position + 1 : INT32_MAX}; }
    int slotArgument(int position) const;
    /// Takes a tensor, a node for its first output, or the name of either.
    Port readTensor(const LuaValue& value) const;
    NodeId readNode(const LuaValue& value) const { return readTensor(value).node; }
    std::vector<Port> readTensors(const LuaValue& list) const;
    Attributes readAttributes(const LuaValue& table, std::string_view op) const;

    // These push nil for what does not exist, and return 1 for the method to return.
    int pushNode(NodeId id) const;
    int pushTensor(Port tensor) const;
    int pushNodes(const std::vector<NodeId>& ids) const;
    int pushTensors(const std::vector<Port>& tensors) const;
    int pushUses(const std::vector<Use>& uses) const;
    int pushBoolean(bool value) const;

    lua_State* lua;
    int argumentCount;
    Handle self;
    Rewriter& rewriter;
    GraphEditor& graph;
    NodeId node;
};

constexpr const char* kGraphType = "Graph";
constexpr const char* kNodeType = "Node";
constexpr const char* kTensorType = "Tensor";

void pushHandle(lua_State* lua, const char* type, Handle handle);

template <int (*Function)(const Method&), const char* const* Type>
int method(lua_State* lua)
{
    return guardedCall(lua, [](lua_State* state) { return Function(Method(state, *Type)); });
}

/// For one that only reads a little.
template <int (*Function)(const Method&), const char* const* Type>
int query(lua_State* lua)
{
    return briefCall(lua, [](lua_State* state) { return Function(Method(state, *Type)); });
}

/// Makes the metatable of `type`. `field` gets the object and any key that is no method.
void defineType(lua_State* lua, const char* type, std::span<const luaL_Reg> methods, lua_CFunction field,
                lua_CFunction assign = nullptr);

void defineGraphType(lua_State* lua);
void defineNodeType(lua_State* lua);
void defineTensorType(lua_State* lua);
/// The methods of a graph that walk it in C++.
std::vector<luaL_Reg> graphPrimitives();

} // namespace gm
