#include "deploy/split/parts.h"

#include "analysis/init_op.h"
#include "edits/cleanup/pruning.h"

namespace gm {
namespace {

/// The name of one node that fills all tables; empty if there are none.
Result<std::string> addInitOp(Rewriter& rewriter)
{
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    const std::vector<NodeId> filled = rewriter.effects().stateWrittenBy(index, index.ids());
    for (const NodeId table : index.withKind(OpKind::StaticTable)) {
        if (!contains(filled, table))
            return fail("nothing in its part would fill the table {}", index[table].name);
    }
    const std::vector<NodeId> fills = tableInitializersOf(rewriter.analysis());
    GraphEditor& graph = rewriter.main();
    if (fills.size() <= 1)
        return fills.empty() ? "" : graph[fills.front()].name;
    const NodeId group = graph.add("init_all_tables", "NoOp", {});
    graph.addControls(group, fills);
    return graph[group].name;
}

} // namespace

Shape shapeAtCut(const GraphAnalysis& graph, Port tensor)
{
    const Shape& known = graph.facts(tensor).shape;
    for (const Use& use : graph.index.uses(tensor.node)) {
        if (known.hasRank() || use.port != tensor.index || use.slot != 0)
            continue;
        if (graph.index.op(use.node) == "MatMul")
            return Shape::ofRank(2);
        if (isOneOf(graph.index.op(use.node), {"Conv2D", "DepthwiseConv2dNative"}))
            return Shape::ofRank(4);
    }
    return known;
}

PartMaker::PartMaker(const Split& split, const Partitioner& partitioner, const std::vector<Stage>& stages)
    : m_split(split), m_main(split.whole.analysis->main()), m_index(m_main.index), m_partitioner(partitioner),
      m_stages(stages)
{
    for (const NodeId id : m_index.ids()) {
        for (const Use& use : m_index.uses(id)) {
            if (stages[id] < 0 || use.isControl() || stages[use.node] <= stages[id])
                continue;
            // A placeholder has one output, so each of several gets a node of its own.
            std::string name = m_index[id].name;
            while (m_index.outputTypes(id).size() > 1 && m_index.find(name) != kNoNode)
                name += fmt::format("_{}", use.port);
            m_crossing[{id, use.port}] = name;
        }
    }
}

void PartMaker::dropLooseControls(GraphEditor& graph) const
{
    for (const NodeId id : m_index.ids()) {
        for (const NodeId source : m_index.controls(id)) {
            if (m_stages[id] != kNotNeeded && !m_partitioner.isBinding(source, id))
                graph.removeControl(id, source);
        }
    }
}

std::vector<Port> PartMaker::addOutputs(GraphEditor& graph, Stage stage) const
{
    std::map<std::string, Port> ends;
    const auto addEnd = [&](Port tensor, const std::string& name) {
        const NodeId owner = graph.find(name);
        const bool isEnd = (m_index.op(tensor.node) == "Identity" || !crosses(tensor)) &&
                           std::ranges::none_of(m_index.uses(tensor.node),
                                                [&](const Use& use) { return m_stages[use.node] == stage; });
        const bool isOneOfSeveral = name == tensorName(m_index, tensor) && m_index.outputTypes(tensor.node).size() > 1;
        if (m_stages[tensor.node] != stage || ends.contains(name))
            return;
        if (isOneOfSeveral || (owner != kNoNode && isEnd)) {
            ends[name] = tensor;
            return;
        }
        // A GraphDef does not say what its outputs are, so each has to be a node that nothing takes, and a new
        // one an Identity, which nobody mistakes for a leftover.
        const NodeId end = graph.addBeside(tensor.node, "/output", "Identity", {&tensor, 1},
                                           {{"T", Attr::ofType(m_main.facts(tensor).dtype)}});
        if (owner != kNoNode)
            graph.rename(owner, graph[end].name + "_value");
        graph.rename(end, name);
        ends[name] = {end, 0};
    };
    for (const auto& [tensor, name] : m_crossing)
        addEnd(tensor, name);
    for (const std::string& name : m_split.outputs)
        addEnd(m_index.findTensor(name), name);
    return mapped(ends, &decltype(ends)::value_type::second);
}

void PartMaker::addInputs(GraphEditor& graph, Stage stage) const
{
    for (const auto& [tensor, name] : m_crossing) {
        if (m_stages[tensor.node] >= stage)
            continue;
        const TensorFacts& facts = m_main.facts(tensor);
        const Attributes attrs{{"dtype", Attr::ofType(facts.dtype)},
                               {"shape", Attr::ofShape(shapeAtCut(m_main, tensor))}};
        if (name != m_index[tensor.node].name) {
            graph.redirect(tensor, {graph.add(name, "Placeholder", {}, attrs, graph.asSource(tensor.node)), 0});
        } else {
            graph.become(tensor.node, "Placeholder", {}, attrs);
            graph.takeControls(tensor.node);
        }
    }
}

Result<ModelPart> PartMaker::partOf(Stage stage, const TargetPtr& target, const ScriptLimits& limits) const
{
    const Diagnosis& whole = m_split.whole;
    Rewriter rewriter(whole.analysis);
    GraphEditor& graph = rewriter.main();
    dropLooseControls(graph);
    addInputs(graph, stage);
    const std::vector<Port> outputs = addOutputs(graph, stage);
    keepOnly(rewriter, outputs);
    // A node that it is to lie with may have gone to another part.
    for (const NodeId id : filtered(m_index.annotated(), [&](NodeId node) { return graph.has(node); }))
        graph.removeAttr(id, kColocation);
    const Result<std::string> init = addInitOp(rewriter);
    if (!init)
        return failure(init);
    ModelPart part{.runsInTarget = isInTarget(stage), .init = *init};
    for (const Port& output : outputs)
        part.outputs.push_back(graph[output.node].name + (output.index > 0 ? fmt::format(":{}", output.index) : ""));
    Pipeline pipeline(diagnose(rewriter.commit(), {target}, whole.options, whole.library), limits);
    if (const Result<> repaired = pipeline.perform({Step::Kind::RepairAll}); !repaired)
        return failure(repaired);
    part.model = pipeline.diagnosis();
    part.steps = pipeline.steps();
    part.reports = pipeline.reports();
    const GraphIndex& index = part.model.analysis->main().index;
    for (const std::string& output : part.outputs) {
        if (!index.findTensor(output).exists())
            return fail("the repairs for {} would drop {}", target->title, output);
    }
    part.inputs = mapped(index.withOp({"Placeholder"}), [&](NodeId id) { return index[id].name; });
    return part;
}

} // namespace gm
