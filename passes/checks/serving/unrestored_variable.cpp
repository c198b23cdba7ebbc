#include "checks/check_context.h"

#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "checkpoint/checkpoint.h"
#include "formats/origin.h"

namespace gm {
namespace {

enum class InCheckpoint : std::uint8_t { NotByItsName, ByItsName };

void reportUnrestored(CheckContext& context, InCheckpoint wanted)
{
    const Snapshot& snapshot = context.snapshot();
    if (snapshot.origin->format.container != Container::SavedModel || !snapshot.variables.checkpoint ||
        callableSignatures(snapshot).empty())
        return;
    const std::vector<NodeId> variables = variablesThatNoLoaderFills(context.analysis);
    if (variables.empty())
        return;
    const std::vector<NodeId> served = markedNodes(context.index, context.use.isNeeded);
    const std::vector<NodeId> written = context.use.effects().stateWrittenBy(context.index, served);
    std::map<std::string_view, int> namesakes;
    for (const auto& [key, stored] : snapshot.variables.checkpoint->tensors)
        ++namesakes[stored.variableName];
    for (const NodeId id : variables) {
        const NodeId copy = exportedCopyOf(context.analysis, id);
        const std::string& name = context.index[id].name;
        const bool isNamed =
            copy != kNoNode && namesakes[name] == 1 && valueOr(context.index.attr(id, "shared_name").string()) == name;
        if (isNamed != (wanted == InCheckpoint::ByItsName))
            continue;
        // A signature may give the variable its value before one reads it.
        const bool isCertain = copy != kNoNode || !std::ranges::binary_search(written, id);
        Finding& finding = context.report(errorIf(isCertain), id, "A signature reads {}, and no restore op fills it",
                                          context.nameOf(id));
        finding.cause = "A session, as in Serving, finds variables that neither the saver nor the main op has filled";
        finding.runtimeMessage =
            context.index.op(id) == "VarHandleOp" ? "Could not find variable" : "Attempting to use uninitialized value";
        if (copy == kNoNode)
            continue;
        finding.cause = "Under tf.saved_model.save, Keras 3 restores copies of its variables, and serves the originals";
        finding.chain = {copy, id};
        finding.kinds = {"copied"};
    }
}

} // namespace

void checkUnrestoredVariable(CheckContext& context)
{
    reportUnrestored(context, InCheckpoint::NotByItsName);
}

void checkUnrestoredNamesake(CheckContext& context)
{
    reportUnrestored(context, InCheckpoint::ByItsName);
}

} // namespace gm
