#include "script/api.h"

#include "analysis/calls.h"
#include "analysis/layers/layer_types.h"
#include "analysis/older_kernels.h"
#include "base/containers.h"
#include "edits/nodes/node_builder.h"
#include "edits/nodes/node_edits.h"
#include "ops/dialect.h"
#include "script/lua_attrs.h"

namespace gm {
namespace {

void effects(Method& call)
{
    const Effects all = call.rewriter.effects().of(call.node());
    call.give(LuaValue::newTable(call.lua)
                  .set("reads_state", all.readsState)
                  .set("writes_state", all.writesState)
                  .set("holds_state", all.holdsState)
                  .set("uses_array", all.usesArray)
                  .set("draws_random", all.drawsRandom)
                  .set("is_seeded", all.isSeeded)
                  .set("acts_outside", all.actsOutside)
                  .set("asserts", all.asserts)
                  .set("is_pure", all.isPure())
                  .set("must_run", all.mustRun())
                  .set("is_ordered", all.isOrdered()));
}

/// Throws for one that has been removed.
NodeId presentNode(const Method& call)
{
    call.node();
    return call.id;
}

constexpr auto kNodeFields = std::to_array<Binding>({
    {"exists", [](Method& call) { call.give(call.graph.has(call.id)); }},
    {"graph", [](Method& call) { call.give(Handle::ofGraph(call.self.graph)); }},
    {"name", [](Method& call) { call.give(call.node().name); }},
    {"op", [](Method& call) { call.give(call.node().op); }},
    {"device", [](Method& call) { call.give(call.node().device); }},
    {"is_public", [](Method& call) { call.give(call.rewriter.isPublic(call.self.graph, presentNode(call))); }},
    {"is_guarded", [](Method& call) { call.give(call.rewriter.isGuarded(call.self.graph, presentNode(call))); }},
    {"effects", effects},
    {"follows_effect",
     [](Method& call) { call.give(call.rewriter.order(call.self.graph).followsEffect(presentNode(call))); }},
    {"is_call",
     [](Method& call) {
         const std::optional<Call> found = callOf(call.node(), call.model().ops());
         call.give(found && found->kind == CallKind::Plain);
     }},
});

void outputs(Method& call)
{
    std::vector<Port> ports(call.graph.outputTypes(call.id).size());
    for (int index = 0; index < std::ssize(ports); ++index)
        ports[index] = {call.id, index};
    call.give(ports);
}

constexpr auto kNodeQueries = std::to_array<Binding>({
    {"is", [](Method& call) { call.give(opIs(call.node().op, familyNamed(call[1].string()))); }},
    {"attr", [](Method& call) { call.give(call.graph.attr(call.id, call[1].string())); }},
    {"input", [](Method& call) { call.give(call.graph.input(call.id, call.slotAt(1))); }},
    {"producer", [](Method& call) { call.giveNode(call.graph.input(call.id, call.slotAt(1)).node); }},
    {"output", [](Method& call) { call.give(Port{call.id, call.slotAt(1)}); }},
    {"outputs", outputs},
    {"controls", [](Method& call) { call.giveNodes(call.graph.controls(call.id)); }},
});

void assign(Method& call)
{
    const std::string key = call[1].string();
    if (key == "name")
        call.graph.rename(call.id, call[2].string());
    else if (key == "op")
        call.graph.setOp(call.id, call[2].string());
    else if (key == "device")
        call.graph.setDevice(call.id, call[2].string());
    else
        throw ScriptError("a node's " + key + " cannot be set");
}

void setAttr(Method& call)
{
    const std::string name = call[1].string();
    if (call[2].isNil())
        call.graph.removeAttr(call.id, name);
    else if (call.model().dialect().declaresPorts)
        call.graph.setAttr(call.id, name, readLayerAttr(call[2], name));
    else
        call.graph.setAttr(call.id, name,
                           readAttr(call[2], call.graph.signature(call.id), name, call.node().attrs[name]));
}

void holdsDefault(Method& call)
{
    const Node& node = call.node();
    const std::string name = call[1].string();
    const OpLookup& ops = call.model().ops();
    for (const OpSignature* op :
         {call.graph.signature(call.id), ops.findWriterSignature(node.op), findNewestSignature(node.op)}) {
        if (const AttrSignature* declared = op != nullptr ? op->findAttr(name) : nullptr)
            return call.give(declared->defaultValue.isSet() && declared->defaultValue == op->valueOf(node, name));
    }
    call.give(false);
}

void isSameWithout(Method& call)
{
    const std::optional<ChangedDefault> changed = changedDefaultOf(call.node());
    if (changed && changed->attribute == call[1].string())
        call.give(changed->actsAsFormerly(call.node()));
    else
        holdsDefault(call);
}

void expectedDtype(Method& call)
{
    const GraphAnalysis& analysed = call.model().graph(call.self.graph);
    const bool isKnownLayer =
        call.model().dialect().declaresPorts && analysed.index.graph().nodes.find(call.id) != nullptr;
    const DType type = isKnownLayer ? expectedOperandType(analysed, call.id, call.slotAt(1))
                                    : call.graph.expectedType(call.id, call.slotAt(1));
    if (type != DType::Unknown)
        call.give(toString(type));
}

void setInput(Method& call)
{
    if (call.slotAt(1) == call.graph.inputCount(call.id)) {
        std::vector<Input> inputs = call.node().inputs;
        inputs.emplace(std::ranges::find_if(inputs, &Input::isControl));
        call.graph.setInputsByName(call.id, std::move(inputs));
    }
    call.graph.setInput(call.id, call.slotAt(1), call.tensorAt(2));
}

void addControl(Method& call)
{
    if (Handle::in(call[1], ObjectType::Tensor) != nullptr)
        call.graph.addAnchor(call.id, call.tensorAt(1));
    else
        call.graph.addControl(call.id, call.nodeAt(1));
}

void become(Method& call)
{
    const std::string op = call[1].string();
    const std::vector<Port> sources = call[2].isNil() ? call.graph.inputs(call.id) : call.tensorsAt(2);
    call.graph.become(call.id, op, sources, call.attributesAt(3, op));
}

void replace(Method& call)
{
    std::vector<Port> results;
    for (int position = 1; position == 1 || position < call.argumentCount; ++position)
        results.push_back(call.tensorAt(position));
    replaceNode(call.rewriter, call.self.graph, call.id, results);
}

NodeBuilder builderBeside(const Method& call)
{
    return {call.rewriter, call.self.graph, call.id, call.graph.input(call.id, 0)};
}

void add(Method& call)
{
    const std::string op = call[1].string();
    const std::vector<Port> sources = call.tensorsAt(2);
    const Attributes attrs = call.attributesAt(3, op);
    if (call.model().dialect().declaresPorts)
        return call.give(Port{call.graph.addBeside(call.id, "/" + op, op, sources, attrs), 0});
    const Port added = builderBeside(call).add(op, sources, attrs);
    // A reference is read by what takes it, which so has to wait as the node did.
    if (std::ranges::any_of(sources, [&](Port source) { return isRef(call.graph.typeOf(source)); }))
        call.graph.addControls(added.node, call.graph.controls(call.id));
    call.give(added);
}

void constant(Method& call)
{
    NodeBuilder build = builderBeside(call);
    const DType type = readType(call[1]);
    if (isWritableAsNumbers(type) || !isFloat(type) || call.model().dialect().declaresPorts)
        return call.give(build.constant(readTensor(type, call[2], call[3])));
    const Port single = build.constant(readTensor(DType::Float32, call[2], call[3]));
    call.give(build.add("Cast", {single}, {{"SrcT", Attr::ofType(DType::Float32)}, {"DstT", Attr::ofType(type)}}));
}

void loop(Method& call)
{
    const GraphAnalysis& graph = call.model().graph(call.self.graph);
    const FrameId id = graph.index.graph().nodes.find(call.id) != nullptr ? graph.frames.ofInputs(call.id) : kRootFrame;
    if (id == kRootFrame)
        return;
    const Frame& frame = graph.frames[id];
    const auto objectOf = [&](NodeId node) { return Handle::ofNode(call.self.graph, node); };
    call.give(LuaValue::newTable(call.lua)
                  .set("name", frame.name)
                  .set("enters", mapped(frame.enters, objectOf))
                  .set("condition", objectOf(frame.conditions.empty() ? kNoNode : frame.conditions.front())));
}

constexpr auto kNodeMethods = std::to_array<Binding>({
    {"__newindex", assign},
    {"must_wait_for",
     [](Method& call) { call.give(call.rewriter.order(call.self.graph).mustWait(call.id, call.nodeAt(1))); }},
    {"keep_waiting", [](Method& call) { call.rewriter.keepWaiting(call.self.graph, call.id, call.tensorAt(1)); }},
    {"attr_names", [](Method& call) { call.give(mapped(call.node().attrs, &Attribute::name)); }},
    {"set_attr", setAttr},
    {"set_attr_text",
     [](Method& call) {
         setAttributeText(call.rewriter, call.self.graph, call.id, call[1].string(), call[2].string());
     }},
    {"set_source", [](Method& call) { setNodeSource(call.rewriter, call.self.graph, call.id, call[1].string()); }},
    {"holds_default", holdsDefault},
    {"is_same_without", isSameWithout},
    {"inputs", [](Method& call) { call.give(wholeInputsOf(call.graph, call.id)); }},
    {"expected_dtype", expectedDtype},
    {"uses", [](Method& call) { call.give(call.graph.uses(call.id)); }},
    {"set_input", setInput},
    {"set_inputs", [](Method& call) { call.graph.setInputs(call.id, call.tensorsAt(1)); }},
    {"add_control", addControl},
    {"remove_control", [](Method& call) { call.graph.removeControl(call.id, call.nodeAt(1)); }},
    {"become", become},
    {"replace", replace},
    {"add", add},
    {"constant", constant},
    {"loop", loop},
});

} // namespace

void defineNodeType(lua_State* lua)
{
    defineType(
        lua, ObjectType::Node,
        {{MemberKind::Field, kNodeFields}, {MemberKind::Query, kNodeQueries}, {MemberKind::Method, kNodeMethods}});
}

} // namespace gm
