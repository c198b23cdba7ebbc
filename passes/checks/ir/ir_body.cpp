#include "checks/check_context.h"

#include "analysis/layers/layer_inference.h"

#include <set>

namespace gm {
namespace {

class BodyCheck {
public:
    BodyCheck(CheckContext& context, NodeId id, const GraphAnalysis& body)
        : m_context(context), m_id(id), m_node(context.index[id]), m_body(body)
    {
    }

    void checkPortMap(const layer::Body& kind)
    {
        std::set<NodeId> mapped;
        for (const layer::Record& entry : layer::recordsOf(m_node, kind.portMap)) {
            const bool isInput = entry.tag == "input";
            mapped.insert(requireLayer(entry, "internal_layer_id", isInput ? "Parameter" : "Result", "port map"));
            const std::int64_t slot = entry.integer("external_port_id").value_or(-1);
            if (!isInput || !m_context.hasOpsets() || entry.fields.contains("purpose"))
                continue;
            const std::optional<std::int64_t> axis = entry.integer("axis");
            if (slot < 0 || slot >= std::ssize(m_node.inputs))
                m_context.error(m_id, "The port map of {} takes operand {}, and the layer has {}", m_node.name, slot,
                                m_node.inputs.size());
            else if (const int rank = m_context.graph.inputFacts(m_id, static_cast<int>(slot)).shape.rank();
                     axis && rank >= 0 && (*axis >= rank || *axis < -rank))
                m_context.error(m_id, "The port map of {} slices axis {} of operand {}, which has rank {}", m_node.name,
                                *axis, slot, rank);
        }
        if (const std::size_t count = mappedOutputs(m_node, kind).size();
            count != m_context.index.outputTypes(m_id).size())
            m_context.error(m_id, "The port map of {} gives {}, and the layer has {}", m_node.name,
                            counted(count, "output"), m_context.index.outputTypes(m_id).size());
        for (const NodeId inner : m_body.index.withOp({"Parameter"})) {
            if (!mapped.contains(inner) && !mapped.contains(kNoNode))
                m_context.warning(m_id, "The port map of {} gives no value to its body's {}", m_node.name,
                                  m_body.index[inner].name);
        }
    }

    void checkBackEdges()
    {
        for (const layer::Record& edge : layer::recordsOf(m_node, layer::kBackEdges)) {
            const NodeId from = requireLayer(edge, "from-layer", "Result", "back edge");
            const NodeId to = requireLayer(edge, "to-layer", "Parameter", "back edge");
            if (from == kNoNode || to == kNoNode || !m_context.hasOpsets())
                continue;
            const TensorFacts& given = m_body.inputFacts(from, 0);
            const TensorFacts& taken = m_body.facts({to, 0});
            const bool typesDiffer =
                given.dtype != taken.dtype && given.dtype != DType::Unknown && taken.dtype != DType::Unknown;
            if (typesDiffer || (m_node.op == "TensorIterator" && !unify(given.shape, taken.shape)))
                m_context.warning(m_id, "A back edge of {} brings {} to {}, which starts as {}", m_node.name,
                                  toString(given), m_body.index[to].name, toString(taken));
        }
    }

private:
    NodeId requireLayer(const layer::Record& entry, const std::string& key, std::string_view type,
                        std::string_view what)
    {
        const NodeId inner = layerWithId(m_body.index, entry.integer(key));
        if (inner != kNoNode && (!m_context.hasOpsets() || m_body.index.op(inner) == type))
            return inner;
        m_context.error(
            m_id, "A {} of {} names layer {} of its body, which {}", what, m_node.name, entry.integer(key).value_or(-1),
            inner == kNoNode ? "does not exist" : fmt::format("is a {} and no {}", m_body.index.op(inner), type));
        return kNoNode;
    }

    CheckContext& m_context;
    NodeId m_id;
    const Node& m_node;
    const GraphAnalysis& m_body;
};

} // namespace

void checkIrBody(CheckContext& context)
{
    for (const NodeId id : context.index.ids()) {
        const Node& node = context.index[id];
        if (isOneOf(node.op, {"TensorIterator", "Loop", "If"}) &&
            functionRefs(node).size() < (node.op == "If" ? 2U : 1U))
            context.error(id, "{} lacks a body", node.name);
        for (const auto& [kind, body] : bodiesOf(node, context.analysis.ops())) {
            BodyCheck check(context, id, context.analysis.graph(body));
            check.checkPortMap(kind);
            check.checkBackEdges();
        }
    }
}

} // namespace gm
