#include "edits/serving/serving.h"

#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "edits/cleanup/pruning.h"

#include <algorithm>

namespace gm {
namespace {

bool isTooNew(const Analysis& analysis, const Node& node)
{
    if (node.role != NodeRole::Operation || analysis.ops().findFunction(node.op) != kNoGraph)
        return false;
    const OpSignature* op = analysis.target().findOp(node.op);
    return op == nullptr || (analysis.target().unknownAttributes == UnknownAttributes::Refused &&
                             std::ranges::any_of(node.attrs, [&](const Attribute& attribute) {
                                 return !attribute.name.starts_with('_') && op->findAttr(attribute.name) == nullptr;
                             }));
}

bool holdsTooNew(const Analysis& analysis, GraphId function)
{
    const GraphIndex& index = analysis.graph(function).index;
    return std::ranges::any_of(index.ids(), [&](NodeId id) { return isTooNew(analysis, index[id]); });
}

/// Whether something too new is run only for that node.
bool aloneNeedsTooNew(const Analysis& analysis, NodeId node, const std::vector<bool>& isOtherwiseRun)
{
    const GraphIndex& index = analysis.main().index;
    const std::vector<bool> isRun = upstreamOf(index, {node});
    const std::vector<bool> isCalled = graphsCalledBy(analysis, isRun);
    const std::vector<bool> isOtherwiseCalled = graphsCalledBy(analysis, isOtherwiseRun);
    return std::ranges::any_of(
               index.ids(),
               [&](NodeId id) { return isRun[id] && !isOtherwiseRun[id] && isTooNew(analysis, index[id]); }) ||
           std::ranges::any_of(analysis.snapshot().graphIds(), [&](GraphId id) {
               return isCalled[id] && !isOtherwiseCalled[id] && holdsTooNew(analysis, id);
           });
}

/// Loaders insist on a tensor for saving, so it stays and hands on the file name.
void disableSavingIfTooNew(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    const Analysis& analysis = rewriter.analysis();
    const GraphIndex& index = analysis.main().index;
    std::vector<NodeId> others = rootsOf(analysis.snapshot(), index, Root::Kind::Restore);
    std::ranges::copy(nodesOf(outputs), std::back_inserter(others));
    const std::vector<bool> isOtherwiseRun = upstreamOf(index, std::move(others));
    const std::vector<NodeId> named = rootsOf(analysis.snapshot(), index, Root::Kind::Saver);
    const auto save = std::ranges::find_if(named, [&](NodeId id) { return !isOtherwiseRun[id]; });
    const auto fileName = std::ranges::find_if(
        named, [&](NodeId id) { return isOtherwiseRun[id] && analysis.main().facts({id, 0}).dtype == DType::String; });
    if (save == named.end() || fileName == named.end() || !aloneNeedsTooNew(analysis, *save, isOtherwiseRun))
        return;
    GraphEditor& graph = rewriter.main();
    graph.takeControls(*save);
    graph.becomeIdentity(*save, Port{*fileName, 0}, Attr::ofType(DType::String));
    rewriter.weaken({.text = "the host saves no checkpoint; the op for that now does nothing"});
}

} // namespace

void pruneForTarget(Rewriter& rewriter, const std::vector<Port>& asked)
{
    rewriter.refresh();
    const std::vector<Port> outputs = withHostUpdates(rewriter, asked);
    if (callableSignatures(rewriter.analysis().snapshot()).empty())
        return keepOnly(rewriter, outputs);
    disableSavingIfTooNew(rewriter, outputs);
    keepOnly(rewriter, outputs);
    rewriter.refresh();
    const Analysis& analysis = rewriter.analysis();
    const auto isInTheWay = [&](GraphId id) { return !analysis.graph(id).isCalled && holdsTooNew(analysis, id); };
    // It stays where there is no signature to call instead.
    if (!analysis.snapshot().hasObjectGraph() || callableSignatures(analysis.snapshot()).empty() ||
        std::ranges::none_of(rewriter.graphIds(), isInTheWay))
        return;
    rewriter.weaken({.text = "the host calls only signatures; the object graph goes, with its functions for training"});
    rewriter.editMetadata([](Metadata& metadata) { metadata.hasObjectGraph = false; });
    rewriter.removeUnusedFunctions();
    rewriter.refresh();
}

} // namespace gm
