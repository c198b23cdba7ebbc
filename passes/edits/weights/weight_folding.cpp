#include "edits/weights/weight_folding.h"

#include "edits/cleanup/pruning.h"
#include "edits/weights/evaluation.h"

#include <algorithm>

namespace gm {
namespace {

/// What a GraphDef can hold.
constexpr Dim kMostBytesHeld = INT32_MAX;
/// A result may outgrow its inputs up to here, so that a Fill does not become gigabytes.
constexpr Dim kAlwaysFewEnough = Dim{1} << 22;

Dim bytesOf(const TensorFacts& facts)
{
    return multiplyDims(facts.shape.elementCount(), elementSize(facts.dtype));
}

class WeightFolder {
public:
    WeightFolder(Rewriter& rewriter, const GraphAnalysis& facts)
        : m_rewriter(rewriter), m_facts(facts), m_index(facts.index), m_graph(rewriter.graph(facts.id)),
          m_isKnown(m_index.idLimit()), m_readers(m_index.idLimit())
    {
    }

    bool run()
    {
        for (const NodeId id : m_index.order())
            m_isKnown[id] = m_index.op(id) == "Const" ? holdsNumbers(id) : canEvaluate(id);
        std::vector<NodeId> work;
        for (auto id = m_index.order().rbegin(); id != m_index.order().rend(); ++id) {
            if (!m_isKnown[*id] || (m_readers[*id] == 0 && !isReplaced(*id)))
                continue;
            work.push_back(*id);
            for (const Port& port : m_index.inputs(*id))
                ++m_readers[port.node];
        }
        std::for_each(work.rbegin(), work.rend(), [&](NodeId id) { evaluate(id); });
        removeIfUnused(m_rewriter, m_graph.id(), work);
        return !work.empty();
    }

private:
    struct Known {
        std::vector<Tensor> outputs;
        /// What the constants that it was made of wait for.
        std::set<NodeId> controls;
        /// Of the outputs that are not in the graph.
        Dim looseBytes = 0;
    };

    int outputCount(NodeId id) const { return static_cast<int>(m_index.outputTypes(id).size()); }

    bool holdsNumbers(NodeId id) const
    {
        const Tensor* value = m_index[id].attrs["value"].tensor();
        const Dim bytes = bytesOf(m_facts.facts({id, 0}));
        return value != nullptr && value->dataFitsShape() && value->packedBits == 0 && bytes > 0 &&
               value->dtype == m_facts.facts({id, 0}).dtype && value->shape == m_facts.facts({id, 0}).shape &&
               (!value->repeatsLast || bytes <= kLargestExpandedTensor);
    }

    bool canEvaluate(NodeId id) const
    {
        Dim given = 0;
        for (const Port& port : m_index.inputs(id)) {
            if (!port.exists() || !m_isKnown[port.node] || isFed(port.node))
                return false;
            given += m_facts.facts(port).shape.elementCount();
        }
        for (int output = 0; output < outputCount(id); ++output) {
            const TensorFacts& facts = m_facts.facts({id, output});
            if (bytesOf(facts) <= 0 || facts.shape.elementCount() > std::max(given, kAlwaysFewEnough))
                return false;
        }
        return given > 0 && outputCount(id) > 0 && fitsSignature(id) &&
               (isRearrangement(m_facts, id) || isArithmetic(m_facts, id));
    }

    bool fitsSignature(NodeId id) const
    {
        std::vector<DType> types;
        for (const Port& port : m_index.inputs(id))
            types.push_back(m_facts.facts(port).dtype);
        return m_index[id].role == NodeRole::Operation && m_facts.expectedTypes(id) == types;
    }

    /// A host may put another value in its place.
    bool isFed(NodeId id) const { return m_rewriter.isPublic(m_graph.id(), id); }

    /// A Const behind Identity nodes is as good as folded.
    bool isReplaced(NodeId id) const
    {
        NodeId source = id;
        while (m_index.op(source) == "Identity")
            source = m_index.input(source, 0).node;
        const auto staysOutside = [&](const Use& use) { return !m_isKnown[use.node] || use.isControl(); };
        return m_index.op(source) != "Const" && (isFed(id) || std::ranges::any_of(m_index.uses(id), staysOutside));
    }

    Known resultOf(NodeId id)
    {
        Known known;
        known.controls.insert(m_index.controls(id).begin(), m_index.controls(id).end());
        if (const Tensor* value = m_index[id].attrs["value"].tensor(); m_index.op(id) == "Const") {
            known.outputs = {
                {.dtype = value->dtype, .shape = value->shape, .data = denseData(*value).value_or(Bytes())}};
            return known;
        }
        Evaluation evaluation{m_facts, id};
        for (const Port& port : m_index.inputs(id)) {
            const Known& input = m_known.at(port.node);
            evaluation.inputs.push_back(input.outputs[port.index]);
            known.controls.insert(input.controls.begin(), input.controls.end());
        }
        for (int output = 0; output < outputCount(id); ++output)
            known.looseBytes += bytesOf(m_facts.facts({id, output}));
        m_bytesHeld += known.looseBytes;
        if (m_bytesHeld > kMostBytesHeld)
            decline("the folded weights would take more than 2 GiB at {}", m_index[id].name);
        for (int output = 0; output < outputCount(id); ++output)
            known.outputs.push_back(isRearrangement(m_facts, id) ? rearranged(evaluation, output)
                                                                 : computed(evaluation));
        return known;
    }

    void evaluate(NodeId id)
    {
        Known& known = m_known[id] = resultOf(id);
        if (isReplaced(id)) {
            known.looseBytes = 0;
            replace(id, known);
        }
        for (const Port& port : m_index.inputs(id)) {
            if (--m_readers[port.node] == 0) {
                m_bytesHeld -= m_known.at(port.node).looseBytes;
                m_known.erase(port.node);
            }
        }
    }

    void replace(NodeId id, const Known& known)
    {
        for (int output = 0; output < outputCount(id); ++output) {
            const Tensor& value = known.outputs[output];
            NodeId constant = id;
            if (outputCount(id) == 1) {
                m_graph.become(id, "Const", {},
                               {{"dtype", Attr::ofType(value.dtype)}, {"value", Attr::ofTensor(value)}});
            } else if (!m_graph.uses(Port{id, output}).empty()) {
                constant = m_graph.addConstant(fmt::format("{}/folded_{}", m_index[id].name, output), value);
                m_graph.redirect({id, output}, {constant, 0});
            }
            for (const NodeId control : known.controls)
                m_graph.addControl(constant, control);
        }
    }

    Rewriter& m_rewriter;
    const GraphAnalysis& m_facts;
    const GraphIndex& m_index;
    GraphEditor& m_graph;
    std::vector<bool> m_isKnown;
    /// By node: how many inputs have yet to take its values.
    std::vector<int> m_readers;
    std::map<NodeId, Known> m_known;
    Dim m_bytesHeld = 0;
};

} // namespace

bool foldWeights(Rewriter& rewriter)
{
    rewriter.refresh();
    const auto analysis = rewriter.analyseStrictly();
    bool hasFolded = false;
    for (const GraphId graph : rewriter.graphIds())
        hasFolded = WeightFolder(rewriter, analysis->graph(graph)).run() || hasFolded;
    return hasFolded;
}

} // namespace gm
