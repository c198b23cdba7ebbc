#include "script/api.h"

#include "analysis/calls.h"
#include "analysis/image_layouts.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "analysis/training.h"
#include "base/containers.h"
#include "edits/cleanup/evaluation.h"
#include "edits/cleanup/folding.h"
#include "edits/cleanup/pruning.h"
#include "edits/control_flow/control_flow.h"
#include "edits/lists/lists.h"
#include "edits/nodes/node_edits.h"
#include "edits/serving/serving.h"
#include "edits/sizes/resizing.h"
#include "edits/variables/variables.h"
#include "model/statistics.h"
#include "ops/dialect.h"
#include "script/lua_attrs.h"
#include "script/prelude.h"

#include <cmath>
#include <utility>

namespace gm {
namespace {

/// Weights are left out, as a script cannot read them either.
bool hasInfiniteConstant(const GraphEditor& graph)
{
    constexpr Dim kMostElements = 1 << 16;
    return std::ranges::any_of(graph.withOp([](std::string_view op) { return op == "Const"; }), [&](NodeId id) {
        const Tensor* value = graph[id].attrs["value"].tensor();
        return value != nullptr && isFloat(value->dtype) && value->dataFitsShape() &&
               value->storedCount() <= kMostElements && holdsInfinity(*value);
    });
}

void targetHasOpList(Method& call)
{
    call.give(call.model().target().hasOpList(call.model().snapshot().dialect));
}

constexpr auto kGraphFields = std::to_array<Binding>({
    {"name",
     [](Method& call) {
         const auto& graph = call.model().snapshot().graphs[call.self.graph];
         call.give(graph ? graph->name : "");
     }},
    {"target", [](Method& call) { call.give(call.model().target().name); }},
    {"target_has_op_list", targetHasOpList},
    {"is_for_converter", targetHasOpList},
    {"is_ir", [](Method& call) { call.give(call.model().snapshot().dialect == Dialect::OpenVino); }},
    {"has_object_graph",
     [](Method& call) {
         const auto& metadata = call.model().snapshot().metadata;
         call.give(metadata && metadata->hasObjectGraph && !call.rewriter.variables().areFrozen);
     }},
    {"version", [](Method& call) { call.give(call.model().snapshot().versions.producer); }},
    {"has_infinity", [](Method& call) { call.give(hasInfiniteConstant(call.graph)); }},
    {"is_function", [](Method& call) { call.give(call.self.graph != kMainGraph); }},
});

void nodes(Method& call)
{
    std::set<std::string, std::less<>> ops;
    for (int position = 1; position < call.argumentCount; ++position)
        ops.insert(call[position].string());
    call.giveNodes(ops.empty() ? call.graph.ids()
                               : call.graph.withOp([&](std::string_view op) { return ops.contains(op); }));
}

void nodesThatAre(Method& call)
{
    OpKind kinds = OpKind::None;
    for (int position = 1; position < call.argumentCount; ++position)
        kinds = kinds | familyNamed(call[position].string());
    call.giveNodes(call.graph.withOp([&](std::string_view op) { return opIs(op, kinds); }));
}

void node(Method& call)
{
    // A function's results have names that no input can mean.
    const std::string name = call[1].string();
    if (call.graph.find(name) == kNoNode) {
        for (const NodeId id : call.graph.ids()) {
            if (call.graph[id].name == name)
                return call.giveNode(id);
        }
    }
    call.giveNode(call.nodeAt(1));
}

void tensor(Method& call)
{
    const Port port = call.tensorAt(1);
    const std::size_t count = call.graph.outputTypes(port.node).size();
    if (port.index > 0 && count > 0 && std::cmp_greater_equal(port.index, count))
        throw ScriptError(fmt::format("{} has no output {}", call.graph[port.node].name, port.index));
    call.give(port);
}

void graphNamed(Method& call)
{
    const std::string name = call[1].stringOr("");
    for (const GraphId id : call.rewriter.graphIds()) {
        if (call.rewriter.base().snapshot().graphs[id]->name == name)
            return call.give(Handle::ofGraph(id));
    }
    throw ScriptError("there is no function " + name);
}

void graphInputs(Method& call)
{
    call.giveNodes(filtered(call.rewriter.endpoints().inputs,
                            [&](NodeId id) { return call.self.graph == kMainGraph && call.graph.has(id); }));
}

void graphOutputs(Method& call)
{
    const ModelInterface& ends = interfaceOf(call.rewriter.base());
    call.give(filtered(call[1].isNil() ? ends.outputs : ends.outputsOf(call[1].string()),
                       [&](Port port) { return call.self.graph == kMainGraph && call.graph.has(port.node); }));
}

void signature(Method& call)
{
    const std::string op = call[1].string();
    call.give(call[2].isTrue() ? call.model().ops().findSignature(op) : call.model().target().findOp(op));
}

/// A new node comes from `this`, if a rule or a repair is at work in that graph.
std::shared_ptr<const Provenance> currentSource(const Method& call)
{
    const Handle* current = Handle::in(sharedGlobals(call.lua)["this"], ObjectType::Node);
    const bool isHere = current != nullptr && current->graph == call.self.graph && call.graph.has(current->port.node);
    return isHere ? call.graph.asSource(current->port.node) : nullptr;
}

void addToGraph(Method& call)
{
    const std::string op = call[2].string();
    call.giveNode(
        call.graph.add(call[1].string(), op, call.tensorsAt(3), call.attributesAt(4, op), currentSource(call)));
}

void constantInGraph(Method& call)
{
    Tensor value = readTensor(readType(call[2]), call[3], call[4]);
    call.giveNode(call.graph.addConstant(call[1].string(), std::move(value), currentSource(call)));
}

void reshaped(Method& call)
{
    const NodeId id = call.nodeAt(1);
    const Node& constant = call.graph[id];
    const Tensor* value = constant.attrs["value"].tensor();
    const Shape shape = readShape(call[2]);
    if (value == nullptr || value->shape.elementCount() != shape.elementCount())
        decline("{} is no constant that fills {}", constant.name, toString(shape));
    Tensor copy = *value;
    copy.shape = shape;
    call.giveNode(call.graph.addConstant(constant.name + "/reshaped", std::move(copy), call.graph.asSource(id)));
}

void removeNode(Method& call)
{
    const NodeId id = call.nodeAt(1);
    if (const std::vector<Use> uses = call.graph.uses(id); !uses.empty() && !call[2].isTrue())
        throw ScriptError(
            fmt::format("{} is still used by {}", call.graph[id].name, call.graph[uses.front().node].name));
    call.graph.remove(id);
}

constexpr auto kGraphMethods = std::to_array<Binding>({
    {"nodes", nodes},
    {"nodes_that_are", nodesThatAre},
    {"find", [](Method& call) { call.giveNode(call.graph.find(call[1].string())); }},
    {"node", node},
    {"tensor", tensor},
    {"graphs", [](Method& call) { call.give(mapped(call.rewriter.graphIds(), Handle::ofGraph)); }},
    {"graph", graphNamed},
    {"inputs", graphInputs},
    {"outputs", graphOutputs},
    {"signature", signature},
    {"add", addToGraph},
    {"constant", constantInGraph},
    {"reshaped", reshaped},
    {"remove", removeNode},
    {"sweep", [](Method& call) { removeIfUnused(call.rewriter, call.self.graph, nodesOf(call.tensorsAt(1))); }},
    {"refresh", [](Method& call) { call.rewriter.refresh(); }},
});

TrainingWrites& trainingWrites(const Method& call)
{
    std::unique_ptr<TrainingWrites>& writes = ScriptRun::of(call.lua).trainingWrites;
    if (!writes)
        writes = std::make_unique<TrainingWrites>(call.rewriter);
    return *writes;
}

void inlineOne(Method& call)
{
    const NodeId id = call.nodeAt(1);
    const std::optional<Call> callee = callOf(call.graph[id], call.model().ops());
    if (!callee || callee->kind != CallKind::Plain)
        decline("{} is no plain call", call.graph[id].name);
    inlineCall(call.rewriter, call.self.graph, id, callee->functions.front());
}

void makeDense(Method& call)
{
    const NodeId id = call.nodeAt(1);
    const Tensor* value = call.graph[id].attrs["value"].tensor();
    Tensor dense = value != nullptr ? *value : Tensor();
    // One zero stands for all.
    if (dense.data.empty())
        dense.shape = Shape::scalar();
    const std::optional<Bytes> data = denseData(dense);
    if (value == nullptr || !data)
        decline("{} is no constant of numbers, or too large to write out", call.graph[id].name);
    dense = {.dtype = value->dtype, .shape = value->shape, .data = *data};
    dense.repeatsLast = dense.storedCount() < dense.shape.elementCount();
    call.graph.setAttr(id, "value", Attr::ofTensor(std::move(dense)));
}

void foldWeights(Method& call)
{
    FoldLimits limits = kWithWeights;
    limits.usesInference = false;
    call.give(call.model().dialect().hasEvaluator && foldConstants(call.rewriter, limits));
}

void declareIrPorts(Method& call)
{
    if (!call.model().dialect().declaresPorts)
        throw ScriptError("this works on IR only");
    declarePorts(call.rewriter);
}

constexpr auto kPrimitives = std::to_array<Binding>({
    {"retype_chain",
     [](Method& call) { retypeFrozenChain(call.rewriter, call.self.graph, call.nodeAt(1), call.slotAt(2)); }},
    {"writers_behind", [](Method& call) { call.giveNodes(writersBehind(call.graph, call.nodeAt(1))); }},
    {"drop_training_write",
     [](Method& call) { call.give(trainingWrites(call).drop(call.self.graph, call.nodeAt(1))); }},
    {"require_common_inputs", [](Method& call) { requireCommonInputs(call.rewriter.base()); }},
    {"count_unrolled_nodes", [](Method& call) { call.give(countUnrolledNodes(call.rewriter)); }},
    {"inline", inlineOne},
    {"spell_out", makeDense},
    {"fold_weights", foldWeights},
    {"declare_ports", declareIrPorts},
});

void trainingFlags(Method& call)
{
    const auto pushFlag = [&](const TrainingFlag& flag) {
        LuaValue::newTable(call.lua)
            .set("node", Handle::ofNode(kMainGraph, flag.node))
            .set("value", flag.inferenceValue)
            .set("is_proved", flag.isProved)
            .set("needs_consent", flag.needsConsent());
    };
    call.give([&] { pushList(call.lua, listTrainingFlags(call.model()), pushFlag); });
}

void nchwTensors(Method& call)
{
    const std::set<Port> tensors = tensorsWithChannelsFirst(ValueFlow(call.model(), interfaceOf(call.model()).outputs));
    call.give(std::vector(tensors.begin(), tensors.end()));
}

void unfreeze(Method& call)
{
    std::map<NodeId, bool> constants;
    for (const bool isTrainable : {true, false}) {
        for (const Port& constant : call.tensorsAt(isTrainable ? 1 : 2))
            constants.emplace(constant.node, isTrainable);
    }
    unfreezeConstants(call.rewriter, constants);
}

void signatureKey(Method& call)
{
    const Root::Kind side = call[2].string() == "input" ? Root::Kind::Input : Root::Kind::Output;
    renameSignatureKey(call.rewriter, call[1].string(), side, call[3].string(), call[4].string());
}

void moveSignatureOutputs(Method& call)
{
    const std::vector<Port> from = call.tensorsAt(1);
    const std::vector<Port> to = call.tensorsAt(2);
    const auto metadata = call.model().snapshot().metadata;
    for (ServingSignature signature : metadata ? metadata->signatures : std::vector<ServingSignature>()) {
        bool hasMoved = false;
        for (SignatureTensor& entry : signature.outputs) {
            const int nth = indexOf(from, tensorOf(call.model(), entry));
            if (nth < 0 || nth >= std::ssize(to))
                continue;
            entry.tensor = fmt::format("{}:{}", call.rewriter.main()[to[nth].node].name, to[nth].index);
            entry = withNameInFile(call.model().snapshot(), entry);
            hasMoved = true;
        }
        if (hasMoved)
            call.rewriter.editMetadata([&](Metadata& edited) { putSignature(edited, signature); });
    }
}

void dropFromSignatures(Method& call)
{
    const std::vector<Port> dropped = call.tensorsAt(1);
    const auto isDropped = [&](const SignatureTensor& entry) {
        return contains(dropped, tensorOf(call.model(), entry));
    };
    const auto& metadata = call.model().snapshot().metadata;
    bool hasDropped = false;
    for (ServingSignature signature : metadata ? metadata->signatures : std::vector<ServingSignature>()) {
        if (std::erase_if(signature.outputs, isDropped) == 0)
            continue;
        call.rewriter.editMetadata([&](Metadata& edited) { putSignature(edited, signature); });
        hasDropped = true;
    }
    call.give(hasDropped);
}

constexpr auto kMainGraphPrimitives = std::to_array<Binding>({
    {"drop_from_signatures", dropFromSignatures},
    {"training_flags", trainingFlags},
    {"nchw_tensors", nchwTensors},
    {"move_signature_outputs", moveSignatureOutputs},
    {"keep_only", [](Method& call) { keepOnly(call.rewriter, call.tensorsAt(1)); }},
    {"prune_for_target", [](Method& call) { pruneForTarget(call.rewriter, call.tensorsAt(1)); }},
    {"freeze", [](Method& call) { freezeVariables(call.rewriter, call.tensorsAt(1)); }},
    {"freeze_all_signatures", [](Method& call) { freezeAllSignatures(call.rewriter); }},
    {"unfreeze", unfreeze},
    {"drop_twin_signatures", [](Method& call) { call.give(dropTwinSignatures(call.rewriter)); }},
    {"updates_that_host_runs",
     [](Method& call) { call.giveNodes(updatesThatHostRuns(call.model(), call.tensorsAt(1))); }},
    {"tag_for_serving", [](Method& call) { setServingTag(call.rewriter); }},
    {"set_default_signature", [](Method& call) { setDefaultSignature(call.rewriter, call[1].stringOr("")); }},
    {"set_tags", [](Method& call) { setTags(call.rewriter, call[1].strings()); }},
    {"rename_signature", [](Method& call) { renameSignature(call.rewriter, call[1].string(), call[2].string()); }},
    {"rename_signature_key", signatureKey},
    {"end_signatures_at", [](Method& call) { endSignaturesAt(call.rewriter, call.tensorsAt(1)); }},
    {"add_state_to_signatures",
     [](Method& call) { addStateToSignatures(call.rewriter, call.nodeAt(1), call.nodeAt(2)); }},
    {"fill_tables_on_load", [](Method& call) { registerTableInitializers(call.rewriter, nodesOf(call.tensorsAt(1))); }},
    {"carry_sizes", [](Method& call) { resizeInput(call.rewriter, call.nodeAt(1), readShape(call[2])); }},
});

void foldUpToSize(Method& call)
{
    FoldLimits limits;
    if (!call[1].isNil()) {
        limits = kWithWeights;
        limits.mostElements = call[1].integer();
    }
    call.give(foldConstants(call.rewriter, limits));
}

Tensor readDenseTensor(DType dtype, const LuaValue& shape, const LuaValue& values)
{
    const Tensor tensor = readTensor(dtype, shape, values);
    const std::optional<Bytes> data = denseData(tensor);
    if (!data)
        throw ScriptError("evaluate takes only tensors of numbers");
    return {.dtype = dtype, .shape = tensor.shape, .data = *data};
}

void evaluateWanted(Method& call)
{
    const GraphAnalysis& graph = call.model().graph(call.self.graph);
    const auto analysed = [&](Port port) {
        if (graph.index.graph().nodes.find(port.node) == nullptr || graph.index.tensorNumber(port) < 0)
            throw ScriptError("evaluate takes only tensors that were there at the last refresh");
        return port;
    };
    Substitutes given;
    call[2].forEachItem([&](const LuaValue& entry) {
        const Port port = analysed(call.readTensor(entry["tensor"]));
        if (const LuaValue other = entry["like"]; !other.isNil())
            given.aliases[port] = analysed(call.readTensor(other));
        else
            given.values[port] = readDenseTensor(graph.facts(port).dtype, entry["shape"], entry["values"]);
    });
    const auto pushResult = [&](const Tensor& result) {
        LuaValue::newTable(call.lua).set("shape", result.shape).set("values", result.numbers());
    };
    const std::vector<Tensor> results = evaluateTensors(graph, mapped(call.tensorsAt(1), analysed), given);
    call.give([&] { pushList(call.lua, results, pushResult); });
}

constexpr auto kTensorFlowPrimitives = std::to_array<Binding>({
    {"evaluate", evaluateWanted},
    {"rename_restored_keys", [](Method& call) { renameRestoredKeys(call.rewriter); }},
    {"inline_initial_values", [](Method& call) { inlineInitialValues(call.rewriter); }},
    {"remove_unused_functions", [](Method& call) { call.rewriter.removeUnusedFunctions(); }},
    {"remove_unused_functions_at_end", [](Method& call) { call.rewriter.removeUnusedFunctionsAtEnd(); }},
    {"remove_dead_branches", [](Method& call) { removeDeadBranches(call.rewriter); }},
    {"lower_control_flow", [](Method& call) { lowerControlFlow(call.rewriter); }},
    {"lower_tensor_lists", [](Method& call) { lowerTensorLists(call.rewriter); }},
    {"normalize_loops", [](Method& call) { normalizeLoops(call.rewriter); }},
    {"unroll_outer_loops", [](Method& call) { unrollOuterLoops(call.rewriter); }},
    {"remove_tensor_arrays", [](Method& call) { removeTensorArrays(call.rewriter); }},
    {"fold_constants", foldUpToSize},
});

} // namespace

void defineGraphType(lua_State* lua)
{
    defineType(lua, ObjectType::Graph,
               {{MemberKind::Field, kGraphFields},
                {MemberKind::Method, kGraphMethods},
                {MemberKind::Primitive, kPrimitives},
                {MemberKind::MainGraphPrimitive, kMainGraphPrimitives},
                {MemberKind::TensorFlowPrimitive, kTensorFlowPrimitives}});
}

} // namespace gm
