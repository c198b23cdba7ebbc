#include "analysis/analysis.h"

#include "analysis/call_inference.h"
#include "analysis/calls.h"
#include "analysis/layers/layer_inference.h"
#include "analysis/roots.h"
#include "base/parallel.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

AnalysisOptions fitted(AnalysisOptions options, const Snapshot& snapshot)
{
    options.target = targetFor(snapshot, options.target);
    return options;
}

bool hasBoundedSizes(const Graph& graph)
{
    return std::ranges::any_of(graph.nodes.ids(), [&](NodeId id) {
        return graph.nodes[id].op == "Parameter" &&
               layer::textOf(graph.nodes[id].attrs["shape"]).find("..") != std::string::npos;
    });
}

} // namespace

const TensorFacts& GraphAnalysis::facts(Port port) const
{
    static const TensorFacts unknown;
    const int tensor = index.tensorNumber(port);
    if (tensor < 0)
        return unknown;
    return deep.facts.empty() ? imported.facts[tensor] : deep.facts[tensor];
}

std::optional<std::vector<DType>> GraphAnalysis::expectedTypes(NodeId node) const
{
    if (index[node].role == NodeRole::Result)
        return std::vector{valueOr(index[node].attrs["T"].type(), DType::Unknown)};
    std::vector<DType> types;
    const OpSignature* signature = index.signature(node);
    if (signature == nullptr || !signature->appendTypes(signature->inputs, index[node], types))
        return std::nullopt;
    return types;
}

bool Analysis::hasSameOps(const Analysis& earlier) const
{
    const auto signatureOf = [](const std::shared_ptr<const Graph>& graph) {
        return graph ? graph->signature.get() : nullptr;
    };
    return !dialect().declaresPorts && m_options == earlier.m_options &&
           snapshot().origin == earlier.snapshot().origin &&
           std::ranges::equal(snapshot().graphs, earlier.snapshot().graphs, {}, signatureOf, signatureOf);
}

void Analysis::analyseGraph(GraphId id, GraphIndex index, const GraphAnalysis* earlier)
{
    m_model->graphs[id] = std::make_unique<GraphAnalysis>(id, std::move(index));
    GraphAnalysis& graph = *m_model->graphs[id];
    if (dialect().declaresPorts)
        return;
    // A shape that is being tried can change how notes count everywhere, and in a cycle the order counts.
    const bool goesOn = earlier != nullptr && graph.index.isUpdate() && m_options.inputShapes.empty() &&
                        graph.index.heldUpByCycles().empty() && earlier->index.heldUpByCycles().empty();
    graph.imported =
        inferAsImporter(graph.index, id == kMainGraph ? mainSetup() : commonSetup(),
                        goesOn ? EarlierInference{&earlier->index, &earlier->imported} : EarlierInference());
}

Analysis::Analysis(Snapshot model, AnalysisOptions options, const Analysis* earlier)
    : m_options(fitted(std::move(options), model)), m_model(std::make_shared<Model>(std::move(model), target()))
{
    constexpr std::size_t kFewestGraphsForThreads = 8;
    const std::vector<GraphId> ids = snapshot().graphIds();
    const bool goesOn = earlier != nullptr && hasSameOps(*earlier);
    const bool isSameModel = earlier != nullptr && earlier->snapshot().graphs == snapshot().graphs;
    forEachInParallel(ids.size(), ids.size() >= kFewestGraphsForThreads, [&](std::size_t nth) {
        const GraphId id = ids[nth];
        if (goesOn)
            analyseGraph(id, {*snapshot().graphs[id], ops(), &earlier->graph(id).index}, &earlier->graph(id));
        else
            analyseGraph(id, isSameModel ? earlier->graph(id).index.withOps(ops())
                                         : GraphIndex(*snapshot().graphs[id], ops()));
    });
    const auto callersIn = [&](GraphId id) { return graph(id).index.callers(); };
    const std::vector<bool> isReachable = reachableGraphs(snapshot(), ops(), Through::AnyMention, callersIn);
    const std::vector<bool> isAlwaysCalled = reachableGraphs(snapshot(), ops(), Through::CallsAndLoops, callersIn);
    for (const GraphId id : ids) {
        m_model->graphs[id]->isAlwaysCalled = isAlwaysCalled[id];
        m_model->graphs[id]->isCalled = isReachable[id];
        m_model->graphs[id]->isInUse = isReachable[id] || snapshot().hasObjectGraph();
    }
    if (dialect().declaresPorts)
        inferLayers(m_model->graphs, ops(), mainSetup());
    else if (m_model->graphs.size() > 1 || hasHiddenFlow(main().index))
        inferThroughCalls(m_model->graphs, snapshot(), ops(), commonSetup(), mainSetup());
}

std::shared_ptr<const Analysis> Analysis::forTarget(const TargetPtr& other) const
{
    AnalysisOptions options = m_options;
    options.target = targetFor(snapshot(), other);
    if (!options.target->infersLike(target()))
        return std::make_shared<const Analysis>(snapshot(), std::move(options), this);
    const std::shared_ptr<Analysis> shared(new Analysis(*this));
    shared->m_options = std::move(options);
    return shared;
}

InferenceSetup Analysis::commonSetup() const
{
    return {.settings = {.tracksLargeValues = m_options.tracksLargeValues,
                         .fillsUnusedBatchNormOutputs = target().has(Trait::FillsUnusedBatchNormOutputs),
                         .constantShapesFromPorts = target().irReader.takesConstantShapesFromPorts,
                         .hasBoundedSizes = dialect().declaresEnds && hasBoundedSizes(snapshot().main()),
                         .producerVersion = snapshot().versions.producer,
                         .mostTrackedReals = dialect().mostTrackedReals},
            .trustsNotes = m_options.trustsNotes};
}

InferenceSetup Analysis::mainSetup() const
{
    InferenceSetup setup = commonSetup();
    const GraphIndex& index = main().index;
    for (const auto& [name, shape] : m_options.inputShapes) {
        const NodeId id = index.findTensor(name).node;
        if (!index.is(id, OpKind::Placeholder))
            continue;
        const Shape declared = declaredInputShape(index[id], snapshot().versions);
        if (const std::optional<Shape> both = unify(declared, shape)) {
            setup.given[id] = {.shape = *both};
        } else if (declared.rank() == shape.rank()) {
            // The notes were recorded for the declared sizes.
            setup.given[id] = {.shape = shape};
            setup.trustsNotes = false;
        }
    }
    for (const NodeId id : rootsOf(snapshot(), index, Root::Kind::Input)) {
        if (!index.is(id, OpKind::Placeholder))
            setup.fed.insert(id);
    }
    for (const auto& [id, value] : m_options.assumedValues)
        setup.given[id] = {.shape = Shape::scalar(), .values = std::make_shared<const Numbers>(1, value)};
    return setup;
}

Shape declaredInputShape(const Node& placeholder, const Versions& versions)
{
    if (placeholder.op == "Input")
        return layer::declaredShape(placeholder, layer::kOutputs, 0);
    if (placeholder.op == "Parameter")
        return layer::parseShapeText(layer::textOf(placeholder.attrs["shape"])).value_or(Shape());
    const Shape* shape = placeholder.attrs["shape"].shape();
    const bool meansUnknown =
        placeholder.op == "Placeholder" && versions.producer < kFirstVersionWithScalarPlaceholders;
    return shape == nullptr || (shape->rank() == 0 && meansUnknown) ? Shape() : *shape;
}

} // namespace gm
