#include "canvas/compose.h"

#include "analysis/endpoints.h"
#include "base/parallel.h"
#include "canvas/change_marks.h"
#include "canvas/drawing_basis.h"
#include "canvas/network_drawing.h"

namespace gm {
namespace {

/// A box with more consumers than this in one scope is drawn as a stub at each.
constexpr int kMostFanOut = 10;
constexpr std::size_t kBoxesOfFirstPicture = 24;

/// The members of one open scope.
struct Level {
    struct Link {
        int from;
        int to;
        NodeId producer;
        Wire wire;
        bool isBack = false;

        int port = 0;

        void addEdge(NodeId source, const Use& use)
        {
            wire.edge.reset();
            if (producer != source || port != use.port)
                wire.label = "several tensors";
        }
    };

    std::vector<int> boxes;
    std::vector<Link> links;
    std::map<std::pair<int, int>, std::size_t> linkBetween;
    std::map<std::pair<NodeId, int>, int> stubs;
    Layout layout;
};

/// Lays out each open scope by itself, innermost first.
class Composer {
public:
    Composer(const DrawingRequest& request, const DrawingBasis& basis, LayoutClient& layouts,
             const std::atomic<bool>& stop)
        : m_request(request), m_basis(basis), m_layouts(layouts), m_stop(stop), m_index(basis.index),
          m_content(basis.content), m_tree(basis.tree), m_boxOfNode(m_index.idLimit(), -1),
          m_boxOfScope(m_tree.size(), -1)
    {
    }

    Drawing compose()
    {
        m_drawing.graph = m_request.graph;
        chooseOpenScopes();
        addMembers(kRootScope);
        markChanges();
        dimOutsideLens();
        for (const NodeId producer : m_index.ids()) {
            for (const Use& use : m_index.uses(producer))
                addEdge(producer, use);
        }
        for (const auto& [result, parameter] : m_content.backEdges())
            addBackEdge(result, parameter);
        m_drawing.bounds = QRectF(QPointF(), layOut(kRootScope));
        place(kRootScope, {});
        return std::move(m_drawing);
    }

private:
    /// The node itself, or for an inline constant its first consumer. kNoNode for one that is not drawn.
    NodeId hostOf(NodeId node) const
    {
        if (m_index.graph().nodes.find(node) == nullptr)
            return kNoNode;
        node = m_content.inlineConstants()[node] ? m_index.uses(node).front().node : node;
        return m_tree.scopeOf(node) < 0 ? kNoNode : node;
    }

    /// The box that shows a node that is drawn: its own, or a closed scope.
    int boxShowing(NodeId node) const
    {
        node = hostOf(node);
        if (m_boxOfNode[node] >= 0)
            return m_boxOfNode[node];
        ScopeId scope = m_tree.scopeOf(node);
        while (m_boxOfScope[scope] < 0)
            scope = m_tree[scope].parent;
        return m_boxOfScope[scope];
    }

    void chooseOpenScopes()
    {
        std::set<std::string>& open = m_drawing.openScopes;
        const auto chosen = m_request.openScopes.find(m_request.graph);
        if (chosen != m_request.openScopes.end())
            open = chosen->second;
        if (const NodeId node = hostOf(m_request.reveal); node != kNoNode) {
            for (ScopeId id = m_tree.scopeOf(node); id != kRootScope; id = m_tree[id].parent)
                open.insert(m_tree[id].key);
        }
        if (chosen != m_request.openScopes.end())
            return;
        const auto membersOf = [&](ScopeId id) { return m_tree[id].nodes.size() + m_tree[id].children.size(); };
        // A lone scope at the top says nothing while it is closed.
        ScopeId top = kRootScope;
        std::size_t shown = membersOf(top);
        while (m_tree[top].children.size() == 1 && !m_tree[m_tree[top].children.front()].isChore &&
               (shown <= 3 || shown + membersOf(m_tree[top].children.front()) <= kBoxesOfFirstPicture)) {
            top = m_tree[top].children.front();
            shown += membersOf(top);
            open.insert(m_tree[top].key);
        }
    }

    int addBox(ScopeId level, Box box)
    {
        box.depth = m_tree[level].depth;
        box.graph = m_request.graph;
        for (Box::Row& row : box.rows)
            row.graph = box.graph;
        m_levels[level].boxes.push_back(static_cast<int>(m_drawing.boxes.size()));
        m_drawing.boxes.push_back(std::move(box));
        m_levelOfBox.push_back(level);
        return m_levels[level].boxes.back();
    }

    void addMembers(ScopeId id)
    {
        m_levels.try_emplace(id);
        for (const NodeId node : m_tree[id].nodes)
            m_boxOfNode[node] = addBox(id, m_content.nodeBox(node, m_tree.shortName(node)));
        for (const ScopeId child : m_tree[id].children) {
            m_boxOfScope[child] = addBox(id, m_content.scopeBox(m_tree, child, m_basis.faults[child]));
            if (m_drawing.openScopes.contains(m_tree[child].key) || m_request.lens.kind == Lens::Kind::Neighbourhood) {
                m_drawing.boxes.back().kind = Box::Kind::OpenScope;
                m_drawing.boxes.back().title.replace(0, 1, "▾");
                addMembers(child);
            }
        }
    }

    void markChanges()
    {
        ChangeMarks marks;
        for (const Change& change : m_request.changes) {
            // A constant that is only a row changes the box that it is in.
            if (change.graph == m_request.graph && hostOf(change.node) != kNoNode)
                marks.add(boxShowing(change.node),
                          hostOf(change.node) == change.node ? change.kind : ChangeKind::Changed,
                          m_drawing.boxes[boxShowing(change.node)].node == change.node);
        }
        marks.apply(m_drawing, [&](const Box& box) { return box.part < 0 ? 1 : m_tree[box.part].nodeCount; });
    }

    void dimOutsideLens()
    {
        if (m_request.lens.kind == Lens::Kind::None)
            return;
        for (Box& box : m_drawing.boxes)
            box.isDimmed = box.kind != Box::Kind::OpenScope;
        for (const NodeId id : m_index.ids()) {
            if (m_basis.isInLens[id] && hostOf(id) == id)
                m_drawing.boxes[boxShowing(id)].isDimmed = false;
        }
    }

    int stubFor(ScopeId level, NodeId node, int beside, bool leadsOut)
    {
        const auto [entry, isNew] = m_levels[level].stubs.try_emplace({node, beside});
        if (isNew) {
            entry->second = addBox(level, m_content.stubBox(node, leadsOut));
            m_drawing.boxes.back().isDimmed = !m_basis.isInLens[node] && !m_basis.isLeftOut(node);
        }
        return entry->second;
    }

    void link(ScopeId levelId, int from, int to, NodeId producer, const Use& use)
    {
        Level& level = m_levels[levelId];
        const auto [entry, isNew] = level.linkBetween.try_emplace({from, to}, level.links.size());
        if (isNew)
            level.links.push_back({.from = from, .to = to, .producer = kNoNode, .wire = {.isControl = true}});
        Level::Link& link = level.links[entry->second];
        // One wire stands for all edges between two boxes, and shows the one that matters most.
        const bool showsFault = !link.wire.fault.isEmpty();
        if (isNew || (link.wire.isControl && !use.isControl()) || (!showsFault && m_content.faultAt(use) != nullptr))
            link = {from,    to, producer, m_content.wire(producer, use), m_index.isBackEdge(producer, use.node),
                    use.port};
        else if (!use.isControl() && !showsFault)
            link.addEdge(producer, use);
    }

    /// The boxes around the two that are members of one scope.
    std::pair<int, int> siblingsAround(int from, int to) const
    {
        while (m_levelOfBox[from] != m_levelOfBox[to]) {
            int& deeper = m_tree[m_levelOfBox[from]].depth > m_tree[m_levelOfBox[to]].depth ? from : to;
            deeper = m_boxOfScope[m_levelOfBox[deeper]];
        }
        return {from, to};
    }

    void addBackEdge(NodeId result, NodeId parameter)
    {
        if (hostOf(result) == kNoNode || hostOf(parameter) == kNoNode)
            return;
        if (const auto [from, to] = siblingsAround(boxShowing(result), boxShowing(parameter)); from != to)
            m_levels[m_levelOfBox[from]].links.push_back(
                {from, to, result, {.label = "back edge", .isControl = true}, true});
    }

    void addEdge(NodeId producer, const Use& use)
    {
        if (m_content.isRow(use, producer) || m_tree.scopeOf(use.node) < 0)
            return;
        const int target = boxShowing(use.node);
        if (hostOf(producer) == kNoNode) {
            if (!use.isControl())
                link(m_levelOfBox[target], stubFor(m_levelOfBox[target], producer, -1, false), target, producer, use);
            return;
        }
        const int source = boxShowing(producer);
        const auto [from, to] = siblingsAround(source, target);
        if (from == to)
            return;
        link(m_levelOfBox[from], from, to, producer, use);
        if (use.isControl())
            return;
        // Inside an open scope, a stub tells where an edge that crosses its border comes from or goes to.
        if (target != to)
            link(m_levelOfBox[target], stubFor(m_levelOfBox[target], producer, -1, false), target, producer, use);
        if (source != from && m_leaving.insert({source, to}).second)
            link(m_levelOfBox[source], source, stubFor(m_levelOfBox[source], use.node, source, true), producer,
                 {use.node, -1, use.port});
    }

    void replaceHubsByStubs(ScopeId id)
    {
        Level& level = m_levels[id];
        std::map<int, int> fanOut;
        for (const Level::Link& link : level.links)
            ++fanOut[link.from];
        std::erase_if(level.links,
                      [&](const Level::Link& link) { return link.wire.isControl && fanOut[link.from] > kMostFanOut; });
        std::set<int> keepsOneLink;
        for (Level::Link& link : level.links) {
            if (fanOut[link.from] > kMostFanOut && !keepsOneLink.insert(link.from).second)
                link.from = stubFor(id, link.producer, link.to, false);
        }
    }

    QSizeF layOut(ScopeId id)
    {
        for (const ScopeId child : m_tree[id].children) {
            if (!m_levels.contains(child))
                continue;
            const QSizeF inner = layOut(child);
            QRectF& rect = m_drawing.boxes[m_boxOfScope[child]].rect;
            rect.setSize({std::max(rect.width(), inner.width() + (2 * kScopeMargin)),
                          inner.height() + kScopeHeader + (2 * kScopeMargin)});
        }
        replaceHubsByStubs(id);
        Level& level = m_levels[id];
        LayoutRequest request;
        std::unordered_map<int, int> positions;
        for (const int box : level.boxes) {
            positions[box] = static_cast<int>(request.boxes.size());
            request.boxes.push_back(m_drawing.boxes[box].rect.size().toSize());
        }
        for (const Level::Link& link : level.links) {
            constexpr int kWeightOfFault = 8;
            const bool hasStub =
                m_drawing.boxes[link.from].kind == Box::Kind::Stub || m_drawing.boxes[link.to].kind == Box::Kind::Stub;
            const int weight = hasStub || !link.wire.fault.isEmpty() ? kWeightOfFault : 2;
            request.links.push_back({positions[link.from], positions[link.to], m_content.labelSize(link.wire),
                                     link.isBack, link.wire.isControl || link.isBack ? 1 : weight});
        }
        level.layout = m_layouts.layOut(request, m_stop);
        m_drawing.isFallback = m_drawing.isFallback || level.layout.isFallback;
        return level.layout.size;
    }

    void place(ScopeId id, QPointF origin)
    {
        Level& level = m_levels[id];
        for (std::size_t position = 0; position < level.boxes.size(); ++position)
            m_drawing.boxes[level.boxes[position]].rect.moveCenter(origin + level.layout.centers[position]);
        for (std::size_t position = 0; position < level.links.size(); ++position) {
            const Layout::Route& route = level.layout.routes[position];
            if (route.points.size() < 4)
                continue;
            Wire wire = std::move(level.links[position].wire);
            wire.graph = m_request.graph;
            wire.labelRect = QRectF(QPointF(), m_content.labelSize(wire));
            wire.labelRect.moveCenter(wire.label.isEmpty() ? route.points.front() : route.labelCenter);
            wire.follow(route.points);
            wire.path.translate(origin);
            wire.bounds.translate(origin);
            wire.labelRect.translate(origin);
            wire.isDimmed = m_drawing.boxes[level.links[position].from].isDimmed ||
                            m_drawing.boxes[level.links[position].to].isDimmed;
            m_drawing.wires.push_back(std::move(wire));
        }
        for (const ScopeId child : m_tree[id].children) {
            if (m_levels.contains(child))
                place(child, m_drawing.boxes[m_boxOfScope[child]].rect.topLeft() +
                                 QPointF(kScopeMargin, kScopeHeader + kScopeMargin));
        }
    }

    const DrawingRequest& m_request;
    const DrawingBasis& m_basis;
    LayoutClient& m_layouts;
    const std::atomic<bool>& m_stop;
    const GraphIndex& m_index;
    const BoxContent& m_content;
    const ScopeTree& m_tree;
    std::vector<int> m_boxOfNode;
    std::vector<int> m_boxOfScope;
    std::vector<ScopeId> m_levelOfBox;
    std::map<ScopeId, Level> m_levels;
    std::set<std::pair<int, int>> m_leaving;
    Drawing m_drawing;
};

} // namespace

Drawing DrawingComposer::draw(const DrawingRequest& request, const std::atomic<bool>& stop)
{
    const auto prepareOps = [&] {
        if (!m_basis || !m_basis->serves(request))
            m_basis = std::make_shared<const DrawingBasis>(request);
    };
    const bool needsOps = request.fault && liesAtConstant(*request.diagnosis->analysis, *request.fault);
    if (request.network && request.view == View::Network && !needsOps) {
        // A model often opens at a fault that only Ops shows, so both are made ready.
        if (!m_basis && request.diagnosis->hasErrors())
            forEachInParallel(2, true,
                              [&](std::size_t part) { part == 0 ? prepareOps() : void(request.network->get()); });
        if (const std::shared_ptr<const Network> network = request.network->get(); suitsRequest(*network, request))
            return stop ? Drawing() : drawNetwork(network, request);
    }
    prepareOps();
    Drawing drawing = stop ? Drawing() : Composer(request, *m_basis, *m_layouts, stop).compose();
    drawing.diagnosis = request.diagnosis;
    drawing.tree = {m_basis, &m_basis->tree};
    return drawing;
}

} // namespace gm
