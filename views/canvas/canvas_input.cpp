#include "canvas/canvas.h"

#include "base/containers.h"
#include "canvas/minimap.h"
#include "support/qt_text.h"

#include <QApplication>
#include <QKeyEvent>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace gm {
namespace {

/// The constant whose row lies there, else the box's own node.
NodeRef nodeAt(const Box& box, QPointF position)
{
    for (int row = 0; row < std::ssize(box.rows); ++row) {
        if (rowRect(box, row).contains(position) && box.rows[row].node.exists())
            return box.rows[row].node;
    }
    return box.node;
}

} // namespace

const Box* Canvas::boxAt(QPoint position) const
{
    const QPointF point = mapToScene(position);
    // Members come after their scope.
    return findIf(std::views::reverse(m_picture.boxes), [&](const Box& box) { return toQt(box.rect).contains(point); });
}

const Wire* Canvas::wireAt(QPoint position) const
{
    constexpr double kGripPixels = 10;
    // From afar, wires lie so close that every pan would catch one.
    constexpr double kSmallestZoom = 0.5;
    const QPointF point = mapToScene(position);
    QPainterPathStroker stroker;
    stroker.setWidth(kGripPixels / transform().m11());
    return findIf(m_picture.wires, [&](const Wire& wire) {
        return transform().m11() >= kSmallestZoom && wire.edge && toQt(wire.bounds).contains(point) &&
               (stroker.createStroke(pathOf(wire)).contains(point) ||
                (!wire.fault.empty() && toQt(wire.labelRect).contains(point)));
    });
}

void Canvas::select(const Box* box, NodeRef node, bool adds)
{
    if (node.exists() && node.graph != graph()) {
        m_look.graph = node.graph;
        m_look.chain.clear();
        adds = false;
    }
    if (!adds)
        m_look.selection.clear();
    const bool isDropped = m_look.selection.erase(node.node) > 0;
    if (!isDropped && node.exists())
        m_look.selection.insert(node.node);
    m_look.selectedBox = isDropped ? nullptr : box;
    m_look.selectedWire = nullptr;
    m_look.selectedNode = isDropped ? kNoNode : node.node;
    m_selectedScope = box != nullptr ? box->scopeKey : "";
    viewport()->update();
    m_minimap->followView();
    emit nodeSelected(selected());
}

void Canvas::toggle(const std::string& key)
{
    if (openScopes().erase(key) == 0)
        openScopes().insert(key);
    m_sought = {.scopeKey = key};
    redraw(Place::Keep);
}

void Canvas::activate(const Box& box)
{
    if (box.kind == Box::Kind::Stub) {
        reveal(box.node.graph, box.node.node);
    } else if (box.kind != Box::Kind::Node) {
        select(&box, box.node);
        toggle(box.scopeKey);
    } else if (view() == View::Network) {
        if (m_look.selectedBox != &box)
            select(&box, box.node);
        setView(View::Ops);
    } else {
        emit nodeActivated(box.node);
    }
}

void Canvas::selectTowards(QPointF direction)
{
    const Box* from = m_look.selectedBox != nullptr ? m_look.selectedBox : anchorBox();
    if (from == nullptr)
        return;
    const auto pointOf = [](const Box& box) {
        return box.kind == Box::Kind::OpenScope ? toQt(box.rect).topLeft() : toQt(box.rect).center();
    };
    const auto costOf = [&](const Box& box) {
        const QPointF step = pointOf(box) - pointOf(*from);
        const double ahead = QPointF::dotProduct(step, direction);
        return ahead > 1 ? ahead + (2 * (step - (direction * ahead)).manhattanLength()) : HUGE_VAL;
    };
    const Box& best = *std::ranges::min_element(m_picture.boxes, {}, costOf);
    const Box* next = m_look.selectedBox != nullptr && std::isfinite(costOf(best)) ? &best : from;
    select(next, next->node);
    ensureVisible(QRectF(pointOf(*next), QSizeF(1, 1)), viewport()->width() / 4, viewport()->height() / 4);
}

bool Canvas::viewportEvent(QEvent* event)
{
    const auto* help = event->type() == QEvent::ToolTip ? dynamic_cast<QHelpEvent*>(event) : nullptr;
    if (help == nullptr)
        return QGraphicsView::viewportEvent(event);
    const Box* box = boxAt(help->pos());
    QString text = wireAt(help->pos()) != nullptr ? "Drag this edge to the node that should feed it" : "";
    if (box != nullptr && box->kind != Box::Kind::OpenScope)
        text = asToolTip(toQtLines(m_picture.describe(*box)));
    QToolTip::showText(help->globalPos(), text, this);
    return true;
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
    const Box* box = boxAt(event->pos());
    const bool isLeft = event->button() == Qt::LeftButton;
    if (box != nullptr && box->kind != Box::Kind::OpenScope) {
        const NodeRef node = nodeAt(*box, mapToScene(event->pos()));
        // The menu is for the whole selection.
        if (isLeft || node.graph != graph() || !m_look.selection.contains(node.node))
            select(box, node, event->modifiers().testFlag(Qt::ControlModifier));
    } else if (const Wire* wire = wireAt(event->pos())) {
        select(nullptr, {});
        m_look.graph = wire->graph;
        m_look.selectedWire = wire;
        m_grip = isLeft ? std::optional(event->pos()) : std::nullopt;
        emit nodeSelected({graph(), wire->edge.value_or(Use()).node});
        return;
    }
    // A press on the background, or inside an open scope, only starts a drag.
    QGraphicsView::mousePressEvent(event);
}

void Canvas::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_grip)
        return QGraphicsView::mouseMoveEvent(event);
    if (!m_looseEnd && (event->pos() - *m_grip).manhattanLength() < QApplication::startDragDistance())
        return;
    m_looseEnd = mapToScene(event->pos());
    ensureVisible(QRectF(*m_looseEnd, QSizeF(1, 1)), 0, 0);
    viewport()->update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event)
{
    const Box* box = m_looseEnd ? boxAt(event->pos()) : nullptr;
    NodeRef source = box != nullptr ? nodeAt(*box, mapToScene(event->pos())) : NodeRef();
    // A stacked box gives what its last op gives.
    if (box != nullptr && m_picture.network)
        source = box->kind == Box::Kind::Node ? (*m_picture.network)[box->part].tail : NodeRef();
    const std::optional<Use> edge = m_look.selectedWire != nullptr ? m_look.selectedWire->edge : std::nullopt;
    m_grip.reset();
    m_looseEnd.reset();
    viewport()->update();
    QGraphicsView::mouseReleaseEvent(event);
    if (edge && source.exists() && source.graph == graph() && source.node != edge->node)
        emit rewired(*edge, source.node);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const Box* box = boxAt(event->pos()))
        activate(*box);
}

void Canvas::keyPressEvent(QKeyEvent* event)
{
    static const std::map<int, QPointF> directions{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    const QPointF* direction = findIn(directions, event->key());
    const bool activates =
        event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
    if (direction != nullptr)
        m_place = Place::Keep;
    if (direction != nullptr && !event->modifiers().testFlag(Qt::ShiftModifier)) {
        selectTowards(*direction);
    } else if (activates && m_look.selectedBox != nullptr) {
        activate(*m_look.selectedBox);
    } else if (event->key() == Qt::Key_Escape && lens() != Lens::Kind::None) {
        setLens(Lens::Kind::None);
    } else if (event->key() == Qt::Key_Escape) {
        select(nullptr, {});
    } else {
        QGraphicsView::keyPressEvent(event);
    }
}

} // namespace gm
