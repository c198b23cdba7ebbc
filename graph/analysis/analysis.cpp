#include "analysis/analysis.h"

#include "analysis/call_inference.h"
#include "analysis/layers/layer_inference.h"
#include "analysis/roots.h"
#include "model/layer.h"
#include "model/op_kinds.h"

#include <algorithm>

namespace gm {
namespace {

AnalysisOptions fitted(AnalysisOptions options, const Snapshot& snapshot)
{
    options.target = &targetFor(snapshot, *options.target);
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
    std::vector<DType> types;
    if (index[node].role == NodeRole::Result) {
        const DType* type = index[node].attrs["T"].type();
        return std::vector{type != nullptr ? *type : DType::Unknown};
    }
    const OpSignature* signature = index.signature(node);
    if (signature == nullptr || !signature->appendTypes(signature->inputs, index[node], types))
        return std::nullopt;
    return types;
}

bool Analysis::differsOnlyInMainGraph(const Analysis& earlier) const
{
    return !m_ops.isIr() && m_options == earlier.m_options && m_snapshot.origin == earlier.m_snapshot.origin &&
           std::ranges::equal(std::span(m_snapshot.graphs).subspan(1), std::span(earlier.m_snapshot.graphs).subspan(1));
}

Analysis::Analysis(Snapshot snapshot, AnalysisOptions options, const Analysis* earlier)
    : m_snapshot(std::move(snapshot)), m_options(fitted(std::move(options), m_snapshot)),
      m_ops(m_snapshot, *m_options.target), m_graphs(m_snapshot.graphs.size())
{
    const std::vector<bool> isReachable = reachableGraphs(m_snapshot, m_ops);
    const std::vector<bool> isAlwaysCalled = reachableGraphs(m_snapshot, m_ops, Through::CallsAndLoops);
    for (const GraphId id : m_snapshot.graphIds()) {
        const GraphAnalysis* basis =
            id == kMainGraph && earlier != nullptr && differsOnlyInMainGraph(*earlier) ? &earlier->main() : nullptr;
        m_graphs[id] = std::make_unique<GraphAnalysis>(id, *m_snapshot.graphs[id], m_ops, basis);
        GraphAnalysis& graph = *m_graphs[id];
        // A shape that is being tried can change how notes count everywhere, and in a cycle the order counts.
        if (basis != nullptr && graph.index.isUpdate() && m_options.inputShapes.empty() &&
            graph.index.heldUpByCycles().empty() && basis->index.heldUpByCycles().empty())
            graph.imported = inferAsImporter(graph.index, mainSetup(), {&basis->index, &basis->imported});
        else if (!m_ops.isIr())
            graph.imported = inferAsImporter(graph.index, id == kMainGraph ? mainSetup() : commonSetup());
        graph.isAlwaysCalled = isAlwaysCalled[id];
        graph.isInUse = isReachable[id] || m_snapshot.hasObjectGraph();
    }
    if (m_ops.isIr())
        inferLayers(m_graphs, m_ops, mainSetup());
    else if (m_graphs.size() > 1 || hasHiddenFlow(main().index))
        refine();
}

InferenceSetup Analysis::commonSetup() const
{
    return {.settings = {.computesWeights = m_options.computesWeights,
                         .isTensorFlow1 = target().isTensorFlow1,
                         .constantsGoByPorts = target().myriad == MyriadRelease::Of2020,
                         .hasBoundedSizes = m_ops.isIr() && hasBoundedSizes(m_snapshot.main()),
                         .producerVersion = m_snapshot.versions.producer,
                         .mostTrackedReals = m_ops.isIr() ? 8 : 1},
            .trustsNotes = m_options.trustsNotes};
}

InferenceSetup Analysis::mainSetup() const
{
    InferenceSetup setup = commonSetup();
    const GraphIndex& index = main().index;
    for (const auto& [name, shape] : m_options.inputShapes) {
        const NodeId id = index.findTensor(name).node;
        if (id == kNoNode || !isPlaceholder(index.op(id)))
            continue;
        const Shape declared = declaredInputShape(index[id], m_snapshot.versions);
        if (const std::optional<Shape> both = unify(declared, shape)) {
            setup.given[id] = {.shape = *both};
        } else if (declared.rank() == shape.rank()) {
            // The notes were recorded for the declared sizes.
            setup.given[id] = {.shape = shape};
            setup.trustsNotes = false;
        }
    }
    for (const NodeId id : rootsOf(m_snapshot, index, Root::Kind::Input)) {
        if (!isPlaceholder(index.op(id)))
            setup.fed.insert(id);
    }
    for (const auto& [id, value] : m_options.assumedValues)
        setup.given[id] = {.shape = Shape::scalar(), .values = std::make_shared<const Numbers>(1, value)};
    return setup;
}

void Analysis::refine()
{
    std::vector<CallInference::Body> bodies(m_graphs.size());
    std::vector<bool> isCalled(m_graphs.size());
    for (const GraphId id : m_snapshot.graphIds()) {
        bodies[id] = {&graph(id).index, &graph(id).imported};
        for (const NodeId node : m_graphs.size() > 1 ? graph(id).index.ids() : std::vector<NodeId>()) {
            for (const GraphId function : functionsUsedBy(graph(id).index[node], m_ops))
                isCalled[function] = true;
        }
    }
    CallInference calls(m_ops, std::move(bodies), commonSetup());
    for (const GraphId function : gradientFunctions(m_snapshot, m_ops))
        calls.allowAnyArguments(function);
    InferenceSetup setup = mainSetup();
    setup.evaluateCall = calls.evaluatorFor(kMainGraph);
    m_graphs[kMainGraph]->deep = inferDeeply(main().index, setup, main().imported);
    // Functions that nothing calls go first, since their own calls add to what the others are called with.
    for (const bool takesCalled : {false, true}) {
        for (const GraphId id : m_snapshot.graphIds()) {
            if (id != kMainGraph && isCalled[id] == takesCalled)
                m_graphs[id]->deep = calls.inferForAllCalls(id);
        }
    }
    // A call that was past the limits has told its own callees nothing. What is known only ever shrinks, so this ends.
    for (bool hasChanged = true; std::exchange(hasChanged, false);) {
        for (const GraphId id : m_snapshot.graphIds()) {
            if (id != kMainGraph && calls.isStale(id)) {
                m_graphs[id]->deep = calls.inferForAllCalls(id);
                hasChanged = true;
            }
        }
    }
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
