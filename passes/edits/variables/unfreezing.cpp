#include "edits/variables/variables.h"

#include "analysis/roots.h"
#include "checkpoint/checkpoint.h"
#include "edits/nodes/node_builder.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <array>

namespace gm {
namespace {

Tensor stringsOf(std::vector<std::string> strings, bool isScalar = false)
{
    return {.dtype = DType::String,
            .shape = isScalar ? Shape::scalar() : Shape::of({std::ssize(strings)}),
            .strings = std::move(strings)};
}

/// `isFetched`: the host knows the constant by its name, so that name goes on meaning the value, and not the handle.
AddedVariables::Entry makeVariable(GraphEditor& graph, NodeId constant, const Tensor& value, bool isTrainable,
                                   bool isFetched)
{
    const Attributes type{{"dtype", Attr::ofType(value.dtype)}};
    const NodeId id = isFetched ? graph.addBeside(constant, "/variable", "NoOp", {}) : constant;
    const std::string name = graph[id].name;
    const Port handle{id, 0};
    const NodeId read = isFetched ? constant : graph.addBeside(id, "/Read/ReadVariableOp", "NoOp", {});
    graph.redirect(handle, {read, 0});
    graph.become(read, "ReadVariableOp", std::array{handle}, type);
    graph.become(id, "VarHandleOp", {},
                 {{"dtype", Attr::ofType(value.dtype)},
                  {"shape", Attr::ofShape(value.shape)},
                  {"shared_name", Attr::ofString(name)}});
    // Running the initializer then gives the trained weights too, and not random ones.
    const NodeId initialValue = graph.addConstant(name + "/Initializer/value", value, graph.asSource(id));
    const NodeId initializer =
        graph.addBeside(id, "/Assign", "AssignVariableOp", std::array{handle, Port{initialValue, 0}}, type);
    return {id, initializer, initialValue, read, isTrainable};
}

void addSaver(GraphEditor& graph, AddedVariables& added)
{
    std::vector<std::string> keys;
    std::vector<Attr> types;
    for (const AddedVariables::Entry& entry : added.entries) {
        keys.push_back(graph[entry.variable].name);
        types.push_back(graph[entry.variable].attrs["dtype"]);
    }
    NodeBuilder build(graph, "save");
    const Port filename = build.constant(stringsOf({"model"}, true));
    std::vector<Port> inputs{filename, build.constant(stringsOf(keys)),
                             build.constant(stringsOf(std::vector<std::string>(keys.size())))};
    const NodeId restored = build.add("RestoreV2", inputs, {{"dtypes", Attr::ofList(types)}}).node;
    added.restore = graph.add("save/restore_all", "NoOp", {});
    const NodeId initializeAll = graph.add("init", "NoOp", {});
    for (int at = 0; at < std::ssize(added.entries); ++at) {
        const AddedVariables::Entry& entry = added.entries[at];
        graph.addControl(
            added.restore,
            build.add("AssignVariableOp", {{entry.variable, 0}, {restored, at}}, {{"dtype", types[at]}}).node);
        graph.addControl(initializeAll, entry.initializer);
        inputs.push_back({entry.read, 0});
    }
    added.filename = filename.node;
    added.save =
        graph.add("save/control_dependency", "Identity", std::array{filename}, {{"T", Attr::ofType(DType::String)}});
    graph.addControl(added.save, build.add("SaveV2", inputs, {{"dtypes", Attr::ofList(types)}}).node);
}

} // namespace

void unfreezeConstants(Rewriter& rewriter, const std::map<NodeId, bool>& constants)
{
    GraphEditor& graph = rewriter.main();
    if (std::ranges::any_of(graph.ids(), [&](NodeId id) { return isVariable(graph[id].op); }))
        decline("the graph has variables already; freeze it first");
    const Snapshot& snapshot = rewriter.analysis().snapshot();
    const GraphIndex& index = rewriter.analysis().main().index;
    for (const NodeId id : rootsOf(snapshot, index, Root::Kind::Restore)) {
        if (rewriter.order(kMainGraph).followsEffect(id))
            decline("the checkpoint has the contents of a table, which a new saver would lose");
    }
    if (constants.empty())
        decline("no weights were found; name them");
    AddedVariables added;
    auto checkpoint = std::make_shared<Checkpoint>();
    for (const auto& [id, isTrainable] : constants) {
        const Tensor* value = graph[id].op == "Const" ? graph[id].attrs["value"].tensor() : nullptr;
        if (value == nullptr || !isFloat(value->dtype) || !denseData(*value))
            decline("{} is no constant of floats, or too large to write out", graph[id].name);
        if (rewriter.isGuarded(kMainGraph, id))
            decline("{} lies inside a loop or a branch, where no variable can", graph[id].name);
        if (!graph.controls(id).empty() && rewriter.order(kMainGraph).followsEffect(id))
            decline("{} waits for an effect, which restoring a variable must not run", graph[id].name);
        added.entries.push_back(makeVariable(graph, id, *value, isTrainable, rewriter.isPublic(kMainGraph, id)));
        checkpoint->tensors[graph[added.entries.back().variable].name] = toStored(*value);
    }
    addSaver(graph, added);
    rewriter.setVariables({.checkpoint = std::move(checkpoint), .added = std::move(added), .areFrozen = true});
}

} // namespace gm
