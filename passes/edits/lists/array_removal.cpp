#include "edits/lists/lists.h"

#include "edits/primitive.h"

#include <array>

namespace gm {
namespace {

/// An array takes one write per index, so the order of its ops does not matter.
class ArrayRemoval : Primitive {
public:
    ArrayRemoval(Rewriter& rewriter, const GraphAnalysis& facts, NodeId array)
        : Primitive(rewriter, facts), m_array(array), m_type(m_index[array].attrs["dtype"])
    {
    }

    /// Returns the nodes that may be left without a use.
    std::vector<NodeId> run()
    {
        std::vector<NodeId> users;
        loosenInputsOf(m_array);
        for (std::vector<Port> open{{m_array, 0}}; !open.empty();) {
            for (const Use& use : m_graph.uses(takeLast(open))) {
                const std::string& op = m_graph[use.node].op;
                if (op != "Identity" && op != "Switch") {
                    users.push_back(use.node);
                    continue;
                }
                open.insert(open.end(), {{use.node, 0}, {use.node, 1}});
                m_graph.setAttr(use.node, "T", Attr::ofType(DType::Float32));
                m_graph.removeAttr(use.node, kShapeNotes);
            }
        }
        std::ranges::stable_partition(
            users, [&](NodeId id) { return isOneOf(m_graph[id].op, {"TensorArrayWriteV3", "TensorArrayScatterV3"}); });
        for (const NodeId id : users) {
            loosenInputsOf(id);
            m_loosened.push_back(id);
            const std::vector<Port> awaited = m_rewriter.awaitedInputs(kMainGraph, id);
            replace(id);
            m_graph.addAnchorsUnlessTaken(id, awaited);
        }
        // What still takes the flow only passes it on, or waits for it.
        m_graph.redirect({m_array, 1}, {m_array, 0});
        const Port size = m_graph.input(m_array, 0);
        if (isGuarded(m_array))
            m_graph.addAnchor(m_array, size);
        else
            keepWaiting(m_array, size);
        m_graph.becomeConstant(m_array, makeTensor(DType::Float32, Shape::scalar(), std::array{0.0}));
        m_loosened.push_back(m_array);
        return std::move(m_loosened);
    }

private:
    Dims indicesAt(NodeId id) const
    {
        const TensorFacts& indices = m_facts.inputFacts(id, 1);
        if (!indices.hasAllValues())
            decline("the index at which {} uses its array is not known", m_index[id].name);
        return mapped(*indices.values, toInteger);
    }

    void store(NodeId id, Dim index, Port value)
    {
        if (!m_elements.emplace(index, value).second || isGuarded(id) != isGuarded(m_array))
            decline("{} writes its element in a branch, or a second time", m_index[id].name);
    }

    Port element(NodeBuilder& build, NodeId reader, Dim index)
    {
        if (m_elements.contains(index))
            return m_elements[index];
        const Shape& shape = m_facts.outputShape(reader);
        const Shape one = m_index[reader].op == "TensorArrayReadV3" ? shape : shape.slice(1);
        if (!one.isFullyKnown() || m_type.type() == nullptr)
            decline("{} reads an element that is never written", m_index[reader].name);
        return build.zeros(*m_type.type(), one.dims());
    }

    void replace(NodeId id)
    {
        const std::string op = m_graph[id].op;
        const std::vector<Port> inputs = m_graph.inputs(id);
        NodeBuilder build = beside(id, inputs.back());
        if (op == "TensorArrayWriteV3" || op == "TensorArrayScatterV3") {
            const Dims indices = indicesAt(id);
            const bool unpacks = op == "TensorArrayScatterV3" && !indices.empty();
            const Port value = unpacks
                                   ? build.add("Unpack", {inputs.at(2)},
                                               {{"num", Attr::ofInt(std::ssize(indices))}, {"axis", Attr::ofInt(0)}})
                                   : inputs.at(2);
            for (int at = 0; at < std::ssize(indices); ++at)
                store(id, indices[at], unpacks ? Port{value.node, at} : value);
            return m_graph.becomeIdentity(id, inputs.back(), Attr::ofType(DType::Float32));
        }
        if (const std::optional<double> size = m_facts.facts({id, 0}).singleValue(); op == "TensorArraySizeV3" && size)
            return m_graph.becomeIdentity(id, build.scalar(toInteger(*size)), Attr::ofType(DType::Int32));
        if (op != "TensorArrayReadV3" && op != "TensorArrayGatherV3")
            decline("{} does {} with an array, which cannot be written out", m_graph[id].name, op);
        const std::vector<Port> read = mapped(indicesAt(id), [&](Dim index) { return element(build, id, index); });
        if (read.empty())
            decline("{} gathers no elements", m_graph[id].name);
        if (op == "TensorArrayReadV3")
            m_graph.becomeIdentity(id, read.front(), m_type);
        else
            m_graph.become(id, "Pack", read,
                           {{"T", m_type}, {"N", Attr::ofInt(std::ssize(read))}, {"axis", Attr::ofInt(0)}});
        if (isGuarded(id))
            m_graph.addAnchor(id, inputs.back());
    }

    NodeId m_array;
    Attr m_type;
    std::map<Dim, Port> m_elements;
};

} // namespace

void removeTensorArrays(Rewriter& rewriter)
{
    rewriter.refresh();
    const auto analysis = rewriter.analyseStrictly([](AnalysisOptions& options) { options.tracksLargeValues = true; });
    std::vector<NodeId> loosened;
    for (const NodeId id : analysis->main().index.withOp({"TensorArrayV3"}))
        append(loosened, ArrayRemoval(rewriter, analysis->main(), id).run());
    removeIfUnused(rewriter, kMainGraph, std::move(loosened));
}

} // namespace gm
