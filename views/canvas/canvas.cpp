#include "canvas/canvas.h"

#include "canvas/minimap.h"

#include <QEvent>

#include <cmath>

namespace gm {
namespace {

constexpr double kSmallestZoom = 0.005;
constexpr double kLargestZoom = 4;
constexpr double kReadableZoom = 0.7;
constexpr double kFitMargin = 24;
/// Room around the drawing, so that a box at its rim can come to the middle.
constexpr double kRoomToPan = 4000;

/// Where to put the middle of a view, so that it shows as little as possible outside of the drawing.
double middleNear(double wanted, double from, double to, double viewSize)
{
    return to - from <= viewSize ? (from + to) / 2 : std::clamp(wanted, from + (viewSize / 2), to - (viewSize / 2));
}

} // namespace

Canvas::Canvas(QWidget* parent)
    : QGraphicsView(parent), m_look{.theme = Theme::current()}, m_minimap(new Minimap(*this))
{
    setObjectName("canvas");
    setAccessibleName("Graph");
    setScene(&m_scene);
    setContextMenuPolicy(Qt::ActionsContextMenu);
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
    m_look = {.theme = m_look.theme};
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
    m_request.lens = {};
    m_look.selection = {node};
    m_look.selection.erase(kNoNode);
    m_look.selectedNode = node;
    m_look.chain = {chain.begin(), chain.end()};
    m_selectedScope.clear();
    redraw(node == kNoNode ? Place::Whole : Place::Selection);
}

void Canvas::setLens(Lens::Kind kind)
{
    const bool movesAll = kind == Lens::Kind::Neighbourhood || lens() == Lens::Kind::Neighbourhood;
    m_request.lens = m_look.selectedNode != kNoNode ? Lens{kind, m_look.selectedNode} : Lens();
    redraw(movesAll ? Place::Selection : Place::Keep);
}

void Canvas::setOpenScopes(std::set<std::string> keys)
{
    m_request.lens = {};
    m_openScopes[m_graph] = std::move(keys);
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
    m_job.start([this, request](const BackgroundJob::Stop& stop) { return m_composer.draw(request, stop); },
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
    const QRectF view = visibleRect();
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

    m_look.selectedWire = nullptr;
    m_minimap->forgetPicture();
    m_drawing = std::move(drawing);
    m_look.selectedBox = findBox(m_look.selectedNode, m_selectedScope);
    m_scene.setSceneRect(m_drawing.bounds.adjusted(-kRoomToPan, -kRoomToPan, kRoomToPan, kRoomToPan));

    if (const Box* moved = findBox(anchor.node, anchor.scopeKey); moved != nullptr && m_place == Place::Keep) {
        const QPointF offset = viewCenter - anchor.rect.topLeft();
        // The middle of a scope that has closed may lie far from what is left of it.
        const bool hasClosed = anchor.kind == Box::Kind::OpenScope && moved->kind == Box::Kind::ClosedScope;
        centerOn(hasClosed ? moved->rect.center() : moved->rect.topLeft() + offset);
    }
    goToPlace();
    viewport()->update();
    m_minimap->followView();
    emit drawingChanged();
}

void Canvas::goToPlace()
{
    if (m_place == Place::Keep)
        return;
    if (m_place == Place::Selection && m_look.selectedBox != nullptr) {
        if (transform().m11() < 1)
            resetTransform();
        const QRectF all = m_drawing.bounds.adjusted(-kFitMargin, -kFitMargin, kFitMargin, kFitMargin);
        const QPointF wanted = m_look.selectedBox->rect.center();
        return centerOn(middleNear(wanted.x(), all.left(), all.right(), visibleRect().width()),
                        middleNear(wanted.y(), all.top(), all.bottom(), visibleRect().height()));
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
    fitRect(m_drawing.bounds);
}

void Canvas::fitScope(const std::string& key)
{
    if (const Box* scope = findBox(kNoNode, key))
        fitRect(scope->rect);
}

void Canvas::fitRect(const QRectF& rect)
{
    m_place = Place::Keep;
    const QRectF all = rect.adjusted(-kFitMargin, -kFitMargin, kFitMargin, kFitMargin);
    const double zoom = std::clamp(std::min(viewport()->width() / all.width(), viewport()->height() / all.height()),
                                   kSmallestZoom, 1.0);
    setTransform(QTransform::fromScale(zoom, zoom));
    centerOn(all.center());
    m_minimap->followView();
}

void Canvas::zoomBy(double factor)
{
    m_place = Place::Keep;
    const double zoom = transform().m11();
    const double allowed = std::clamp(zoom * factor, kSmallestZoom, kLargestZoom) / zoom;
    scale(allowed, allowed);
    m_minimap->followView();
}

void Canvas::lookAt(QPointF scenePosition)
{
    m_place = Place::Keep;
    centerOn(scenePosition);
}

void Canvas::drawBackground(QPainter* painter, const QRectF& rect)
{
    paintDrawing(*painter, m_drawing, m_look, rect);
    if (!m_looseEnd || m_look.selectedWire == nullptr)
        return;
    painter->setPen(QPen(theme().accent, 2, Qt::DashLine));
    painter->drawLine(*m_looseEnd, m_look.selectedWire->path.currentPosition());
}

void Canvas::scrollContentsBy(int dx, int dy)
{
    QGraphicsView::scrollContentsBy(dx, dy);
    m_minimap->followView();
}

void Canvas::changeEvent(QEvent* event)
{
    QGraphicsView::changeEvent(event);
    if (event->type() != QEvent::PaletteChange || Theme::current().isDark == theme().isDark)
        return;
    m_look.theme = Theme::current();
    redraw(m_place);
}

void Canvas::resizeEvent(QResizeEvent* event)
{
    QGraphicsView::resizeEvent(event);
    if (!isDrawing())
        goToPlace();
    m_minimap->followView();
}

} // namespace gm
