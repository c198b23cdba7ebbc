#include "deploy/isolate/cutting.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/node_edits.h"
#include "edits/nodes/provenance.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "pipeline/pipeline.h"

namespace gm {
namespace {

/// Those of `fed` at which the way back from the outputs ends.
std::set<Port> frontierOf(const GraphIndex& index, const std::vector<Port>& outputs, const std::map<Port, Shape>& fed)
{
    std::set<Port> frontier;
    reachedFrom(nodesOf(outputs), index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        append(open, index.controls(id));
        for (const Port& input : index.inputs(id)) {
            if (fed.contains(input))
                frontier.insert(input);
            else
                open.push_back(input.node);
        }
    });
    return frontier;
}

NodeId addInput(Rewriter& rewriter, const std::string& name, DType dtype, const Shape& shape)
{
    if (!rewriter.base().dialect().declaresEnds)
        return rewriter.main().add(name, "Placeholder", {},
                                   {{"dtype", Attr::ofType(dtype)}, {"shape", Attr::ofShape(shape)}});
    return rewriter.main().add(name, "Parameter", {},
                               {{"element_type", Attr::ofString(layer::elementTypeOf(dtype))},
                                {"shape", Attr::ofString(layer::textOf(Attr::ofShape(shape)))}});
}

} // namespace

Result<AnalysisPtr> asGraphDef(const Analysis& frozen)
{
    return encodeModel(frozen.snapshot(), Format())
        .and_then([](const Encoded& file) { return openBytes(Bytes(file.content.flatten()), "The frozen model"); })
        .map([&](Snapshot bare) {
            bare.sources = frozen.snapshot().sources;
            copyProvenance(frozen.snapshot(), bare);
            return std::make_shared<const Analysis>(std::move(bare), frozen.options());
        });
}

Result<AnalysisPtr> bareModel(const Analysis& model, const std::shared_ptr<const Library>& library)
{
    AnalysisPtr same = model.forTarget(model.options().target);
    const Snapshot& own = model.snapshot();
    if (model.ops().isIr() || (own.origin->format.container == Container::GraphDef && !own.variables.checkpoint))
        return same;
    Step freeze{Step::Kind::Pass, "freeze"};
    if (!interfaceOf(model).outputsOf(kDefaultSignature).empty())
        freeze.arguments["signature"] = kDefaultSignature;
    Pipeline pipeline(diagnose(same, {}, library));
    if (const Result<> done = pipeline.perform(freeze); !done)
        return failure(done);
    if (!pipeline.reports().empty() && !pipeline.reports().back().declined.empty())
        return fail("Only a frozen model can be cut, and freezing declined: {}.",
                    pipeline.reports().back().declined.front());
    return asGraphDef(*pipeline.diagnosis().analysis);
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
    if (model->dialect().declaresPorts)
        completeLayers(rewriter);
    return std::make_shared<const Analysis>(rewriter.commit(), model->options());
}

} // namespace gm
