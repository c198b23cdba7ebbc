#include "canvas/network_drawing.h"

#include "canvas/change_marks.h"
#include "support/qt_text.h"

#include <algorithm>

namespace gm {
namespace {

using Form = PictureBox::Form;

/// By box. The neighbourhood reaches two links far.
std::vector<bool> boxesInLens(const Network& network, const Lens& lens)
{
    const BoxId start = lens.kind == Lens::Kind::None ? kNoBox : network.boxOf({lens.graph, lens.node});
    std::vector<bool> isInLens(network.boxes.size(), start == kNoBox);
    if (start == kNoBox)
        return isInLens;
    std::multimap<BoxId, BoxId> onward;
    for (const NetworkLink& link : network.links) {
        if (lens.kind != Lens::Kind::Inputs)
            onward.emplace(link.from, link.to);
        if (lens.kind != Lens::Kind::Outputs)
            onward.emplace(link.to, link.from);
    }
    std::vector<BoxId> front = network.leavesOf(start);
    for (int reach = lens.kind == Lens::Kind::Neighbourhood ? 2 : INT32_MAX; reach >= 0 && !front.empty(); --reach) {
        for (const BoxId id : std::exchange(front, {})) {
            for (auto [link, end] = onward.equal_range(id); link != end && !isInLens[id]; ++link)
                front.push_back(link->second);
            for (BoxId around = id; around != kNoBox; around = network[around].parent)
                isInLens[around] = true;
        }
    }
    return isInLens;
}

class NetworkDrawer {
public:
    NetworkDrawer(const Network& network, const DrawingRequest& request)
        : m_network(network), m_request(request), m_isInLens(boxesInLens(network, request.lens)),
          m_drawn(network.boxes.size(), -1)
    {
        for (const Finding& finding : request.diagnosis->findings) {
            if (const NodeRef node{finding.graph, finding.node}; finding.severity != Severity::Note && node.exists()) {
                m_faulty.insert(node);
                m_findings.emplace(network.boxOf(node), &finding);
            }
        }
    }

    Drawing draw()
    {
        const auto chosen = m_request.openScopes.find(kNoGraph);
        m_drawing.openScopes = chosen != m_request.openScopes.end() ? chosen->second : openAtFirst(m_network);
        const BoxId sought =
            m_request.reveal == kNoNode ? kNoBox : m_network.boxOf({m_request.graph, m_request.reveal});
        for (BoxId id = sought == kNoBox ? kNoBox : m_network[sought].parent; id > kWholeNetwork;
             id = m_network[id].parent)
            m_drawing.openScopes.insert(m_network[id].key);
        const NetworkPicture picture = pictureOf(m_network, m_request.diagnosis->findings, m_drawing.openScopes);
        m_drawing.bounds = {0, 0, picture.size.width, picture.size.height};
        for (const PictureBox& box : picture.boxes)
            addBox(box);
        for (const PictureWire& wire : picture.wires)
            addWire(wire);
        markChanges();
        return std::move(m_drawing);
    }

private:
    QString toolTipOf(const PictureBox& shown) const
    {
        constexpr int kMostFindings = 5;
        const NetworkBox& box = m_network[shown.box];
        QString text =
            toQt(box.head.exists() ? m_request.diagnosis->analysis->graph(box.head.graph).index[box.head.node].name
                                   : box.title);
        if (box.opens())
            text += "\nDouble-click to open or close";
        else if (box.kind == NetworkBox::Kind::Side)
            text += "\nWhat these outputs do not need. Double-click to see all ops.";
        int count = 0;
        for (auto [entry, end] = m_findings.equal_range(shown.box); entry != end && count++ < kMostFindings; ++entry)
            text += "\n" + toQt(entry->second->message);
        return text;
    }

    void addBox(const PictureBox& shown)
    {
        constexpr std::array kKinds{Box::Kind::Node, Box::Kind::Node, Box::Kind::Stub, Box::Kind::ClosedScope,
                                    Box::Kind::OpenScope};
        const NetworkBox& source = m_network[shown.box];
        Box box{.kind = kKinds.at(static_cast<std::size_t>(shown.form)),
                .graph = source.head.graph,
                .node = source.head.node,
                .part = shown.box,
                .scopeKey = shown.form == Form::Stub ? "" : source.key,
                .title = QString::fromStdString(shown.title),
                .details = QString::fromStdString(shown.details),
                .subtitle = QString::fromStdString(shown.subtitle),
                .isRound = shown.form == Form::Round,
                .toolTip = toolTipOf(shown),
                .color = colorOf(source.family, m_request.theme.isDark),
                .faults = shown.faults,
                .isDimmed = !m_isInLens[shown.box],
                .depth = shown.depth,
                .rect = {shown.corner.x, shown.corner.y, shown.size.width, shown.size.height}};
        for (const NetworkBox::Row& row : shown.rows)
            box.rows.push_back({row.node.node, QString::fromStdString(row.text), row.node.graph, row.isStacked,
                                shown.faults.count > 0 && row.node != source.head && m_faulty.contains(row.node)});
        if (shown.form != Form::Stub)
            m_drawn[shown.box] = static_cast<int>(m_drawing.boxes.size());
        m_drawing.boxes.push_back(std::move(box));
    }

    void addWire(const PictureWire& shown)
    {
        Wire wire{
            .label = toQt(shown.label),
            .fault = toQt(shown.fault),
            .severity = shown.severity,
            .labelRect = {shown.labelCorner.x, shown.labelCorner.y, shown.labelSize.width, shown.labelSize.height},
            .isDimmed = m_drawing.boxes[shown.from].isDimmed || m_drawing.boxes[shown.to].isDimmed};
        if (shown.link != nullptr && shown.link->consumer.exists()) {
            wire.edge = Use{shown.link->consumer.node, shown.link->slot, shown.link->port};
            wire.graph = shown.link->consumer.graph;
        }
        std::vector<QPointF> points;
        for (const Spot& spot : shown.points)
            points.emplace_back(spot.x, spot.y);
        wire.follow(points);
        m_drawing.wires.push_back(std::move(wire));
    }

    int nodeCountOf(BoxId id) const
    {
        int count = 0;
        for (const BoxId leaf : m_network.leavesOf(id))
            count += static_cast<int>(m_network[leaf].nodes.size());
        return count;
    }

    void markChanges()
    {
        ChangeMarks marks;
        for (const Change& change : m_request.changes) {
            BoxId id = change.node == kNoNode ? kNoBox : m_network.boxOf({change.graph, change.node});
            while (id != kNoBox && m_drawn[id] < 0)
                id = m_network[id].parent;
            if (id != kNoBox)
                marks.add(m_drawn[id], change.kind, m_network[id].head == NodeRef{change.graph, change.node});
        }
        marks.apply(m_drawing, [&](const Box& box) { return nodeCountOf(box.part); });
    }

    const Network& m_network;
    const DrawingRequest& m_request;
    std::vector<bool> m_isInLens;
    std::set<NodeRef> m_faulty;
    std::multimap<BoxId, const Finding*> m_findings;
    /// By box: its position in the drawing.
    std::vector<int> m_drawn;
    Drawing m_drawing;
};

} // namespace

bool suitsRequest(const Network& network, const DrawingRequest& request)
{
    if (request.fault && !showsPlainly(network, {request.fault->graph, request.fault->node}, request.fault->input))
        return false;
    if (!request.mayLeaveNetwork)
        return true;
    if (request.reveal == kNoNode)
        return request.graph == kMainGraph && !network.links.empty();
    const BoxId id = network.boxOf({request.graph, request.reveal});
    return id != kNoBox && network[id].kind != NetworkBox::Kind::Side;
}

Drawing drawNetwork(const std::shared_ptr<const Network>& network, const DrawingRequest& request)
{
    Drawing drawing = NetworkDrawer(*network, request).draw();
    drawing.diagnosis = request.diagnosis;
    drawing.network = network;
    return drawing;
}

} // namespace gm
