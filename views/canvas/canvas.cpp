#include "canvas/canvas.h"

#include <QKeyEvent>
#include <QScrollBar>

#include <cmath>

namespace gm {
namespace {

constexpr double kSmallestZoom = 0.005;
constexpr double kLargestZoom = 4;
constexpr double kReadableZoom = 0.7;
constexpr double kFitMargin = 24;
/// Room around the drawing, so that a box at its rim can come to the middle.
constexpr double kRoomToPan = 4000;

} // namespace

Canvas::Canvas(QWidget* parent) : QGraphicsView(parent), m_look{.theme = Theme::current()}
{
    setObjectName("canvas");
    setAccessibleName("Graph");
    setScene(&m_scene);
    setBackgroundBrush(m_look.theme.background);
    setRenderHint(QPainter::Antialiasing);
    setFrameShape(QFrame::NoFrame);
    setDragMode(ScrollHandDrag);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setResizeAnchor(AnchorViewCenter);
    setAcceptDrops(false);
}

Canvas::~Canvas() = default;

void Canvas::reset()
{
    m_job.cancel();
    m_openScopes.clear();
    m_graph = kMainGraph;
    m_request = {};
    m_look.selectedNode = kNoNode;
    m_look.chain.clear();
    m_selectedScope.clear();
    m_place = Place::Whole;
    showDrawing({});
}

void Canvas::setModel(std::shared_ptr<const Diagnosis> diagnosis, std::vector<Change> changes)
{
    m_request.diagnosis = std::move(diagnosis);
    m_request.changes = std::move(changes);
    m_look.chain.clear();
    if (!m_request.diagnosis->snapshot().graphs[m_graph])
        return reveal(kMainGraph, kNoNode);
    redraw(m_place);
}

void Canvas::reveal(GraphId graph, NodeId node, const std::vector<NodeId>& chain)
{
    if (!m_request.diagnosis || !m_request.diagnosis->snapshot().graphs[graph])
        return;
    m_graph = graph;
    m_look.selectedNode = node;
    m_look.chain = {chain.begin(), chain.end()};
    m_selectedScope.clear();
    redraw(node == kNoNode ? Place::Whole : Place::Selection);
}

void Canvas::closeAllScopes()
{
    m_openScopes[m_graph].clear();
    redraw(Place::Whole);
}

void Canvas::redraw(Place place)
{
    if (!m_request.diagnosis)
        return;
    m_place = place;
    DrawingRequest request = m_request;
    request.graph = m_graph;
    request.theme = m_look.theme;
    request.opensWhatFits = !m_openScopes.contains(m_graph);
    request.openScopes = request.opensWhatFits ? std::set<std::string>() : m_openScopes[m_graph];
    request.reveal = place == Place::Selection ? m_look.selectedNode : kNoNode;
    m_job.start([this, request](const BackgroundJob::Stop& stop) { return composeDrawing(request, m_layouts, stop); },
                [this](Drawing drawing) {
                    m_openScopes[drawing.graph] = drawing.openScopes;
                    showDrawing(std::move(drawing));
                });
    emit drawingChanged();
}

const Box* Canvas::findBox(NodeId node, const std::string& scopeKey) const
{
    const Box* asRow = nullptr;
    for (const Box& box : m_drawing.boxes) {
        if (box.kind == Box::Kind::Node ? box.node == node : !scopeKey.empty() && box.scopeKey == scopeKey)
            return &box;
        if (asRow == nullptr && std::ranges::count(box.rows, node, &Box::Row::node) > 0)
            asRow = &box;
    }
    return asRow;
}

/// The box that should not move when the drawing changes: the selected one if it is in view, else the most central.
const Box* Canvas::anchorBox() const
{
    const QRectF view = mapToScene(viewport()->rect()).boundingRect();
    if (m_look.selectedBox != nullptr && view.intersects(m_look.selectedBox->rect))
        return m_look.selectedBox;
    const auto nearest = std::ranges::min_element(m_drawing.boxes, {}, [&](const Box& box) {
        const bool isSolid = box.kind == Box::Kind::Node || box.kind == Box::Kind::ClosedScope;
        return isSolid ? (box.rect.center() - view.center()).manhattanLength() : HUGE_VAL;
    });
    return nearest == m_drawing.boxes.end() ? nullptr : &*nearest;
}

void Canvas::showDrawing(Drawing drawing)
{
    const Box* oldAnchor = anchorBox();
    const Box anchor = oldAnchor != nullptr ? *oldAnchor : Box();
    const QPointF viewCenter = mapToScene(viewport()->rect().center());

    m_scene.clear();
    m_drawing = std::move(drawing);
    m_look.selectedBox = findBox(m_look.selectedNode, m_selectedScope);
    m_scene.setSceneRect(m_drawing.bounds.adjusted(-kRoomToPan, -kRoomToPan, kRoomToPan, kRoomToPan));
    for (const Box& box : m_drawing.boxes)
        m_scene.addItem(new BoxItem(box, m_look));
    for (const Wire& wire : m_drawing.wires)
        m_scene.addItem(new WireItem(wire, m_look));

    if (const Box* moved = findBox(anchor.node, anchor.scopeKey); moved != nullptr && m_place == Place::Keep) {
        const QPointF offset = viewCenter - anchor.rect.topLeft();
        // The middle of a scope that has closed may lie far from what is left of it.
        const bool hasClosed = anchor.kind == Box::Kind::OpenScope && moved->kind == Box::Kind::ClosedScope;
        centerOn(hasClosed ? moved->rect.center() : moved->rect.topLeft() + offset);
    }
    goToPlace();
    emit drawingChanged();
}

void Canvas::goToPlace()
{
    if (m_place == Place::Keep)
        return;
    if (m_place == Place::Selection && m_look.selectedBox != nullptr) {
        if (transform().m11() < 1)
            resetTransform();
        return centerOn(m_look.selectedBox->rect.center());
    }
    fit();
    m_place = Place::Whole;
    if (transform().m11() >= kReadableZoom || m_drawing.boxes.empty())
        return;
    // Text that can be read matters more than seeing it all, so a long graph starts at its top.
    setTransform(QTransform::fromScale(kReadableZoom, kReadableZoom));
    const Box& first = *std::ranges::min_element(m_drawing.boxes, {}, [](const Box& box) {
        return box.kind == Box::Kind::OpenScope ? HUGE_VAL : box.rect.top();
    });
    const QSizeF view = QSizeF(viewport()->size()) / kReadableZoom;
    const QRectF& bounds = m_drawing.bounds;
    centerOn(bounds.width() <= view.width() ? bounds.center().x() : first.rect.center().x(),
             bounds.height() <= view.height() ? bounds.center().y()
                                              : first.rect.top() + (view.height() / 2) - (2 * kFitMargin));
}

void Canvas::fit()
{
    m_place = Place::Keep;
    const QRectF all = m_drawing.bounds.adjusted(-kFitMargin, -kFitMargin, kFitMargin, kFitMargin);
    const double zoom = std::clamp(std::min(viewport()->width() / all.width(), viewport()->height() / all.height()),
                                   kSmallestZoom, 1.0);
    setTransform(QTransform::fromScale(zoom, zoom));
    centerOn(all.center());
}

void Canvas::zoomBy(double factor)
{
    m_place = Place::Keep;
    const double zoom = transform().m11();
    const double allowed = std::clamp(zoom * factor, kSmallestZoom, kLargestZoom) / zoom;
    scale(allowed, allowed);
}

const BoxItem* Canvas::boxAt(QPoint position) const
{
    for (const QGraphicsItem* item : items(position)) {
        if (const auto* box = dynamic_cast<const BoxItem*>(item))
            return box;
    }
    return nullptr;
}

void Canvas::select(const Box* box, NodeId node)
{
    m_look.selectedBox = box;
    m_look.selectedNode = node;
    m_selectedScope = box != nullptr ? box->scopeKey : "";
    viewport()->update();
    emit nodeSelected(m_drawing.graph, node);
}

void Canvas::activate(const Box& box)
{
    if (box.kind == Box::Kind::Node) {
        emit nodeActivated(m_drawing.graph, box.node);
    } else if (box.kind == Box::Kind::Stub) {
        reveal(m_drawing.graph, box.node);
    } else {
        select(&box, kNoNode);
        std::set<std::string>& open = m_openScopes[m_graph];
        if (open.erase(box.scopeKey) == 0)
            open.insert(box.scopeKey);
        redraw(Place::Keep);
    }
}

void Canvas::selectTowards(QPointF direction)
{
    const Box* from = m_look.selectedBox != nullptr ? m_look.selectedBox : anchorBox();
    if (from == nullptr)
        return;
    const auto spotOf = [](const Box& box) {
        return box.kind == Box::Kind::OpenScope ? box.rect.topLeft() : box.rect.center();
    };
    const auto costOf = [&](const Box& box) {
        const QPointF step = spotOf(box) - spotOf(*from);
        const double ahead = QPointF::dotProduct(step, direction);
        return ahead > 1 ? ahead + (2 * (step - (direction * ahead)).manhattanLength()) : HUGE_VAL;
    };
    const Box& best = *std::ranges::min_element(m_drawing.boxes, {}, costOf);
    const Box* next = m_look.selectedBox != nullptr && std::isfinite(costOf(best)) ? &best : from;
    select(next, next->node);
    ensureVisible(QRectF(spotOf(*next), QSizeF(1, 1)), viewport()->width() / 4, viewport()->height() / 4);
}

void Canvas::wheelEvent(QWheelEvent* event)
{
    constexpr double kZoomPerUnit = 1.0015;
    const QPoint pointer = event->position().toPoint();
    const QPointF before = mapToScene(pointer);
    zoomBy(std::pow(kZoomPerUnit, event->angleDelta().y()));
    const QPoint drift = mapFromScene(before) - pointer;
    horizontalScrollBar()->setValue(horizontalScrollBar()->value() + drift.x());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + drift.y());
}

void Canvas::mousePressEvent(QMouseEvent* event)
{
    m_place = Place::Keep;
    const BoxItem* item = boxAt(event->pos());
    // A press on the background, or inside an open scope, only starts a drag.
    if (event->button() == Qt::LeftButton && item != nullptr && item->box().kind != Box::Kind::OpenScope)
        select(&item->box(), item->nodeAt(mapToScene(event->pos())));
    QGraphicsView::mousePressEvent(event);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const BoxItem* item = boxAt(event->pos()))
        activate(item->box());
}

void Canvas::keyPressEvent(QKeyEvent* event)
{
    static const std::map<int, QPointF> directions{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    const auto direction = directions.find(event->key());
    const bool activates =
        event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
    if (direction != directions.end())
        m_place = Place::Keep;
    if (direction != directions.end() && !event->modifiers().testFlag(Qt::ShiftModifier))
        selectTowards(direction->second);
    else if (activates && m_look.selectedBox != nullptr)
        activate(*m_look.selectedBox);
    else if (event->key() == Qt::Key_Escape)
        select(nullptr, kNoNode);
    else
        QGraphicsView::keyPressEvent(event);
}

void Canvas::resizeEvent(QResizeEvent* event)
{
    QGraphicsView::resizeEvent(event);
    if (!isDrawing())
        goToPlace();
}

} // namespace gm
