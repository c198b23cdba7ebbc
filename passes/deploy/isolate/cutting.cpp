#include "deploy/isolate/cutting.h"

#include "analysis/calls.h"
#include "analysis/liveness.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/layer_edits.h"
#include "edits/nodes/provenance.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "model/layer.h"
#include "model/op_kinds.h"
#include "pipeline/pipeline.h"

#include <algorithm>

namespace gm {
namespace {

/// A TensorArray's flow is a float that only carries an order.
bool isFlow(const GraphAnalysis& graph, Port port)
{
    const std::string& op = graph.index.op(port.node);
    return graph.facts(port).shape.rank() == 0 && !op.starts_with("TensorArrayRead") &&
           (op.starts_with("TensorArray") || isExit(op));
}

std::vector<bool> markCarriersOfData(const GraphIndex& index)
{
    std::vector<bool> carries = index.markOps(isPlaceholder);
    for (std::vector<NodeId> open = markedNodes(index, carries); !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        for (const Use& use : index.uses(id)) {
            if (use.isControl() || carries[use.node] ||
                isOneOf(index.op(use.node), {"Shape", "ShapeN", "ShapeOf", "Size", "Rank", "TensorArraySizeV3"}))
                continue;
            carries[use.node] = true;
            open.push_back(use.node);
        }
    }
    return carries;
}

/// Those of `fed` at which the way back from the outputs ends.
std::set<Port> frontierOf(const GraphIndex& index, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed)
{
    std::set<Port> frontier;
    std::vector<bool> isSeen(index.idLimit());
    for (std::vector<NodeId> open = nodesOf(outputs); !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        if (isSeen[id])
            continue;
        isSeen[id] = true;
        std::ranges::copy(index.controls(id), std::back_inserter(open));
        for (const Port& input : index.inputs(id)) {
            if (fed.contains(input))
                frontier.insert(input);
            else if (input.exists())
                open.push_back(input.node);
        }
    }
    return frontier;
}

NodeId addInput(Rewriter& rewriter, const std::string& name, DType dtype, const Shape& shape)
{
    if (!rewriter.base().ops().isIr())
        return rewriter.main().add(name, "Placeholder", {},
                                   {{"dtype", Attr::ofType(dtype)}, {"shape", Attr::ofShape(shape)}});
    return rewriter.main().add(name, "Parameter", {},
                               {{"element_type", Attr::ofString(layer::elementTypeOf(dtype))},
                                {"shape", Attr::ofString(layer::textOf(Attr::ofShape(shape)))}});
}

} // namespace

Result<AnalysisPtr> bareModel(const Analysis& model, const std::shared_ptr<const Library>& library)
{
    AnalysisPtr same = model.forTarget(model.options().target);
    const Snapshot& own = model.snapshot();
    if (model.ops().isIr() || (own.origin->format.container == Container::GraphDef && !own.variables.checkpoint))
        return same;
    Step freeze{Step::Kind::Pass, "freeze"};
    if (!outputsOfSignature(model, kDefaultSignature).empty())
        freeze.arguments["signature"] = kDefaultSignature;
    Pipeline pipeline(diagnose(same, {}, library));
    if (const Result<> done = pipeline.perform(freeze); !done)
        return failure(done);
    if (!pipeline.reports().empty() && !pipeline.reports().back().declined.empty())
        return fail("Only a frozen model can be cut, and freezing declined: {}.",
                    pipeline.reports().back().declined.front());
    return encodeModel(pipeline.diagnosis().snapshot(), Format())
        .and_then([](const Encoded& file) { return openBytes(Bytes(file.content.flatten()), "The frozen model"); })
        .map([&](Snapshot frozen) {
            frozen.sources = own.sources;
            copyProvenance(pipeline.diagnosis().snapshot(), frozen);
            return std::make_shared<const Analysis>(std::move(frozen), model.options());
        });
}

AnalysisPtr afterSteps(const AnalysisPtr& model, const std::shared_ptr<const Library>& library,
                       const std::vector<Step>& steps)
{
    Pipeline pipeline(diagnose(model, {}, library));
    for (const Step& step : steps) {
        if (!pipeline.perform(step))
            return nullptr;
    }
    return !pipeline.steps().empty() && pipeline.steps().back().step == steps.back() ? pipeline.diagnosis().analysis
                                                                                     : nullptr;
}

std::vector<NodeId> orderOfUse(const GraphIndex& index, const std::vector<NodeId>& roots)
{
    std::vector<NodeId> order;
    std::vector<bool> isSeen(index.idLimit());
    // With whether its sources have had their turn.
    std::vector<std::pair<NodeId, bool>> open;
    const auto await = [&](std::span<const NodeId> nodes) {
        for (std::size_t nth = nodes.size(); nth-- > 0;)
            open.emplace_back(nodes[nth], false);
    };
    for (await(roots); !open.empty();) {
        const auto [id, isReady] = open.back();
        open.pop_back();
        if (isReady) {
            order.push_back(id);
        } else if (id != kNoNode && !isSeen[id]) {
            isSeen[id] = true;
            open.emplace_back(id, true);
            await(index.controls(id));
            await(nodesOf(index.inputs(id)));
        }
    }
    return order;
}

std::vector<bool> markFetchable(const GraphAnalysis& graph)
{
    const std::vector<int> depths = guardDepths(graph.index);
    std::vector<bool> isFetchable(graph.index.tensorCount());
    for (const Port& port : graph.index.tensors()) {
        const DType type = graph.facts(port).dtype;
        isFetchable[graph.index.tensorNumber(port)] =
            depths[port.node] == 0 && graph.frames.ofOutputs(port.node) == kRootFrame && !isFlow(graph, port) &&
            (isFloat(type) || isInteger(type) || type == DType::Bool);
    }
    return isFetchable;
}

std::vector<Port> innerTensorsOf(const GraphAnalysis& graph, const std::vector<Port>& outputs)
{
    const GraphIndex& index = graph.index;
    const std::vector<bool> isFetchable = markFetchable(graph);
    const std::vector<bool> carriesData = markCarriersOfData(index);
    std::vector<Port> tensors;
    for (const NodeId id : orderOfUse(index, nodesOf(outputs))) {
        const bool isCopy = isOneOf(index.op(id), {"Identity", "IdentityN"}) || isPlaceholder(index.op(id));
        for (Port port{id, 0}; port.index < std::ssize(index.outputTypes(id)); ++port.index) {
            const bool isInner =
                carriesData[id] && !isCopy && std::ranges::count(index.uses(id), port.index, &Use::port) > 0;
            if (isFetchable[index.tensorNumber(port)] && (isInner || std::ranges::count(outputs, port) > 0))
                tensors.push_back(port);
        }
    }
    return tensors;
}

AnalysisPtr cutOut(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed)
{
    const GraphIndex& index = model->main().index;
    Rewriter rewriter(model);
    GraphEditor& graph = rewriter.main();
    std::map<NodeId, NodeId> heirs;
    for (const Port& port : frontierOf(index, outputs, fed)) {
        const NodeId input = addInput(rewriter, fmt::format("{}_{}", index[port.node].name, port.index),
                                      model->main().facts(port).dtype, fed.at(port));
        graph.redirect(port, {input, 0});
        if (port.index == 0)
            heirs[port.node] = input;
    }
    keepOnly(rewriter, outputs);
    for (const auto& [former, input] : heirs) {
        if (!graph.has(former))
            graph.rename(input, index[former].name);
    }
    if (model->ops().isIr())
        completeLayers(rewriter);
    return std::make_shared<const Analysis>(rewriter.commit(), model->options());
}

} // namespace gm
