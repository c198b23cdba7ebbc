#include "analysis/layers/layer_inference.h"

#include "analysis/layers/layer_types.h"
#include "base/stop.h"
#include "ops/op_table.h"
#include "targets/opsets.h"

namespace gm {
namespace {

using Given = std::unordered_map<NodeId, TensorFacts>;

/// For each body. Loops inside loops would multiply their rounds without end.
constexpr int kMostRounds = 64;

class LayerInference {
public:
    LayerInference(GraphAnalyses graphs, const OpLookup& ops, const RuleSettings& settings)
        : m_graphs(graphs), m_ops(ops), m_settings(settings), m_isOpen(graphs.size()), m_rounds(graphs.size())
    {
    }

    bool isDone(GraphId id) const { return m_rounds[id] > 0; }

    /// The reader has bounded the depth of bodies.
    void infer(GraphId id, const Given& given)
    {
        if (m_isOpen[id] || m_rounds[id] >= kMostRounds)
            return;
        m_isOpen[id] = true;
        ++m_rounds[id];
        GraphAnalysis& graph = *m_graphs[id];
        graph.imported = {.facts = std::vector<TensorFacts>(graph.index.tensorCount()),
                          .isDerived = std::vector<bool>(graph.index.tensorCount())};
        for (const NodeId node : graph.index.order()) {
            throwIfStopped();
            std::vector<TensorFacts> outputs(graph.index.outputTypes(node).size());
            const bool isDerived = m_settings.producerVersion >= kFirstIrWithOpsets && evaluate(graph, node, outputs);
            if (const auto found = given.find(node); found != given.end() && !outputs.empty())
                outputs[0] = {.dtype = found->second.dtype != DType::Unknown ? found->second.dtype : outputs[0].dtype,
                              .shape = found->second.shape};
            for (int output = 0; output < std::ssize(outputs); ++output)
                store(graph, {node, output}, std::move(outputs[output]), isDerived);
        }
        m_isOpen[id] = false;
    }

private:
    static void store(GraphAnalysis& graph, Port port, TensorFacts facts, bool isDerived)
    {
        const Node& node = graph.index[port.node];
        const Shape declared = layer::declaredShape(node, layer::kOutputs, port.index);
        if (facts.dtype == DType::Unknown)
            facts.dtype = layer::declaredType(node, layer::kOutputs, port.index);
        if (!isDerived && !facts.shape.hasRank() &&
            std::ranges::none_of(declared.dims(), [](Dim size) { return size < kUnknownDim; }))
            facts.shape = declared;
        graph.imported.isDerived[graph.index.tensorNumber(port)] = isDerived;
        graph.imported.facts[graph.index.tensorNumber(port)] = std::move(facts);
    }

    bool evaluate(GraphAnalysis& graph, NodeId id, std::vector<TensorFacts>& outputs)
    {
        const Node& node = graph.index[id];
        const auto inputs = mapped(graph.index.inputs(id), [&](Port port) { return &graph.facts(port); });
        if (!functionRefs(node).empty())
            return evaluateBodies(node, inputs, outputs);
        const OpRule& rule = graph.index.row(id).rule;
        if (!rule)
            return false;
        for (int output = 0; output < std::ssize(outputs); ++output)
            outputs[output].dtype = layerOutputType(node, inputs, output);
        try {
            OpContext context(node, nullptr, inputs, outputs, m_settings);
            rule(context);
        } catch (const ShapeConflict& conflict) {
            graph.imported.problems.push_back({id, conflict, mapped(inputs, &TensorFacts::shape)});
            for (TensorFacts& output : outputs)
                output = {.dtype = output.dtype};
        }
        return true;
    }

    /// Returns the number of iterations, if a sliced input tells it.
    static Dim passInputs(const GraphIndex& body, const std::vector<layer::Record>& map,
                          std::span<const TensorFacts* const> inputs, Given& given)
    {
        Dim iterations = kUnknownDim;
        for (const layer::Record& entry : map) {
            const std::int64_t slot = entry.integer("external_port_id").value_or(-1);
            if (entry.tag != "input" || slot < 0 || slot >= std::ssize(inputs))
                continue;
            TensorFacts facts = *inputs[slot];
            if (const std::optional<std::int64_t> axis = entry.integer("axis")) {
                const Dim size = facts.shape.dim(*axis);
                const Dim part = std::max<Dim>(entry.integer("part_size").value_or(1), 1);
                iterations = size < 0 ? iterations : stepsOfSlicing(entry, size);
                facts.shape = facts.shape.withDim(*axis, part);
            }
            given[layerWithId(body, entry.integer("internal_layer_id"))] = facts;
        }
        return iterations;
    }

    bool evaluateBodies(const Node& node, std::span<const TensorFacts* const> inputs, std::vector<TensorFacts>& outputs)
    {
        bool isFirst = true;
        for (const auto& [kind, id] : bodiesOf(node, m_ops)) {
            const GraphAnalysis& body = *m_graphs[id];
            Given given;
            Dim iterations = passInputs(body.index, layer::recordsOf(node, kind.portMap), inputs, given);
            infer(id, given);
            while (node.op == "Loop" && !m_isOpen[id] && m_rounds[id] < kMostRounds &&
                   widenByBackEdges(node, body, given))
                infer(id, given);
            if (node.op == "Loop")
                iterations = loopCount(node, body, inputs);
            const std::vector<layer::Record> map = mappedOutputs(node, kind);
            if (map.size() != outputs.size())
                return false;
            for (std::size_t output = 0; output < map.size(); ++output) {
                const TensorFacts& inner =
                    body.inputFacts(layerWithId(body.index, map[output].integer("internal_layer_id")), 0);
                TensorFacts facts{inner.dtype, inner.shape};
                if (const std::optional<std::int64_t> axis = map[output].integer("axis"))
                    facts.shape = facts.shape.withDim(*axis, multiplyDims(facts.shape.dim(*axis), iterations));
                outputs[output] = isFirst ? facts : generalize(outputs[output], facts);
            }
            isFirst = false;
        }
        return !isFirst;
    }

    /// A Loop may change the shapes that it carries. Returns whether any Parameter has to allow more than it did.
    static bool widenByBackEdges(const Node& node, const GraphAnalysis& body, Given& given)
    {
        bool hasWidened = false;
        for (const layer::Record& edge : layer::recordsOf(node, layer::kBackEdges)) {
            const NodeId from = layerWithId(body.index, edge.integer("from-layer"));
            const auto to = given.find(layerWithId(body.index, edge.integer("to-layer")));
            // What a conflict left unknown must not hide that conflict in the next round.
            if (from == kNoNode || to == given.end() || !body.imported.problems.empty())
                continue;
            const Shape both = generalize(to->second.shape, body.inputShape(from, 0));
            hasWidened = hasWidened || both != to->second.shape;
            to->second.shape = both;
        }
        return hasWidened;
    }

    /// Whether the Result is a constant true, or hands on a Parameter that starts as true and that nothing else sets.
    static bool staysTrue(const Node& node, const GraphAnalysis& body, NodeId result,
                          std::span<const TensorFacts* const> inputs)
    {
        const NodeId source = body.index.producer(result, 0);
        const auto isSource = [&](const layer::Record& entry, const char* key) {
            return source != kNoNode && layerWithId(body.index, entry.integer(key)) == source;
        };
        const auto startsAsTrue = [&](const layer::Record& entry) {
            const std::int64_t slot = entry.integer("external_port_id").value_or(-1);
            return entry.tag == "input" && isSource(entry, "internal_layer_id") && slot >= 0 &&
                   slot < std::ssize(inputs) && inputs[slot]->singleValue() == 1;
        };
        const auto setsAnew = [&](const layer::Record& edge) {
            const NodeId from = layerWithId(body.index, edge.integer("from-layer"));
            return isSource(edge, "to-layer") && body.index.producer(from, 0) != source;
        };
        return body.inputFacts(result, 0).singleValue() == 1 ||
               (std::ranges::any_of(layer::recordsOf(node, layer::kBodies.front().portMap), startsAsTrue) &&
                std::ranges::none_of(layer::recordsOf(node, layer::kBackEdges), setsAnew));
    }

    /// The trip count stands only if the body never stops early.
    static Dim loopCount(const Node& node, const GraphAnalysis& body, std::span<const TensorFacts* const> inputs)
    {
        for (const layer::Record& entry : layer::recordsOf(node, layer::kBodies.front().portMap)) {
            const NodeId result = entry.fields.contains("purpose") && entry.tag == "output"
                                      ? layerWithId(body.index, entry.integer("internal_layer_id"))
                                      : kNoNode;
            if (result != kNoNode && staysTrue(node, body, result, inputs) && inputs.size() > 1 &&
                inputs[1]->singleValue() == 1)
                return std::max(toInteger(inputs[0]->singleValue().value_or(-1)), kUnknownDim);
        }
        return kUnknownDim;
    }

    GraphAnalyses m_graphs;
    const OpLookup& m_ops;
    const RuleSettings& m_settings;
    std::vector<bool> m_isOpen;
    std::vector<int> m_rounds;
};

} // namespace

void inferLayers(GraphAnalyses graphs, const OpLookup& ops, const InferenceSetup& setup)
{
    LayerInference inference(graphs, ops, setup.settings);
    for (GraphId id = 0; id < std::ssize(graphs); ++id) {
        if (graphs[id] && !inference.isDone(id))
            inference.infer(id, id == kMainGraph ? setup.given : Given());
    }
}

std::vector<std::pair<layer::Body, GraphId>> bodiesOf(const Node& node, const OpLookup& ops)
{
    std::vector<std::pair<layer::Body, GraphId>> bodies;
    for (const layer::Body& kind : layer::kBodies) {
        const FunctionRef* name = node.attrs[kind.name].function();
        if (name != nullptr && ops.findFunction(name->name) != kNoGraph)
            bodies.emplace_back(kind, ops.findFunction(name->name));
    }
    return bodies;
}

Dim stepsOfSlicing(const layer::Record& entry, Dim size)
{
    if (size < 0)
        return kUnknownDim;
    const auto bound = [&](const char* key, Dim fallback) {
        const Dim value = std::clamp(entry.integer(key).value_or(fallback), -size - 1, size);
        return value < 0 ? value + size + 1 : value;
    };
    return std::abs(bound("end", -1) - bound("start", 0)) / std::max<Dim>(entry.integer("part_size").value_or(1), 1);
}

NodeId layerWithId(const GraphIndex& index, std::optional<std::int64_t> id)
{
    const auto bearsId = [&](NodeId node) { return id && index[node].attrs[layer::kId] == Attr::ofInt(*id); };
    return valueOr(findIf(index.ids() | std::views::reverse, bearsId), kNoNode);
}

std::vector<layer::Record> mappedOutputs(const Node& node, const layer::Body& body)
{
    const auto portOf = [](const layer::Record& entry) { return entry.integer("external_port_id").value_or(-1); };
    std::vector<layer::Record> map = layer::recordsOf(node, body.portMap);
    std::erase_if(map, [&](const layer::Record& entry) { return entry.tag != "output" || portOf(entry) < 0; });
    std::ranges::stable_sort(map, {}, portOf);
    return map;
}

} // namespace gm
