#pragma once

#include "canvas/drawing.h"
#include "support/theme.h"

#include <QGraphicsItem>

namespace gm {

/// What the items of one canvas share. It outlives them, as do their boxes and wires.
struct CanvasLook {
    Theme theme;
    const Box* selectedBox = nullptr;
    NodeId selectedNode = kNoNode;
    /// The nodes from the cause of the current finding to its symptom.
    std::set<NodeId> chain;
};

class BoxItem : public QGraphicsItem {
public:
    BoxItem(const Box& box, const CanvasLook& look);

    const Box& box() const { return m_box; }
    /// The constant whose row lies there, else the box's own node.
    NodeId nodeAt(QPointF scenePosition) const;

    QRectF boundingRect() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    void paintFrame(QPainter& painter) const;
    void paintText(QPainter& painter) const;
    QRectF rowRect(int row) const;

    const Box& m_box;
    const CanvasLook& m_look;
};

class WireItem : public QGraphicsItem {
public:
    WireItem(const Wire& wire, const CanvasLook& look);

    QRectF boundingRect() const override { return m_bounds; }
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    void paintFault(QPainter& painter) const;

    const Wire& m_wire;
    const CanvasLook& m_look;
    QRectF m_bounds;
    QPolygonF m_arrow;
};

} // namespace gm
