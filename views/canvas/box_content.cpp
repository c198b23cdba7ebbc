#include "canvas/box_content.h"

#include "analysis/layers/layer_inference.h"
#include "model/op_kinds.h"
#include "support/qt_text.h"

namespace gm {
namespace {

constexpr double kWidestText = 210;
constexpr int kMostRows = 6;

QString valueText(const TensorFacts& facts)
{
    constexpr Dim kMostElements = 4;
    const Dim count = facts.shape.elementCount();
    if (facts.constant == nullptr || count < 0 || count > kMostElements || facts.shape.rank() > 1)
        return toQt(toString(facts));
    const std::string whole = toString(*facts.constant);
    const std::size_t brace = whole.find('{');
    if (brace == std::string::npos)
        return toQt(whole);
    const QString elements = QString::fromStdString(whole.substr(brace + 1, whole.size() - brace - 2));
    return facts.shape.rank() == 0 ? elements : "[" + elements + "]";
}

} // namespace

BoxContent::BoxContent(const Diagnosis& diagnosis, GraphId graph, const Theme& theme)
    : m_graph(diagnosis.analysis->graph(graph)), m_theme(theme), m_titleMetrics(theme.titleFont),
      m_smallMetrics(theme.smallFont), m_behindCalls(faultsBehindCalls(*diagnosis.analysis, diagnosis.findings, graph)),
      m_isInline(m_graph.index.idLimit())
{
    for (const Finding& finding : diagnosis.findings) {
        if (finding.graph == graph && finding.node != kNoNode && finding.severity != Severity::Note)
            m_findings[finding.node].push_back(&finding);
    }
    if (m_graph.index.graph().isBody)
        readPortMaps(*diagnosis.analysis);
    for (const NodeId id : m_graph.index.ids()) {
        const std::span<const Use> uses = m_graph.index.uses(id);
        m_isInline[id] = !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) { return isRow(use, id); });
    }
}

void BoxContent::readPortMaps(const Analysis& analysis)
{
    const GraphIndex& body = m_graph.index;
    const auto read = [&](const Node& owner, const layer::Body& kind) {
        for (const layer::Record& entry : layer::recordsOf(owner, kind.portMap)) {
            std::string text = entry.fields.contains("purpose")
                                   ? entry.fields.at("purpose")
                                   : fmt::format("{} {}", entry.tag, entry.integer("external_port_id").value_or(-1));
            if (const std::optional<std::int64_t> axis = entry.integer("axis"))
                text += fmt::format(", {} axis {}", entry.tag == "input" ? "sliced on" : "joined on", *axis);
            m_portMapRows.emplace(layerWithId(body, entry.integer("internal_layer_id")),
                                  m_smallMetrics.elidedText(toQt(text), Qt::ElideRight, kWidestText));
        }
        for (const layer::Record& edge : layer::recordsOf(owner, layer::kBackEdges))
            m_backEdges.emplace_back(layerWithId(body, edge.integer("from-layer")),
                                     layerWithId(body, edge.integer("to-layer")));
    };
    for (const GraphId graph : analysis.snapshot().graphIds()) {
        const GraphIndex& index = analysis.graph(graph).index;
        for (const NodeId id : index.ids()) {
            for (const layer::Body& kind : layer::kBodies) {
                if (const FunctionRef* name = index[id].attrs[kind.name].function();
                    name != nullptr && name->name == body.graph().name)
                    read(index[id], kind);
            }
        }
    }
    std::erase_if(m_backEdges, [](const auto& edge) { return edge.first == kNoNode || edge.second == kNoNode; });
}

bool BoxContent::isRow(const Use& use, NodeId producer) const
{
    const GraphIndex& index = m_graph.index;
    return !use.isControl() && use.slot < kMostRows && isConstant(index.op(producer)) &&
           !isConstant(index.op(use.node)) && index.inputs(producer).empty() && !m_findings.contains(producer) &&
           faultAt(use) == nullptr;
}

const Finding* BoxContent::faultAt(const Use& use) const
{
    const auto found = m_findings.find(use.node);
    if (found == m_findings.end() || use.isControl())
        return nullptr;
    const auto atInput = std::ranges::find(found->second, use.slot, &Finding::input);
    return atInput == found->second.end() ? nullptr : *atInput;
}

QString BoxContent::rowText(NodeId constant, NodeId consumer, int slot) const
{
    const OpSignature* op = m_graph.index.signature(consumer);
    const bool hasNamedInputs = op != nullptr && op->inputs.size() == m_graph.index.inputs(consumer).size();
    const QString input = hasNamedInputs ? toQt(op->inputs[slot].name) : QString::number(slot);
    return m_smallMetrics.elidedText(input + " = " + valueText(m_graph.facts({constant, 0})), Qt::ElideRight,
                                     kWidestText);
}

void BoxContent::measure(Box& box) const
{
    box.title = m_titleMetrics.elidedText(box.title, Qt::ElideMiddle, kWidestText);
    box.subtitle = m_smallMetrics.elidedText(
        box.subtitle, box.kind == Box::Kind::ClosedScope ? Qt::ElideRight : Qt::ElideLeft, kWidestText);
    // Scopes keep room for a badge, so that the picture does not jump when a fault goes.
    const double badge = box.kind == Box::Kind::ClosedScope || box.faults.count > 0 ? 2.8 * kBadgeSize : 0;
    double width =
        std::max(m_titleMetrics.horizontalAdvance(box.title) + badge, m_smallMetrics.horizontalAdvance(box.subtitle));
    for (const Box::Row& row : box.rows)
        width = std::max(width, m_smallMetrics.horizontalAdvance(row.text));
    const auto lines = static_cast<double>(box.rows.size() + (box.kind == Box::Kind::Stub ? 1 : 2));
    box.rect = QRectF(0, 0, std::ceil(width + (2 * kBoxPadding)),
                      (lines * kLineHeight) + kBoxPadding + (box.rows.empty() ? 0 : 3));
}

Box BoxContent::nodeBox(NodeId node, std::string_view shortName) const
{
    const GraphIndex& index = m_graph.index;
    const NodeRole role = index[node].role;
    Box box{.node = node,
            .title = toQt(index[node].op),
            .subtitle = toQt(shortName),
            .toolTip = toQt(index[node].name),
            .color = m_theme.colorOfOp(index[node].op),
            .loopDepth = m_graph.frames[m_graph.frames.of(node)].depth};
    if (role != NodeRole::Operation)
        box.title = role == NodeRole::Argument ? "Argument" : "Result";
    int slot = 0;
    for (const Port& port : index.inputs(node)) {
        if (port.exists() && isRow({node, slot, port.index}, port.node))
            box.rows.push_back({port.node, rowText(port.node, node, slot)});
        ++slot;
    }
    for (auto [row, end] = m_portMapRows.equal_range(node); row != end; ++row)
        box.rows.push_back({node, row->second});
    for (const FunctionRef* function : functionRefs(index[node])) {
        if (std::ssize(box.rows) < kMostRows)
            box.rows.push_back(
                {node, m_smallMetrics.elidedText("calls " + toQt(function->name), Qt::ElideMiddle, kWidestText)});
    }
    if (const auto inner = m_behindCalls.find(node); inner != m_behindCalls.end())
        box.faults = inner->second;
    if (const auto found = m_findings.find(node); found != m_findings.end()) {
        for (const Finding* finding : found->second) {
            box.faults.add(finding->severity);
            box.toolTip += "\n" + toQt(finding->message);
        }
    }
    measure(box);
    return box;
}

Box BoxContent::stubBox(NodeId node, bool leadsOut) const
{
    const Node& target = m_graph.index[node];
    Box box{
        .kind = Box::Kind::Stub, .node = node, .subtitle = toQt(target.name), .color = m_theme.colorOfOp(target.op)};
    box.toolTip = (leadsOut ? "Goes to " : "Comes from ") + box.subtitle + " (" + toQt(target.op) + ")";
    if (isConstant(target.op))
        box.subtitle += " (constant)";
    measure(box);
    return box;
}

Box BoxContent::scopeBox(const ScopeTree& tree, ScopeId id, FaultCount faults) const
{
    const Scope& scope = tree[id];
    Box box{.kind = Box::Kind::ClosedScope,
            .part = id,
            .scopeKey = scope.key,
            .title = "▸ " + toQt(scope.label),
            .subtitle = toQt(tree.summaryOf(id)),
            .toolTip = toQt(scope.label) + "\nDouble-click to open or close",
            .color = m_theme.accent,
            .faults = faults};
    measure(box);
    return box;
}

Wire BoxContent::wire(NodeId producer, const Use& use) const
{
    Wire wire{.isControl = use.isControl(), .edge = use.slot >= 0 ? std::optional(use) : std::nullopt};
    if (!use.isControl())
        wire.label =
            m_smallMetrics.elidedText(toQt(toString(m_graph.facts({producer, use.port}))), Qt::ElideRight, kWidestText);
    if (const Finding* finding = faultAt(use)) {
        wire.fault = toQt(shortFault(m_graph, *finding));
        wire.severity = finding->severity;
    }
    return wire;
}

QSize BoxContent::labelSize(const Wire& wire) const
{
    if (wire.label.isEmpty())
        return {0, 0};
    if (wire.fault.isEmpty())
        return QSizeF(m_smallMetrics.horizontalAdvance(wire.label) + kBoxPadding, kLineHeight).toSize();
    const double width =
        std::max(m_titleMetrics.horizontalAdvance(wire.label), m_titleMetrics.horizontalAdvance(wire.fault));
    return QSizeF(width + kBadgeSize + (3 * kBoxPadding), (2 * kLineHeight) + kBoxPadding).toSize();
}

} // namespace gm
