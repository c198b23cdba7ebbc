#pragma once

// What the bindings of graphs, nodes and tensors share.

#include "edits/variables/training_writes.h"
#include "script/run_pass.h"
#include "script/sandbox.h"

#include <array>

namespace gm {

enum class ObjectType : std::uint8_t { Graph, Node, Tensor };

/// What a graph, a node and a tensor are to Lua. Ids stay valid through edits, where pointers would not.
struct Handle {
    ObjectType type = ObjectType::Graph;
    GraphId graph = kMainGraph;
    Port port;

    /// Null unless the value is an object of that type.
    static const Handle* in(const LuaValue& value, ObjectType type);
    friend auto operator<=>(const Handle&, const Handle&) = default;
};

/// One Lua object per handle, so that == and table keys work.
class LuaObjects {
public:
    /// Takes the metatable from the stack.
    void setMetatable(lua_State* lua, ObjectType type);
    void push(lua_State* lua, const Handle& handle);

private:
    /// Places in Lua's registry, where 0 is none.
    struct OfType {
        int metatable = 0;
        /// By graph, and by one more than the node.
        std::vector<std::vector<int>> usual;
    };

    int& placeOf(const Handle& handle);

    std::array<OfType, 3> m_types;
    std::map<Handle, int> m_laterOutputs;
};

/// The pass that a Lua state is running.
struct ScriptRun {
    Rewriter& rewriter;
    PassReport& report;
    std::unique_ptr<TrainingWrites> trainingWrites;
    /// Those in the report.
    std::set<std::string> declined;
    LuaObjects objects;

    static ScriptRun& of(lua_State* lua) { return **static_cast<ScriptRun**>(lua_getextraspace(lua)); }
    /// Returns false if the edits declined, and reports why.
    bool attempt(const std::function<void()>& edits);
};

/// The object that a method was called on, and its arguments.
struct Method {
    Method(lua_State* state, ObjectType type);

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
    int pushText(std::string_view text) const;

    lua_State* lua;
    int argumentCount;
    Handle self;
    Rewriter& rewriter;
    GraphEditor& graph;
    NodeId node;
};

/// What `object.name` reads.
struct Field {
    const char* name;
    int (*push)(const Method&);
};

void pushGraphObject(lua_State* lua, GraphId graph);
void pushNodeObject(lua_State* lua, GraphId graph, NodeId node);
void pushTensorObject(lua_State* lua, GraphId graph, Port tensor);
/// Declines a node that lacks one.
std::vector<Port> wholeInputsOf(const GraphEditor& graph, NodeId node);

template <int (*Function)(const Method&), ObjectType Type>
int method(lua_State* lua)
{
    return guardedCall(lua, [](lua_State* state) { return Function(Method(state, Type)); });
}

/// For one that only reads a little.
template <int (*Function)(const Method&), ObjectType Type>
int query(lua_State* lua)
{
    return briefCall(lua, [](lua_State* state) { return Function(Method(state, Type)); });
}

/// Makes the metatable of `type`, and leaves it on the stack. `fields` must outlive the state.
void defineType(lua_State* lua, ObjectType type, std::span<const luaL_Reg> methods, std::span<const Field> fields);

void defineGraphType(lua_State* lua);
void defineNodeType(lua_State* lua);
void defineTensorType(lua_State* lua);
/// The methods of a graph that walk it in C++.
std::vector<luaL_Reg> graphPrimitives();

} // namespace gm
