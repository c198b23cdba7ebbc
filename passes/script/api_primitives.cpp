#include "script/api.h"

#include "analysis/calls.h"
#include "analysis/image_layouts.h"
#include "analysis/interface.h"
#include "analysis/training.h"
#include "analysis/variable_writes.h"
#include "edits/cleanup/folding.h"
#include "edits/cleanup/pruning.h"
#include "edits/control_flow/control_flow_lowering.h"
#include "edits/control_flow/dead_branches.h"
#include "edits/control_flow/inlining.h"
#include "edits/control_flow/loop_form.h"
#include "edits/control_flow/unrolling.h"
#include "edits/lists/array_removal.h"
#include "edits/lists/list_lowering.h"
#include "edits/nodes/layer_edits.h"
#include "edits/serving/initial_values.h"
#include "edits/serving/kept_signatures.h"
#include "edits/serving/servable.h"
#include "edits/serving/signature_cuts.h"
#include "edits/serving/signature_edits.h"
#include "edits/serving/training_code.h"
#include "edits/sizes/resizing.h"
#include "edits/variables/freezing.h"
#include "edits/variables/frozen_chain.h"
#include "edits/variables/unfreezing.h"

#include "analysis/reachability.h"
#include "ops/dialect.h"
#include "script/lua_attrs.h"

namespace gm {
namespace {

TrainingWrites& trainingWrites(const Method& call)
{
    std::unique_ptr<TrainingWrites>& writes = ScriptRun::of(call.lua).trainingWrites;
    if (!writes)
        writes = std::make_unique<TrainingWrites>(call.rewriter);
    return *writes;
}

void requireMainGraph(const Method& call)
{
    if (call.self.graph != kMainGraph)
        throw ScriptError("this works on the main graph only");
}

int retypeChain(const Method& call)
{
    retypeFrozenChain(call.rewriter, call.self.graph, call.readNode(call.argument(1)), call.slotArgument(2));
    return 0;
}

int writersBehind(const Method& call)
{
    return call.pushNodes(trainingWrites(call).writersBehind(call.self.graph, call.readNode(call.argument(1))));
}

int dropTrainingWrite(const Method& call)
{
    pushString(call.lua, trainingWrites(call).drop(call.self.graph, call.readNode(call.argument(1))));
    return 1;
}

int nchwTensors(const Method& call)
{
    requireMainGraph(call);
    const Analysis& model = call.rewriter.analysis();
    const std::set<Port> tensors = tensorsWithChannelsFirst(ValueFlow(model, interfaceOf(model).outputs));
    return call.pushTensors({tensors.begin(), tensors.end()});
}

int trainingFlags(const Method& call)
{
    requireMainGraph(call);
    pushList(call.lua, listTrainingFlags(call.rewriter.analysis()), [&](const TrainingFlag& flag) {
        lua_newtable(call.lua);
        call.pushNode(flag.node);
        lua_setfield(call.lua, -2, "node");
        lua_pushnumber(call.lua, flag.inferenceValue);
        lua_setfield(call.lua, -2, "value");
        call.pushBoolean(flag.isProved);
        lua_setfield(call.lua, -2, "is_proved");
        call.pushBoolean(flag.needsConsent());
        lua_setfield(call.lua, -2, "needs_consent");
    });
    return 1;
}

int keepOnlyOutputs(const Method& call)
{
    requireMainGraph(call);
    keepOnly(call.rewriter, call.readTensors(call.argument(1)));
    return 0;
}

int pruneToOutputs(const Method& call)
{
    requireMainGraph(call);
    pruneForTarget(call.rewriter, call.readTensors(call.argument(1)));
    return 0;
}

int freeze(const Method& call)
{
    requireMainGraph(call);
    freezeVariables(call.rewriter, call.readTensors(call.argument(1)));
    return 0;
}

int requireSharedInputs(const Method& call)
{
    requireCommonInputs(call.rewriter.base());
    return 0;
}

int freezeSignatures(const Method& call)
{
    requireMainGraph(call);
    freezeAllSignatures(call.rewriter);
    return 0;
}

int dropTwins(const Method& call)
{
    requireMainGraph(call);
    return call.pushTensors(dropTwinSignatures(call.rewriter));
}

int hostUpdates(const Method& call)
{
    requireMainGraph(call);
    return call.pushNodes(updatesThatHostRuns(call.rewriter.analysis(), call.readTensors(call.argument(1))));
}

int unfreeze(const Method& call)
{
    requireMainGraph(call);
    std::map<NodeId, bool> constants;
    for (const bool isTrainable : {true, false}) {
        for (const Port& constant : call.readTensors(call.argument(isTrainable ? 1 : 2)))
            constants.emplace(constant.node, isTrainable);
    }
    unfreezeConstants(call.rewriter, constants);
    return 0;
}

int tagForServing(const Method& call)
{
    requireMainGraph(call);
    setServingTag(call.rewriter);
    return 0;
}

int defaultSignature(const Method& call)
{
    requireMainGraph(call);
    setDefaultSignature(call.rewriter, call.argument(1).stringOr(""));
    return 0;
}

int tags(const Method& call)
{
    requireMainGraph(call);
    std::vector<std::string> words;
    call.argument(1).forEachItem([&](const LuaValue& tag) { words.push_back(tag.string()); });
    setTags(call.rewriter, words);
    return 0;
}

int signatureName(const Method& call)
{
    requireMainGraph(call);
    renameSignature(call.rewriter, call.argument(1).string(), call.argument(2).string());
    return 0;
}

int signatureKey(const Method& call)
{
    requireMainGraph(call);
    renameSignatureKey(call.rewriter, call.argument(1).string(),
                       call.argument(2).string() == "input" ? Root::Kind::Input : Root::Kind::Output,
                       call.argument(3).string(), call.argument(4).string());
    return 0;
}

int signatureEnds(const Method& call)
{
    requireMainGraph(call);
    endSignaturesAt(call.rewriter, call.readTensors(call.argument(1)));
    return 0;
}

int carrySizes(const Method& call)
{
    requireMainGraph(call);
    resizeInput(call.rewriter, call.readNode(call.argument(1)), readShape(call.argument(2)));
    return 0;
}

int addState(const Method& call)
{
    requireMainGraph(call);
    addStateToSignatures(call.rewriter, call.readNode(call.argument(1)), call.readNode(call.argument(2)));
    return 0;
}

int fillTablesOnLoad(const Method& call)
{
    requireMainGraph(call);
    registerTableInitializers(call.rewriter, nodesOf(call.readTensors(call.argument(1))));
    return 0;
}

int sweep(const Method& call)
{
    removeIfUnused(call.rewriter, call.self.graph, nodesOf(call.readTensors(call.argument(1))));
    return 0;
}

int inlineOne(const Method& call)
{
    const NodeId id = call.readNode(call.argument(1));
    const std::optional<Call> callee = callOf(call.graph[id], call.rewriter.analysis().ops());
    if (!callee || callee->kind != CallKind::Plain)
        decline("{} is no plain call", call.graph[id].name);
    inlineCall(call.rewriter, call.self.graph, id, callee->functions.front());
    return 0;
}

int makeDense(const Method& call)
{
    const NodeId id = call.readNode(call.argument(1));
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
    return 0;
}

int countUnrolled(const Method& call)
{
    lua_pushinteger(call.lua, countUnrolledNodes(call.rewriter));
    return 1;
}

int foldWeightsOnce(const Method& call)
{
    FoldLimits limits = kWithWeights;
    limits.usesInference = false;
    return call.pushBoolean(call.rewriter.base().dialect().hasEvaluator && foldConstants(call.rewriter, limits));
}

int foldUpToSize(const Method& call)
{
    if (!call.rewriter.base().dialect().hasEvaluator)
        throw ScriptError("this works on TensorFlow graphs only");
    FoldLimits limits;
    if (!call.argument(1).isNil()) {
        limits = kWithWeights;
        limits.mostElements = call.argument(1).integer();
    }
    return call.pushBoolean(foldConstants(call.rewriter, limits));
}

template <auto Edit, Dialect Needed = Dialect::TensorFlow>
int wholeModel(const Method& call)
{
    if (call.rewriter.base().snapshot().dialect != Needed)
        throw ScriptError(Needed == Dialect::TensorFlow ? "this works on TensorFlow graphs only"
                                                        : "this works on IR only");
    std::invoke(Edit, call.rewriter);
    return 0;
}

template <int (*Function)(const Method&)>
int trusted(const Method& call)
{
    int resultCount = 0;
    call.rewriter.trust([&] { resultCount = Function(call); });
    return resultCount;
}

/// These ask the account of effects themselves.
template <int (*Function)(const Method&)>
constexpr lua_CFunction kPrimitive = method<trusted<Function>, ObjectType::Graph>;

} // namespace

std::vector<luaL_Reg> graphPrimitives()
{
    return {
        {"retype_chain", kPrimitive<retypeChain>},
        {"writers_behind", kPrimitive<writersBehind>},
        {"drop_training_write", kPrimitive<dropTrainingWrite>},
        {"nchw_tensors", kPrimitive<nchwTensors>},
        {"training_flags", kPrimitive<trainingFlags>},
        {"keep_only", kPrimitive<keepOnlyOutputs>},
        {"freeze", kPrimitive<freeze>},
        {"freeze_all_signatures", kPrimitive<freezeSignatures>},
        {"require_common_inputs", kPrimitive<requireSharedInputs>},
        {"drop_twin_signatures", kPrimitive<dropTwins>},
        {"updates_that_host_runs", kPrimitive<hostUpdates>},
        {"unfreeze", kPrimitive<unfreeze>},
        {"rename_restored_keys", kPrimitive<wholeModel<renameRestoredKeys>>},
        {"inline_initial_values", kPrimitive<wholeModel<inlineInitialValues>>},
        {"tag_for_serving", kPrimitive<tagForServing>},
        {"set_default_signature", kPrimitive<defaultSignature>},
        {"set_tags", kPrimitive<tags>},
        {"rename_signature", kPrimitive<signatureName>},
        {"rename_signature_key", kPrimitive<signatureKey>},
        {"end_signatures_at", kPrimitive<signatureEnds>},
        {"carry_sizes", kPrimitive<carrySizes>},
        {"add_state_to_signatures", kPrimitive<addState>},
        {"fill_tables_on_load", kPrimitive<fillTablesOnLoad>},
        {"spell_out", kPrimitive<makeDense>},
        {"sweep", method<sweep, ObjectType::Graph>},
        {"inline", kPrimitive<inlineOne>},
        {"remove_unused_functions", kPrimitive<wholeModel<&Rewriter::removeUnusedFunctions>>},
        {"remove_unused_functions_at_end", kPrimitive<wholeModel<&Rewriter::removeUnusedFunctionsAtEnd>>},
        {"prune_for_target", kPrimitive<pruneToOutputs>},
        {"remove_dead_branches", kPrimitive<wholeModel<removeDeadBranches>>},
        {"lower_control_flow", kPrimitive<wholeModel<lowerControlFlow>>},
        {"lower_tensor_lists", kPrimitive<wholeModel<lowerTensorLists>>},
        {"normalize_loops", kPrimitive<wholeModel<normalizeLoops>>},
        {"count_unrolled_nodes", kPrimitive<countUnrolled>},
        {"unroll_outer_loops", kPrimitive<wholeModel<unrollOuterLoops>>},
        {"remove_tensor_arrays", kPrimitive<wholeModel<removeTensorArrays>>},
        {"declare_ports", kPrimitive<wholeModel<declarePorts, Dialect::OpenVino>>},
        {"fold_weights", kPrimitive<foldWeightsOnce>},
        {"fold_constants", kPrimitive<foldUpToSize>},
    };
}

} // namespace gm
