#include "script/api.h"
#include "script/lua_attrs.h"

#include "analysis/calls.h"
#include "analysis/layers/layer_types.h"
#include "analysis/older_kernels.h"
#include "edits/nodes/node_builder.h"
#include "edits/nodes/replacement.h"
#include "edits/nodes/text_edits.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace gm {
namespace {

void pushEffects(lua_State* lua, const Effects& effects)
{
    lua_newtable(lua);
    for (const auto& [name, value] : std::to_array<std::pair<const char*, bool>>({
             {"reads_state", effects.readsState},
             {"writes_state", effects.writesState},
             {"holds_state", effects.holdsState},
             {"uses_array", effects.usesArray},
             {"draws_random", effects.drawsRandom},
             {"is_seeded", effects.isSeeded},
             {"acts_outside", effects.actsOutside},
             {"asserts", effects.asserts},
             {"is_pure", effects.isPure()},
             {"must_run", effects.mustRun()},
             {"is_ordered", effects.isOrdered()},
         })) {
        lua_pushboolean(lua, value ? 1 : 0);
        lua_setfield(lua, -2, name);
    }
}

int isOfFamily(const Method& call)
{
    const std::string name = call.argument(1).string();
    const auto* const family = std::ranges::find(kOpFamilies, name, &OpFamily::name);
    if (family == kOpFamilies.end())
        throw ScriptError(fmt::format("there is no family of ops {}. There are {}.", name,
                                      fmt::join(kOpFamilies | std::views::transform(&OpFamily::name), ", ")));
    return call.pushBoolean(family->has(call.graph[call.node].op));
}

int mustWaitFor(const Method& call)
{
    return call.pushBoolean(call.rewriter.order(call.self.graph).mustWait(call.node, call.readNode(call.argument(1))));
}

int keepWaiting(const Method& call)
{
    call.rewriter.keepWaiting(call.self.graph, call.node, call.readTensor(call.argument(1)));
    return 0;
}

/// Throws for one that has been removed.
NodeId presentNode(const Method& call)
{
    call.graph[call.node];
    return call.node;
}

constexpr auto kNodeFields = std::to_array<Field>({
    {"exists", [](const Method& call) { return call.pushBoolean(call.graph.has(call.node)); }},
    {"graph", [](const Method& call) { return pushGraphObject(call.lua, call.self.graph), 1; }},
    {"name", [](const Method& call) { return call.pushText(call.graph[call.node].name); }},
    {"op", [](const Method& call) { return call.pushText(call.graph[call.node].op); }},
    {"device", [](const Method& call) { return call.pushText(call.graph[call.node].device); }},
    {"is_public",
     [](const Method& call) { return call.pushBoolean(call.rewriter.isPublic(call.self.graph, presentNode(call))); }},
    {"is_guarded",
     [](const Method& call) { return call.pushBoolean(call.rewriter.isGuarded(call.self.graph, presentNode(call))); }},
    {"effects",
     [](const Method& call) { return pushEffects(call.lua, call.rewriter.effectsOf(call.self.graph, call.node)), 1; }},
    {"follows_effect",
     [](const Method& call) {
         return call.pushBoolean(call.rewriter.order(call.self.graph).followsEffect(presentNode(call)));
     }},
    {"is_call",
     [](const Method& call) {
         const std::optional<Call> found = callOf(call.graph[call.node], call.rewriter.analysis().ops());
         return call.pushBoolean(found && found->kind == CallKind::Plain);
     }},
});

int assign(const Method& call)
{
    const std::string key = call.argument(1).string();
    if (key == "name")
        call.graph.rename(call.node, call.argument(2).string());
    else if (key == "op")
        call.graph.setOp(call.node, call.argument(2).string());
    else if (key == "device")
        call.graph.setDevice(call.node, call.argument(2).string());
    else
        throw ScriptError("a node's " + key + " cannot be set");
    return 0;
}

int attr(const Method& call)
{
    pushAttr(call.lua, call.graph.attr(call.node, call.argument(1).string()));
    return 1;
}

int attrNames(const Method& call)
{
    pushList(call.lua, call.graph[call.node].attrs,
             [&](const Attribute& attribute) { pushString(call.lua, attribute.name); });
    return 1;
}

int setAttr(const Method& call)
{
    const std::string name = call.argument(1).string();
    if (call.argument(2).isNil())
        call.graph.removeAttr(call.node, name);
    else if (call.rewriter.base().dialect().declaresPorts)
        call.graph.setAttr(call.node, name, readLayerAttr(call.argument(2), name));
    else
        call.graph.setAttr(
            call.node, name,
            readAttr(call.argument(2), call.graph.signature(call.node), name, call.graph[call.node].attrs[name]));
    return 0;
}

int setAttrText(const Method& call)
{
    setAttributeText(call.rewriter, call.self.graph, call.node, call.argument(1).string(), call.argument(2).string());
    return 0;
}

int setSource(const Method& call)
{
    setNodeSource(call.rewriter, call.self.graph, call.node, call.argument(1).string());
    return 0;
}

int holdsDefault(const Method& call)
{
    const Node& node = call.graph[call.node];
    const std::string name = call.argument(1).string();
    const OpLookup& ops = call.rewriter.analysis().ops();
    for (const OpSignature* op :
         {call.graph.signature(call.node), ops.findWriterSignature(node.op), findNewestSignature(node.op)}) {
        if (const AttrSignature* declared = op != nullptr ? op->findAttr(name) : nullptr)
            return call.pushBoolean(declared->defaultValue.isSet() &&
                                    declared->defaultValue == op->valueOf(node, name));
    }
    return call.pushBoolean(false);
}

int isSameWithout(const Method& call)
{
    const std::optional<ChangedDefault> changed = changedDefaultOf(call.graph[call.node]);
    return changed && changed->attribute == call.argument(1).string()
               ? call.pushBoolean(changed->actsAsFormerly(call.graph[call.node]))
               : holdsDefault(call);
}

int input(const Method& call)
{
    return call.pushTensor(call.graph.input(call.node, call.slotArgument(1)));
}

int expectedDtype(const Method& call)
{
    const GraphAnalysis& analysed = call.rewriter.analysis().graph(call.self.graph);
    const bool isKnownLayer =
        call.rewriter.base().dialect().declaresPorts && analysed.index.graph().nodes.find(call.node) != nullptr;
    const DType type = isKnownLayer ? expectedOperandType(analysed, call.node, call.slotArgument(1))
                                    : call.graph.expectedType(call.node, call.slotArgument(1));
    if (type == DType::Unknown)
        return 0;
    pushString(call.lua, toString(type));
    return 1;
}

int inputs(const Method& call)
{
    return call.pushTensors(wholeInputsOf(call.graph, call.node));
}

int producer(const Method& call)
{
    return call.pushNode(call.graph.input(call.node, call.slotArgument(1)).node);
}

int output(const Method& call)
{
    return call.pushTensor({call.node, call.slotArgument(1)});
}

int outputs(const Method& call)
{
    std::vector<Port> ports(call.graph.outputTypes(call.node).size());
    for (int index = 0; index < std::ssize(ports); ++index)
        ports[index] = {call.node, index};
    return call.pushTensors(ports);
}

int uses(const Method& call)
{
    return call.pushUses(call.graph.uses(call.node));
}

int controls(const Method& call)
{
    return call.pushNodes(call.graph.controls(call.node));
}

int setInput(const Method& call)
{
    if (call.slotArgument(1) == call.graph.inputCount(call.node)) {
        std::vector<Input> inputs = call.graph[call.node].inputs;
        inputs.emplace(std::ranges::find_if(inputs, &Input::isControl));
        call.graph.setInputsByName(call.node, std::move(inputs));
    }
    call.graph.setInput(call.node, call.slotArgument(1), call.readTensor(call.argument(2)));
    return 0;
}

int setInputs(const Method& call)
{
    call.graph.setInputs(call.node, call.readTensors(call.argument(1)));
    return 0;
}

int addControl(const Method& call)
{
    if (Handle::in(call.argument(1), ObjectType::Tensor) != nullptr)
        call.graph.addAnchor(call.node, call.readTensor(call.argument(1)));
    else
        call.graph.addControl(call.node, call.readNode(call.argument(1)));
    return 0;
}

int removeControl(const Method& call)
{
    call.graph.removeControl(call.node, call.readNode(call.argument(1)));
    return 0;
}

int become(const Method& call)
{
    const std::string op = call.argument(1).string();
    const std::vector<Port> sources =
        call.argument(2).isNil() ? call.graph.inputs(call.node) : call.readTensors(call.argument(2));
    call.graph.become(call.node, op, sources, call.readAttributes(call.argument(3), op));
    return 0;
}

int replace(const Method& call)
{
    std::vector<Port> results;
    for (int position = 1; position == 1 || position < call.argumentCount; ++position)
        results.push_back(call.readTensor(call.argument(position)));
    replaceNode(call.rewriter, call.self.graph, call.node, results);
    return 0;
}

NodeBuilder builderBeside(const Method& call)
{
    const bool isGuarded =
        call.rewriter.base().dialect().hasControlFlow && call.rewriter.isGuarded(call.self.graph, call.node);
    return {call.graph, call.graph[call.node].name, isGuarded ? call.graph.input(call.node, 0) : Port()};
}

int add(const Method& call)
{
    const std::string op = call.argument(1).string();
    const std::vector<Port> sources = call.readTensors(call.argument(2));
    const Attributes attrs = call.readAttributes(call.argument(3), op);
    if (call.rewriter.base().dialect().declaresPorts)
        return call.pushTensor({call.graph.addBeside(call.node, "/" + op, op, sources, attrs), 0});
    const Port added = builderBeside(call).add(op, sources, attrs);
    // A reference is read by what takes it, which so has to wait as the node did.
    if (std::ranges::any_of(sources, [&](Port source) { return isRef(call.graph.typeOf(source)); })) {
        for (const NodeId control : call.graph.controls(call.node))
            call.graph.addControl(added.node, control);
    }
    return call.pushTensor(added);
}

int constant(const Method& call)
{
    NodeBuilder build = builderBeside(call);
    const DType type = readType(call.argument(1));
    if (isWritableAsNumbers(type) || !isFloat(type) || call.rewriter.base().dialect().declaresPorts)
        return call.pushTensor(build.constant(gm::readTensor(type, call.argument(2), call.argument(3))));
    const Port single = build.constant(gm::readTensor(DType::Float32, call.argument(2), call.argument(3)));
    return call.pushTensor(
        build.add("Cast", {single}, {{"SrcT", Attr::ofType(DType::Float32)}, {"DstT", Attr::ofType(type)}}));
}

int loop(const Method& call)
{
    const GraphAnalysis& graph = call.rewriter.analysis().graph(call.self.graph);
    const FrameId id =
        graph.index.graph().nodes.find(call.node) != nullptr ? graph.frames.ofInputs(call.node) : kRootFrame;
    if (id == kRootFrame)
        return 0;
    const Frame& frame = graph.frames[id];
    lua_newtable(call.lua);
    setField(call.lua, "name", frame.name);
    call.pushNodes(frame.enters);
    lua_setfield(call.lua, -2, "enters");
    call.pushNode(frame.conditions.empty() ? kNoNode : frame.conditions.front());
    lua_setfield(call.lua, -2, "condition");
    return 1;
}

template <int (*Function)(const Method&)>
constexpr lua_CFunction kNodeMethod = method<Function, ObjectType::Node>;
template <int (*Function)(const Method&)>
constexpr lua_CFunction kNodeQuery = query<Function, ObjectType::Node>;

} // namespace

void defineNodeType(lua_State* lua)
{
    constexpr auto kMethods = std::to_array<luaL_Reg>({
        {"is", kNodeQuery<isOfFamily>},
        {"must_wait_for", kNodeMethod<mustWaitFor>},
        {"keep_waiting", kNodeMethod<keepWaiting>},
        {"attr", kNodeQuery<attr>},
        {"attr_names", kNodeMethod<attrNames>},
        {"set_attr", kNodeMethod<setAttr>},
        {"set_attr_text", kNodeMethod<setAttrText>},
        {"set_source", kNodeMethod<setSource>},
        {"holds_default", kNodeMethod<holdsDefault>},
        {"is_same_without", kNodeMethod<isSameWithout>},
        {"input", kNodeQuery<input>},
        {"inputs", kNodeMethod<inputs>},
        {"expected_dtype", kNodeMethod<expectedDtype>},
        {"producer", kNodeQuery<producer>},
        {"output", kNodeQuery<output>},
        {"outputs", kNodeQuery<outputs>},
        {"uses", kNodeMethod<uses>},
        {"controls", kNodeQuery<controls>},
        {"set_input", kNodeMethod<setInput>},
        {"set_inputs", kNodeMethod<setInputs>},
        {"add_control", kNodeMethod<addControl>},
        {"remove_control", kNodeMethod<removeControl>},
        {"become", kNodeMethod<become>},
        {"replace", kNodeMethod<replace>},
        {"add", kNodeMethod<add>},
        {"constant", kNodeMethod<constant>},
        {"loop", kNodeMethod<loop>},
    });
    defineType(lua, ObjectType::Node, kMethods, kNodeFields);
    lua_pushcfunction(lua, kNodeMethod<assign>);
    lua_setfield(lua, -2, "__newindex");
    lua_pop(lua, 1);
}

} // namespace gm
