#include "picture/ops_boxes.h"

#include "analysis/layers/layer_inference.h"
#include "base/containers.h"
#include "model/layer.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

constexpr int kMostRows = 6;

std::string valueText(const TensorFacts& facts)
{
    constexpr Dim kMostElements = 4;
    const Dim count = facts.shape.elementCount();
    if (facts.constant == nullptr || count < 0 || count > kMostElements || facts.shape.rank() > 1)
        return toString(facts);
    std::string whole = toString(*facts.constant);
    const std::size_t brace = whole.find('{');
    if (brace == std::string::npos)
        return whole;
    const std::string elements = whole.substr(brace + 1, whole.size() - brace - 2);
    return facts.shape.rank() == 0 ? elements : "[" + elements + "]";
}

} // namespace

OpsBoxes::OpsBoxes(const PictureRequest& request)
    : m_graph(request.diagnosis->analysis->graph(request.reveal.graph)), m_isForFile(request.isForFile),
      m_center(request.lens.kind == Lens::Kind::Neighbourhood ? request.lens.node.node : kNoNode),
      m_faults(request.diagnosis->findings),
      m_inCallees(faultsInCallees(*request.diagnosis->analysis, request.diagnosis->findings, m_graph.id))
{
    if (m_graph.index.graph().isBody)
        readPortMaps(*request.diagnosis->analysis);
}

void OpsBoxes::readPortMaps(const Analysis& analysis)
{
    const GraphIndex& body = m_graph.index;
    const auto read = [&](const Node& owner, const layer::Body& kind) {
        for (const layer::Record& entry : layer::recordsOf(owner, kind.portMap)) {
            std::string text = entry.fields.contains("purpose")
                                   ? entry.fields.at("purpose")
                                   : fmt::format("{} {}", entry.tag, entry.integer("external_port_id").value_or(-1));
            if (const std::optional<std::int64_t> axis = entry.integer("axis"))
                text += fmt::format(", {} axis {}", entry.tag == "input" ? "sliced on" : "joined on", *axis);
            m_portMapRows.emplace(layerWithId(body, entry.integer("internal_layer_id")), text);
        }
        for (const layer::Record& edge : layer::recordsOf(owner, layer::kBackEdges))
            m_backEdges.emplace_back(layerWithId(body, edge.integer("from-layer")),
                                     layerWithId(body, edge.integer("to-layer")));
    };
    for (const GraphId graph : analysis.snapshot().graphIds()) {
        const GraphIndex& index = analysis.graph(graph).index;
        for (const NodeId id : index.ids()) {
            for (const auto& [kind, called] : bodiesOf(index[id], analysis.ops())) {
                if (called == m_graph.id)
                    read(index[id], kind);
            }
        }
    }
    std::erase_if(m_backEdges, [](const auto& edge) { return edge.first == kNoNode || edge.second == kNoNode; });
}

bool OpsBoxes::isRow(NodeId producer, const Use& use) const
{
    const GraphIndex& index = m_graph.index;
    return !use.isControl() && use.slot < kMostRows && index.is(producer, OpKind::Constant) && producer != m_center &&
           !index.is(use.node, OpKind::Constant) && index.inputs(producer).empty() &&
           m_faults.at({m_graph.id, producer}).empty() && faultAt(use) == nullptr;
}

bool OpsBoxes::isInline(NodeId node) const
{
    const std::span<const Use> uses = m_graph.index.uses(node);
    return !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) { return isRow(node, use); });
}

const Finding* OpsBoxes::faultAt(const Use& use) const
{
    return use.isControl() ? nullptr : m_faults.atInput({m_graph.id, use.node}, use.slot);
}

std::vector<FaultCount> OpsBoxes::countFaults(const ScopeTree& tree, const Findings& findings) const
{
    std::vector<FaultCount> counts(tree.size());
    const auto add = [&](NodeId node, Severity severity, int times) {
        for (ScopeId id = tree.scopeOf(node); id > kRootScope; id = tree[id].parent)
            counts[id].add(severity, times);
    };
    for (const Finding& finding : findings) {
        if (finding.graph == m_graph.id && finding.node != kNoNode && isFault(finding))
            add(finding.node, finding.severity, 1);
    }
    for (const auto& [call, faults] : m_inCallees)
        add(call, faults.severity, faults.count);
    return counts;
}

std::string OpsBoxes::rowText(NodeId constant, NodeId consumer, int slot) const
{
    const OpSignature* op = m_graph.index.signature(consumer);
    const bool hasNamedInputs = op != nullptr && op->inputs.size() == m_graph.index.inputs(consumer).size();
    const TensorFacts& facts = m_graph.facts({constant, 0});
    return fmt::format("{} = {}", hasNamedInputs ? op->inputs[slot].name : std::to_string(slot),
                       m_isForFile && facts.dtype == DType::String ? toString(facts) : valueText(facts));
}

Box OpsBoxes::nodeBox(NodeId node, std::string_view shortName) const
{
    const GraphIndex& index = m_graph.index;
    Box box{.node = {m_graph.id, node},
            .title = index[node].op,
            .subtitle = std::string(shortName),
            .color = colorOfOp(index[node].op),
            .loopDepth = m_graph.frames[m_graph.frames.of(node)].depth};
    if (index[node].role != NodeRole::Operation)
        box.title = index[node].role == NodeRole::Argument ? "Argument" : "Result";
    for (int slot = 0; slot < std::ssize(index.inputs(node)); ++slot) {
        if (const Port port = index.input(node, slot); port.exists() && isRow(port.node, {node, slot, port.index}))
            box.rows.push_back({{m_graph.id, port.node}, rowText(port.node, node, slot)});
    }
    for (auto [row, end] = m_portMapRows.equal_range(node); row != end; ++row)
        box.rows.push_back({box.node, row->second});
    for (const FunctionRef* function : functionRefs(index[node])) {
        if (std::ssize(box.rows) < kMostRows)
            box.rows.push_back({.node = box.node, .text = "calls " + function->name, .endsInName = true});
    }
    box.faults = valueOr(findIn(m_inCallees, node));
    for (const Finding* fault : m_faults.at(box.node)) {
        box.faults.add(fault->severity);
        std::string text = fmt::format("{}: {}", toString(fault->severity), fault->check);
        if (m_isForFile && !contains(box.rows, text, &Box::Row::text))
            box.rows.push_back({.node = box.node, .text = std::move(text), .isFaulty = true});
    }
    return box;
}

} // namespace gm
