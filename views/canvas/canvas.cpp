#include "canvas/canvas.h"

#include "base/containers.h"
#include "canvas/minimap.h"
#include "support/widgets.h"

#include <QEvent>

namespace gm {
namespace {

/// Room around the picture, so that a box at its rim can come to the middle.
constexpr double kRoomToPan = 4000;

} // namespace

Canvas::Canvas(const char* name) : m_look{.theme = Theme::current()}, m_minimap(new Minimap(*this))
{
    named(this, name, "Graph");
    setScene(&m_scene);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setFrameShape(QFrame::NoFrame);
    setDragMode(ScrollHandDrag);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setResizeAnchor(AnchorViewCenter);
    setAcceptDrops(false);
    // Far titles make room for each other across the whole view, so no part of it can be kept.
    setViewportUpdateMode(FullViewportUpdate);
}

void Canvas::reset()
{
    m_job.cancel();
    m_request = {.mayLeaveNetwork = true};
    m_look = {.theme = m_look.theme};
    m_glows.clear();
    m_selectedScope.clear();
    m_sought = {};
    m_place = Place::Whole;
    showPicture({});
}

void Canvas::setModel(std::shared_ptr<const Diagnosis> diagnosis, std::shared_ptr<const SharedNetwork> network,
                      std::vector<Change> changes)
{
    m_request.diagnosis = std::move(diagnosis);
    m_request.network = std::move(network);
    m_request.changes = std::move(changes);
    m_look.chain.clear();
    m_sought = {};
    if (!hasGraph(m_look.graph))
        return reveal(kMainGraph, kNoNode);
    redraw(m_place);
}

void Canvas::reveal(GraphId graph, NodeId node, const std::vector<NodeId>& chain)
{
    if (!hasGraph(graph))
        return;
    m_request.lens = {};
    m_request.mayLeaveNetwork = true;
    m_look.graph = graph;
    m_look.selection = {node};
    m_look.selection.erase(kNoNode);
    m_look.selectedNode = node;
    m_look.chain = {chain.begin(), chain.end()};
    m_selectedScope.clear();
    m_sought = {};
    redraw(node == kNoNode ? Place::Whole : Place::Selection);
}

void Canvas::chooseViewFor(const Finding& fault)
{
    m_request.fault = fault;
    redraw(m_place);
}

void Canvas::setView(View view)
{
    if (view == m_request.view && !isDrawing())
        return;
    // A scope or a group is no node, so its first one stands for it.
    if (const Box* part = m_look.selectedNode == kNoNode ? m_look.selectedBox : nullptr) {
        if (const std::vector<NodeRef> nodes = m_picture.nodesOf(*part); !nodes.empty() && nodes.front().exists())
            select(part, nodes.front());
    }
    m_selectedScope.clear();
    m_look.graph = m_look.selectedNode == kNoNode ? kMainGraph : m_look.graph;
    m_request.view = view;
    m_request.mayLeaveNetwork = false;
    m_request.fault.reset();
    m_request.lens = {};
    redraw(m_look.selectedNode == kNoNode ? Place::Whole : Place::Selection);
}

void Canvas::seek(NodeRef node)
{
    // Leaving the graph would drop the selection, which the user may be working on.
    if (!hasGraph(node.graph) || (view() == View::Ops && node.graph != graph() && m_look.selectedNode != kNoNode))
        return;
    m_look.graph = view() == View::Ops ? node.graph : m_look.graph;
    m_sought = {node};
    redraw(Place::Keep);
}

void Canvas::selectAlso(const std::vector<NodeRef>& nodes)
{
    for (const NodeRef& node : nodes) {
        if (node.graph == graph())
            m_look.selection.insert(node.node);
    }
    viewport()->update();
}

void Canvas::setGlows(std::vector<std::pair<NodeRef, QColor>> glows)
{
    m_glows = std::move(glows);
    placeGlows();
}

void Canvas::setGlows(const std::vector<NodeRef>& nodes, const QColor& color)
{
    setGlows(mapped(nodes, [&](NodeRef node) { return std::pair(node, color); }));
}

void Canvas::setSides(std::vector<std::pair<NodeRef, RunsIn>> sides)
{
    const bool hadSides = !std::exchange(m_sides, std::move(sides)).empty();
    placeGlows();
    if (hadSides == m_sides.empty())
        redraw(m_place);
}

void Canvas::placeGlows()
{
    m_look.sides.assign(m_sides.empty() ? 0 : m_picture.boxes.size(), std::nullopt);
    for (const auto& [node, side] : m_sides) {
        const int position = m_picture.positionOf(node);
        if (position != kNoPosition && m_picture.boxes[position].kind != Box::Kind::OpenScope)
            m_look.sides[position] = std::max(m_look.sides[position], std::optional(side));
    }
    m_look.glows.assign(m_glows.empty() ? 0 : m_picture.boxes.size(), QColor());
    for (const auto& [node, color] : m_glows) {
        const int position = m_picture.positionOf(node);
        if (position != kNoPosition && m_picture.boxes[position].kind != Box::Kind::OpenScope)
            m_look.glows[position] = color;
    }
    m_minimap->forgetPixmap();
    viewport()->update();
}

void Canvas::setLens(Lens::Kind kind)
{
    const bool movesAll =
        view() == View::Ops && (kind == Lens::Kind::Neighbourhood || lens() == Lens::Kind::Neighbourhood);
    m_request.lens = m_look.selectedNode != kNoNode ? Lens{kind, selected()} : Lens();
    redraw(movesAll ? Place::Selection : Place::Keep);
}

void Canvas::setOpenScopes(std::set<std::string> keys)
{
    m_request.lens = {};
    openScopes() = std::move(keys);
    redraw(Place::Whole);
}

void Canvas::openAll()
{
    std::set<std::string> keys;
    if (m_picture.network) {
        for (const NetworkBox& box : m_picture.network->boxes)
            keys.insert(box.key);
    } else if (m_picture.tree) {
        for (ScopeId id = 1; id < m_picture.tree->size(); ++id)
            keys.insert((*m_picture.tree)[id].key);
    }
    setOpenScopes(std::move(keys));
}

void Canvas::redraw(Place place)
{
    if (!m_request.diagnosis)
        return;
    m_place = place;
    PictureRequest request = m_request;
    const NodeRef shown{m_look.graph, place == Place::Selection ? m_look.selectedNode : kNoNode};
    request.reveal = m_sought.node.exists() ? m_sought.node : shown;
    if (const Diagnosis& model = *m_request.diagnosis; !m_sides.empty())
        request.diagnosis = std::make_shared<Diagnosis>(Diagnosis{model.analysis, {}, model.options, model.library});
    m_job.start([this, request](const BackgroundJob::Stop& stop) { return m_maker.make(request, stop); },
                [this](Picture picture) {
                    m_request.view = picture.view();
                    m_request.mayLeaveNetwork = false;
                    m_request.fault.reset();
                    openScopes() = picture.openScopes;
                    showPicture(std::move(picture));
                });
    emit pictureChanged();
}

void Canvas::showPicture(Picture picture)
{
    const Box* oldAnchor = anchorBox();
    const Box anchor = oldAnchor != nullptr ? *oldAnchor : Box();
    const QPointF viewCenter = mapToScene(viewport()->rect().center());

    m_look.selectedWire = nullptr;
    m_picture = std::move(picture);
    placeGlows();
    m_look.selectedBox = m_picture.boxShowing(selected(), m_selectedScope);
    m_scene.setSceneRect(grown(boundsOf(m_picture), kRoomToPan));

    if (const Box* moved = m_picture.boxShowing(anchor.node, anchor.scopeKey);
        moved != nullptr && m_place == Place::Keep) {
        const QPointF offset = viewCenter - toQt(anchor.rect).topLeft();
        // The middle of a scope that has closed may lie far from what is left of it.
        const bool hasClosed = anchor.kind == Box::Kind::OpenScope && moved->kind == Box::Kind::ClosedScope;
        centerOn(hasClosed ? toQt(moved->rect).center() : toQt(moved->rect).topLeft() + offset);
    }
    goToPlace();
    if (const Box* sought = m_picture.boxShowing(m_sought.node, m_sought.scopeKey))
        bringIntoSight(toQt(sought->rect));
    m_sought = {};
    noteMove();
    emit pictureChanged();
}

void Canvas::drawBackground(QPainter* painter, const QRectF& rect)
{
    paintPicture(*painter, m_picture, m_look, rect);
    if (!m_looseEnd || m_look.selectedWire == nullptr)
        return;
    painter->setPen(QPen(theme().accent, 2, Qt::DashLine));
    painter->drawLine(*m_looseEnd, toQt(m_look.selectedWire->points.back()));
}

void Canvas::changeEvent(QEvent* event)
{
    QGraphicsView::changeEvent(event);
    if (event->type() != QEvent::PaletteChange || Theme::current().isDark == theme().isDark)
        return;
    m_look.theme = Theme::current();
    placeGlows();
}

} // namespace gm
