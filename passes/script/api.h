#pragma once

// What the bindings of graphs, nodes and tensors share.

#include "edits/variables/variables.h"
#include "script/run_pass.h"
#include "script/sandbox.h"

#include <array>

namespace gm {

class Library;

enum class ObjectType : std::uint8_t { Graph, Node, Tensor };

/// What a graph, a node and a tensor are to Lua. Ids stay valid through edits, where pointers would not.
struct Handle {
    ObjectType type = ObjectType::Graph;
    GraphId graph = kMainGraph;
    Port port;

    static Handle ofGraph(GraphId graph) { return {ObjectType::Graph, graph}; }
    static Handle ofNode(GraphId graph, NodeId node) { return {ObjectType::Node, graph, {node, 0}}; }
    static Handle ofTensor(GraphId graph, Port port) { return {ObjectType::Tensor, graph, port}; }
    /// Null unless the value is an object of that type.
    static const Handle* in(const LuaValue& value, ObjectType type);
    friend auto operator<=>(const Handle&, const Handle&) = default;
};

/// Nil for a node or a tensor that does not exist.
void push(lua_State* lua, const Handle& handle);

/// One Lua object per handle, so that == and table keys work.
class LuaObjects {
public:
    /// Takes the metatable from the stack.
    void setMetatable(lua_State* lua, ObjectType type)
    {
        m_types[static_cast<int>(type)].metatable = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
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
    /// Where the user's layers come from. It may be null.
    const Library* library = nullptr;
    std::unique_ptr<TrainingWrites> trainingWrites;
    /// Those in the report.
    std::set<std::string> declined;
    LuaObjects objects;

    static ScriptRun& of(lua_State* lua) { return **static_cast<ScriptRun**>(lua_getextraspace(lua)); }
    /// Returns false if the edits declined, and reports why.
    bool attempt(const std::function<void()>& edits);
};

/// The object that a method was called on, its arguments, and its result.
struct Method {
    Method(lua_State* state, ObjectType type);

    /// The first argument after the object is 1.
    LuaValue operator[](int position) const { return {lua, position < argumentCount ? position + 1 : INT32_MAX}; }
    int slotAt(int position) const;
    /// Takes a tensor, a node for its first output, or the name of either.
    Port readTensor(const LuaValue& value) const;
    Port tensorAt(int position) const { return readTensor((*this)[position]); }
    NodeId nodeAt(int position) const { return tensorAt(position).node; }
    std::vector<Port> tensorsAt(int position) const;
    Attributes attributesAt(int position, std::string_view op) const;

    /// Throws for one that has been removed.
    const Node& node() const { return graph[id]; }
    const Analysis& model() const { return rewriter.analysis(); }

    template <typename T>
    void give(const T& result)
    {
        resultCount = pushAll(lua, result);
    }
    void give(Port tensor) { give(Handle::ofTensor(self.graph, tensor)); }
    void give(const std::vector<Port>& tensors);
    void give(const std::vector<Use>& uses);
    void giveNode(NodeId other) { give(Handle::ofNode(self.graph, other)); }
    void giveNodes(const std::vector<NodeId>& ids);

    lua_State* lua;
    int argumentCount;
    int resultCount = 0;
    Handle self;
    Rewriter& rewriter;
    GraphEditor& graph;
    NodeId id;
};

/// A member of an object.
struct Binding {
    const char* name;
    void (*run)(Method&);
};

enum class MemberKind : std::uint8_t {
    /// `object.name`
    Field,
    /// A method that only reads a little.
    Query,
    Method,
    /// A method that asks the account of effects itself, and so is not held to it.
    Primitive,
    MainGraphPrimitive,
    TensorFlowPrimitive,
};

/// Makes the metatable of `type`, and returns it. The bindings must outlive the state. Those named __... are events.
LuaValue defineType(lua_State* lua, ObjectType type,
                    std::initializer_list<std::pair<MemberKind, std::span<const Binding>>> members);
void defineGraphType(lua_State* lua);
void defineNodeType(lua_State* lua);
void defineTensorType(lua_State* lua);

/// Declines a node that lacks one.
std::vector<Port> wholeInputsOf(const GraphEditor& graph, NodeId node);
/// The ops that a script means by that name.
OpKind familyNamed(const std::string& name);

} // namespace gm
