#include "deploy/split/empty_rows.h"

#include "analysis/calls.h"
#include "analysis/dependence.h"
#include "analysis/liveness.h"
#include "deploy/split/parts.h"
#include "edits/rewriter.h"

namespace gm {
namespace {

/// A tensor with more elements is taken for data, and not for sizes.
constexpr Dim kMostSizes = 8;
/// Each takes two inferences of its part.
constexpr std::size_t kMostEmptyAxes = 32;

bool maySelectNothing(const GraphIndex& index, NodeId id)
{
    return index.is(id, OpKind::Suppression) || index.hasOp(id, {"Where", "DynamicPartition", "ListDiff"});
}

bool holdsSizes(const TensorFacts& facts)
{
    return facts.shape.isFullyKnown() && facts.shape.elementCount() <= kMostSizes && !facts.hasAllValues();
}

/// By node: it lies behind a mask or a suppression, and no layer of fixed sizes is between them.
std::vector<bool> selectedNodes(const Analysis& model)
{
    const GraphIndex& index = model.main().index;
    const std::vector<GraphId> selecting = filtered(model.snapshot().graphIds(), [&](GraphId graph) {
        const GraphIndex& body = model.graph(graph).index;
        return graph != kMainGraph &&
               std::ranges::any_of(body.ids(), std::bind_front(maySelectNothing, std::cref(body)));
    });
    const auto selects = [&](NodeId id) {
        const std::vector<GraphId> functions =
            selecting.empty() ? std::vector<GraphId>() : functionsUsedBy(index[id], model.ops());
        if (functions.empty())
            return maySelectNothing(index, id);
        const std::vector<bool> isCalled = graphsCalledFrom(model, functions);
        return std::ranges::any_of(selecting, [&](GraphId graph) { return isCalled[graph]; });
    };
    return varyingNodes(index, selects, {}, [&](Port tensor) {
        const TensorFacts& facts = model.main().facts(tensor);
        // The flow of a TensorArray is a scalar, and counts as sizes.
        return isFloat(facts.dtype) && facts.shape.isFullyKnown() && !holdsSizes(facts);
    });
}

/// Infers one part of the target with an empty input, and with a padded one.
class EmptyInputProbe {
public:
    EmptyInputProbe(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::vector<Stage>& stages,
                    Stage stage, EmptyRows& found)
        : m_model(model), m_main(model->main()), m_index(m_main.index), m_outputs(outputs), m_stages(stages),
          m_stage(stage), m_found(found)
    {
        std::ranges::copy_if(outputs, std::inserter(m_results, m_results.end()),
                             [&](Port one) { return isInside(one.node); });
        for (const NodeId id : m_index.ids()) {
            for (const Use& use : filtered(m_index.uses(id), std::not_fn(&Use::isControl))) {
                if (stages[id] == stage && stages[use.node] > stage)
                    m_results.insert({id, use.port});
                else if (stages[id] >= 0 && stages[id] < stage && stages[use.node] == stage)
                    m_inputs.try_emplace({id, use.port}, shapeAtCut(m_main, {id, use.port}));
            }
        }
    }

    void run(const std::vector<bool>& isSelected)
    {
        std::vector<NodeId> takeCounts;
        std::size_t probes = 0;
        for (const auto& [tensor, shape] : m_inputs) {
            if (!isSelected[tensor.node])
                continue;
            if (holdsSizes(m_main.facts(tensor)) && isInteger(m_main.facts(tensor).dtype))
                append(takeCounts, consumersOf(tensor));
            bool canBePadded = shape.hasRank();
            for (int axis = 0; axis < shape.rank() && canBePadded; ++axis)
                canBePadded = shape.dim(axis) >= 0 || (++probes <= kMostEmptyAxes && probe(tensor, axis));
            if (!canBePadded)
                giveToHost(consumersOf(tensor));
        }
        barSizingByCounts(takeCounts);
    }

private:
    bool isInside(NodeId id) const { return m_stages[id] == m_stage; }
    void giveToHost(const std::vector<NodeId>& nodes) { m_found.forHost.insert(nodes.begin(), nodes.end()); }

    std::vector<NodeId> consumersOf(Port tensor) const
    {
        const auto takesIt = [&](const Use& use) { return use.port == tensor.index && isInside(use.node); };
        return mapped(filtered(m_index.uses(tensor.node), takesIt), &Use::node);
    }

    /// By node: the starts, and what the part computes from them through nodes for which `passesOn` holds.
    std::vector<bool> reachedInside(const std::vector<NodeId>& starts, const NodeTest& passesOn = {}) const
    {
        const auto step = [&](NodeId id, std::vector<NodeId>& open) {
            if (!passesOn || passesOn(id))
                append(open, mapped(filtered(m_index.uses(id), std::not_fn(&Use::isControl)), &Use::node));
        };
        return reachedFrom(starts, m_index.idLimit(), step, [&](NodeId id) { return !isInside(id); });
    }

    /// The host's count of what it has selected would make an empty tensor in the target, which nobody pads.
    void barSizingByCounts(const std::vector<NodeId>& takeCounts)
    {
        const auto givesSizes = [&](NodeId id) { return holdsSizes(m_main.facts({id, 0})); };
        giveToHost(filtered(markedNodes(m_index, reachedInside(takeCounts, givesSizes)),
                            [&](NodeId id) { return !m_main.outputShape(id).isFullyKnown(); }));
    }

    AnalysisPtr partWithSize(Port tensor, int axis, Dim size) const
    {
        std::map<Port, Shape> inputs = m_inputs;
        inputs[tensor] = inputs[tensor].withDim(axis, size);
        return cutOut(m_model, {m_results.begin(), m_results.end()}, inputs);
    }

    /// Those that every run meets.
    std::vector<NodeId> conflictsIn(const GraphAnalysis& part) const
    {
        const std::vector<int> depths = guardDepths(part.index);
        std::vector<NodeId> nodes = mapped(part.imported.problems, &ShapeProblem::node);
        append(nodes, mapped(part.deep.problems, &ShapeProblem::node));
        return filtered(nodes, [&](NodeId id) { return id < m_index.idLimit() && isInside(id) && depths[id] == 0; });
    }

    /// By axis: whether a slice has to empty it, to make the one shape of the other. Nothing if that cannot be done.
    static std::vector<bool> emptiedAxes(const Shape& padded, const Shape& empty)
    {
        Dims rest = empty.dims();
        std::ranges::replace(rest, 0, kUnknownDim);
        if (rest == empty.dims() || !unify(padded, Shape(rest)))
            return {};
        return mapped(empty.dims(), [](Dim size) { return size == 0; });
    }

    /// Returns false if it cannot be padded, and no node is to blame.
    bool probe(Port tensor, int axis)
    {
        const AnalysisPtr empty = partWithSize(tensor, axis, 0);
        // The original cannot do without rows there either.
        if (!conflictsIn(empty->main()).empty())
            return true;
        const AnalysisPtr padded = partWithSize(tensor, axis, 1);
        std::vector<NodeId> blamed = conflictsIn(padded->main());
        const auto axesOf = [&](Port result) {
            return emptiedAxes(padded->main().facts(result).shape, empty->main().facts(result).shape);
        };
        const std::vector<bool> depends = reachedInside(consumersOf(tensor));
        EmptyAxis found{tensor, axis, m_stage};
        std::vector<NodeId> lost;
        for (const Port result : filtered(m_results, [&](Port one) { return depends[one.node]; })) {
            found.results[result] = axesOf(result);
            if (found.results[result].empty())
                lost.push_back(result.node);
            // The host knows it as NAME:N, which no slice can be called.
            else if (m_index.outputTypes(result.node).size() > 1 && contains(m_outputs, result))
                blamed.push_back(result.node);
        }
        // The last nodes before each such result that take an empty tensor, such as a sum over the rows.
        const auto isEmpty = [&](Port one) { return one == tensor || (depends[one.node] && !axesOf(one).empty()); };
        reachedFrom(lost, m_index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
            if (std::ranges::any_of(m_index.inputs(id), isEmpty))
                blamed.push_back(id);
            else
                append(open, filtered(nodesOf(m_index.inputs(id)), [&](NodeId input) { return depends[input]; }));
        });
        giveToHost(blamed);
        m_found.axes.push_back(std::move(found));
        return lost.empty() || !blamed.empty();
    }

    const AnalysisPtr& m_model;
    const GraphAnalysis& m_main;
    const GraphIndex& m_index;
    const std::vector<Port>& m_outputs;
    const std::vector<Stage>& m_stages;
    Stage m_stage;
    EmptyRows& m_found;
    std::map<Port, Shape> m_inputs;
    std::set<Port> m_results;
};

/// Puts a Pad before a part of the target, and a Slice behind it. Neither changes a tensor that has rows.
class RowPadder {
public:
    RowPadder(const AnalysisPtr& model, const std::vector<Port>& outputs, std::vector<Stage>& stages)
        : m_main(model->main()), m_rewriter(model), m_graph(m_rewriter.main()), m_outputs(outputs), m_stages(stages)
    {
    }

    void pad(const EmptyAxis& empty, Stage before, Stage behind)
    {
        const std::vector<Use> uses = usesOf(empty.tensor, [&](Stage stage) { return stage == empty.stage; });
        const Shape shape = shapeAtCut(m_main, empty.tensor);
        begin(empty.tensor, before);
        const Port tensor = m_graph.input(uses.front().node, uses.front().slot);
        const Port sizes = add("/shape", "Shape", {tensor}, {{"T", typeOf(tensor)}});
        const Port size = add("/rows", "Gather", {sizes, constant(Shape::scalar(), {1.0 * empty.axis})},
                              {{"Tparams", kSizeType}, {"Tindices", kSizeType}});
        const Port one = constant(Shape::scalar(), {1});
        const Port missing = arithmetic("/missing_rows", "Sub", one, arithmetic("/has_rows", "Minimum", size, one));
        std::vector<bool> margins(2 * shape.dims().size());
        margins[(2 * empty.axis) + 1] = true;
        const Port paddings = times(missing, Shape::of({shape.rank(), 2}), margins);
        const Port padded = add("/pad", "Pad", {tensor, paddings}, {{"T", typeOf(tensor)}});
        redirect(uses, withShape("_padded", padded, shape));
        for (const auto& [result, axes] : empty.results)
            trim(result, axes, missing, behind);
    }

    Snapshot commit() { return m_rewriter.commit(); }

private:
    static inline const Attr kSizeType = Attr::ofType(DType::Int32);

    void trim(Port result, const std::vector<bool>& isEmpty, Port missing, Stage stage)
    {
        const Shape& shape = m_main.facts(result).shape;
        const Shape vector = Shape::of({std::ssize(isEmpty)});
        begin(result, stage);
        const Port tensor = m_trimmed.try_emplace(result, result).first->second;
        // A size of -1 takes all of its axis.
        const Port sizes = arithmetic("/sizes", "Sub", times(missing, vector, isEmpty), constant(Shape::scalar(), {1}));
        const Port sliced =
            add("/slice", "Slice", {tensor, constant(vector, std::vector<double>(isEmpty.size())), sizes},
                {{"T", typeOf(tensor)}, {"Index", kSizeType}});
        const Port trimmed = m_trimmed[result] = withShape("_trimmed", sliced, shape);
        redirect(usesOf(result, [&](Stage other) { return other >= stage; }), trimmed);
        if (contains(m_outputs, result)) {
            const std::string& name = m_main.index[result.node].name;
            m_graph.rename(tensor.node, freeName(name + "_padded"));
            m_graph.rename(trimmed.node, name);
        }
    }

    std::string freeName(std::string name) const
    {
        while (m_graph.find(name) != kNoNode)
            name += '_';
        return name;
    }

    /// Those that the tensor had in the model.
    std::vector<Use> usesOf(Port tensor, const std::function<bool(Stage)>& isIn) const
    {
        return filtered(m_main.index.uses(tensor.node),
                        [&](const Use& use) { return use.port == tensor.index && isIn(m_stages[use.node]); });
    }

    void redirect(const std::vector<Use>& uses, Port source)
    {
        for (const Use& use : uses)
            m_graph.setInput(use.node, use.slot, source);
    }

    /// The next nodes are named after that tensor, and go to that stage.
    void begin(Port tensor, Stage stage)
    {
        m_name = m_main.index[tensor.node].name + (tensor.index > 0 ? fmt::format("_{}", tensor.index) : "");
        m_stage = stage;
    }

    Port placed(NodeId id, Stage stage)
    {
        m_stages.resize(m_graph.idLimit(), kNotNeeded);
        m_stages[id] = stage;
        return {id, 0};
    }

    Port add(const char* suffix, const char* op, const std::vector<Port>& inputs, Attributes attrs)
    {
        return placed(m_graph.add(m_name + suffix, op, inputs, std::move(attrs)), m_stage);
    }

    Port constant(const Shape& shape, const std::vector<double>& values)
    {
        return placed(m_graph.addConstant(m_name + "/const", makeTensor(DType::Int32, shape, values)), kAnyStage);
    }

    Port arithmetic(const char* suffix, const char* op, Port left, Port right)
    {
        return add(suffix, op, {left, right}, {{"T", kSizeType}});
    }

    /// The scalar at the marked places, and zeros elsewhere.
    Port times(Port scalar, const Shape& shape, const std::vector<bool>& marks)
    {
        return arithmetic("/mul", "Mul", scalar, constant(shape, {marks.begin(), marks.end()}));
    }

    /// Inference would lose the sizes of the other axes, which the target needs.
    Port withShape(const char* suffix, Port tensor, const Shape& shape)
    {
        const Attr type = typeOf(tensor);
        const Port shaped =
            add("/ensure_shape", "EnsureShape", {tensor}, {{"T", type}, {"shape", Attr::ofShape(shape)}});
        return add(suffix, "Identity", {shaped}, {{"T", type}});
    }

    Attr typeOf(Port tensor) const { return Attr::ofType(m_graph.typeOf(tensor)); }

    const GraphAnalysis& m_main;
    Rewriter m_rewriter;
    GraphEditor& m_graph;
    const std::vector<Port>& m_outputs;
    std::vector<Stage>& m_stages;
    /// By result: what stands for it by now.
    std::map<Port, Port> m_trimmed;
    std::string m_name;
    Stage m_stage = 0;
};

} // namespace

EmptyRows findEmptyRows(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::vector<Stage>& stages)
{
    EmptyRows found;
    const std::vector<bool> isSelected = selectedNodes(*model);
    for (const Stage stage : std::set(stages.begin(), stages.end())) {
        if (isInTarget(stage))
            EmptyInputProbe(model, outputs, stages, stage, found).run(isSelected);
    }
    return found;
}

Snapshot withPaddedRows(const AnalysisPtr& model, const std::vector<Port>& outputs, const std::vector<EmptyAxis>& axes,
                        std::vector<Stage>& stages, std::vector<Stage>& order)
{
    RowPadder padder(model, outputs, stages);
    for (const EmptyAxis& empty : axes) {
        const std::size_t nth = indexOf(order, empty.stage);
        if (nth + 1 == order.size())
            order.push_back(empty.stage + 1);
        padder.pad(empty, order[nth - 1], order[nth + 1]);
    }
    return padder.commit();
}

} // namespace gm
