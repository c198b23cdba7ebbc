// The part of Canvas that decides where it looks.

#include "canvas/canvas.h"

#include "canvas/minimap.h"

#include <cmath>

namespace gm {
namespace {

constexpr double kSmallestZoom = 0.005;
constexpr double kLargestZoom = 4;
constexpr double kReadableZoom = 0.7;
constexpr double kFitMargin = 24;

/// Where to put the middle of a view, so that it shows as little as possible outside of the picture.
double middleNear(double wanted, double from, double to, double viewSize)
{
    return to - from <= viewSize ? (from + to) / 2 : std::clamp(wanted, from + (viewSize / 2), to - (viewSize / 2));
}

} // namespace

/// The box that should not move when the picture changes: the selected one if it is in view, else the most central.
const Box* Canvas::anchorBox() const
{
    const QRectF view = visibleRect();
    if (m_look.selectedBox != nullptr && view.intersects(toQt(m_look.selectedBox->rect)))
        return m_look.selectedBox;
    const auto nearest = std::ranges::min_element(m_picture.boxes, {}, [&](const Box& box) {
        const bool isSolid = box.kind == Box::Kind::Node || box.kind == Box::Kind::ClosedScope;
        return isSolid ? (toQt(box.rect).center() - view.center()).manhattanLength() : HUGE_VAL;
    });
    return nearest == m_picture.boxes.end() ? nullptr : &*nearest;
}

double Canvas::zoomToFit(const QRectF& rect) const
{
    const QRectF all = grown(rect, kFitMargin);
    return std::clamp(std::min(viewport()->width() / all.width(), viewport()->height() / all.height()), kSmallestZoom,
                      1.0);
}

void Canvas::centerNear(QPointF wanted)
{
    const QRectF all = grown(boundsOf(m_picture), kFitMargin);
    centerOn(middleNear(wanted.x(), all.left(), all.right(), visibleRect().width()),
             middleNear(wanted.y(), all.top(), all.bottom(), visibleRect().height()));
}

/// Where reading starts: at the first input, or at the top.
QPointF Canvas::startOf(const QRectF& part) const
{
    const auto first = std::ranges::min_element(m_picture.boxes, {}, [&](const Box& box) {
        const bool counts = box.kind != Box::Kind::OpenScope && part.contains(toQt(box.rect));
        const bool isInput = m_picture.network && (*m_picture.network)[box.part].kind == NetworkBox::Kind::Input;
        return std::tuple(!counts, !isInput, std::round(box.rect.corner.y), box.rect.corner.x);
    });
    return first == m_picture.boxes.end() ? part.topLeft() : QPointF(first->rect.center().x, first->rect.corner.y);
}

void Canvas::goToPlace()
{
    if (m_place == Place::Keep)
        return;
    if (m_place == Place::Selection && m_look.selectedBox != nullptr) {
        if (transform().m11() < 1)
            resetTransform();
        const QRectF rect = toQt(m_look.selectedBox->rect);
        return centerNear(m_look.selectedBox->kind == Box::Kind::OpenScope ? rect.topLeft() : rect.center());
    }
    // Text that can be read matters more than seeing it all, so a long graph starts at its top.
    const double zoom = std::max(zoomToFit(boundsOf(m_picture)), kReadableZoom);
    m_place = Place::Whole;
    setTransform(QTransform::fromScale(zoom, zoom));
    centerNear(startOf(boundsOf(m_picture)) + QPointF(0, visibleRect().height() / 3));
}

void Canvas::bringIntoSight(const QRectF& rect)
{
    if (visibleRect().contains(rect))
        return;
    const double zoom = std::min(transform().m11(), std::max(zoomToFit(rect), kReadableZoom));
    const QPointF middle = visibleRect().center();
    setTransform(QTransform::fromScale(zoom, zoom));
    // It moves as little as it can. Of what is larger than the view, the start shows.
    const QRectF all = grown(rect, kFitMargin);
    const QSizeF half = visibleRect().size() / 2;
    const auto along = [](double present, double start, double from, double to, double reach) {
        return to - from <= 2 * reach ? std::clamp(present, to - reach, from + reach)
                                      : middleNear(start, from, to, 2 * reach);
    };
    centerOn(along(middle.x(), startOf(rect).x(), all.left(), all.right(), half.width()),
             along(middle.y(), all.top(), all.top(), all.bottom(), half.height()));
}

void Canvas::fitScope(const std::string& key)
{
    if (const Box* scope = m_picture.boxShowing({}, key))
        fitRect(toQt(scope->rect));
}

void Canvas::zoomBy(double factor)
{
    m_place = Place::Keep;
    const double zoom = transform().m11();
    const double allowed = std::clamp(zoom * factor, kSmallestZoom, kLargestZoom) / zoom;
    scale(allowed, allowed);
    noteMove();
}

void Canvas::lookAt(QPointF scenePosition, std::optional<double> zoom)
{
    m_place = Place::Keep;
    if (zoom)
        setTransform(QTransform::fromScale(*zoom, *zoom));
    centerOn(scenePosition);
    noteMove();
}

void Canvas::noteMove()
{
    m_minimap->followView();
    emit moved();
}

void Canvas::scrollContentsBy(int dx, int dy)
{
    QGraphicsView::scrollContentsBy(dx, dy);
    noteMove();
}

void Canvas::resizeEvent(QResizeEvent* event)
{
    QGraphicsView::resizeEvent(event);
    if (!isDrawing())
        goToPlace();
    noteMove();
}

} // namespace gm
