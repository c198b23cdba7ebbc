#include "canvas/items.h"

#include "support/qt_text.h"

#include <QPainter>
#include <QStyleOptionGraphicsItem>

namespace gm {
namespace {

constexpr double kSmallestReadableZoom = 0.35;
constexpr double kHalo = 5;
constexpr double kCorner = 5;
/// Each depth of scopes has a layer for frames, one for wires and one for boxes.
constexpr int kLayersPerDepth = 3;

bool isReadable(const QPainter& painter)
{
    return QStyleOptionGraphicsItem::levelOfDetailFromTransform(painter.worldTransform()) >= kSmallestReadableZoom;
}

} // namespace

BoxItem::BoxItem(const Box& box, const CanvasLook& look) : m_box(box), m_look(look)
{
    setZValue((box.depth * kLayersPerDepth) + (box.kind == Box::Kind::OpenScope ? 0 : 2));
    if (box.kind != Box::Kind::OpenScope)
        setToolTip(asToolTip(box.toolTip));
}

QRectF BoxItem::boundingRect() const
{
    return m_box.rect.adjusted(-kHalo, -kHalo, kHalo, kHalo);
}

QRectF BoxItem::rowRect(int row) const
{
    return {m_box.rect.left(), m_box.rect.top() + kBoxPadding - 1 + ((row + 2) * kLineHeight), m_box.rect.width(),
            kLineHeight};
}

NodeId BoxItem::nodeAt(QPointF scenePosition) const
{
    for (int row = 0; row < std::ssize(m_box.rows); ++row) {
        if (rowRect(row).contains(scenePosition))
            return m_box.rows[row].node;
    }
    return m_box.node;
}

void BoxItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/)
{
    paintFrame(*painter);
    if (isReadable(*painter))
        paintText(*painter);
}

void BoxItem::paintFrame(QPainter& painter) const
{
    const Theme& theme = m_look.theme;
    const bool isOpen = m_box.kind == Box::Kind::OpenScope;
    const bool isFaulty = m_box.faults.count > 0;
    const double corner = m_box.kind == Box::Kind::Stub ? m_box.rect.height() / 2 : kCorner;
    QColor color = m_box.isChanged ? theme.colorOf(ChangeKind::Changed) : m_box.color;
    if (isFaulty)
        color = theme.colorOf(m_box.faults.severity);

    const bool isSelected = m_look.selectedBox == &m_box;
    if (!isOpen && (isSelected || m_look.chain.contains(m_box.node))) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(isSelected ? theme.tint(theme.accent, 0.55)
                                    : theme.tint(theme.colorOf(Severity::Error), 0.25));
        painter.drawRoundedRect(boundingRect(), corner + kHalo, corner + kHalo);
    }
    QPen pen(color, (isFaulty || m_box.isChanged || isSelected) && !isOpen ? 2 : 1);
    // Zoomed far out, a fault must still show.
    pen.setCosmetic(isFaulty || isOpen);
    painter.setPen(pen);
    if (isOpen) {
        painter.setBrush(theme.tint(theme.accent, m_box.depth % 2 == 0 ? 0.04 : 0));
    } else if (m_box.kind == Box::Kind::ClosedScope) {
        painter.setBrush(theme.surface);
        painter.drawRoundedRect(m_box.rect.translated(3, 3), corner, corner);
    }
    if (!isOpen)
        painter.setBrush(theme.tint(color, m_box.kind == Box::Kind::Stub ? 0.05 : 0.13));
    painter.drawRoundedRect(m_box.rect, corner, corner);
}

void BoxItem::paintText(QPainter& painter) const
{
    const Theme& theme = m_look.theme;
    QRectF line(m_box.rect.left() + kBoxPadding, m_box.rect.top() + (kBoxPadding / 2), m_box.rect.width() - kBoxPadding,
                kLineHeight);
    painter.setFont(theme.titleFont);
    painter.setPen(theme.text);
    if (m_box.kind != Box::Kind::Stub) {
        QRectF title;
        painter.drawText(line, Qt::AlignVCenter, m_box.title, &title);
        const QRectF badge(title.right() + 5, line.top(), kBadgeSize - 1, kBadgeSize - 1);
        if (m_box.faults.count > 0) {
            paintBadge(painter, badge, m_box.faults.severity, theme);
            painter.setPen(theme.colorOf(m_box.faults.severity));
        }
        if (m_box.faults.count > 1)
            painter.drawText(QPointF(badge.right() + 2, line.bottom() - 3),
                             m_box.faults.count > 99 ? "99+" : QString::number(m_box.faults.count));
        line.translate(0, kLineHeight);
    }
    painter.setFont(theme.smallFont);
    painter.setPen(m_box.kind == Box::Kind::Stub ? theme.text : theme.faintText);
    if (m_box.kind != Box::Kind::OpenScope)
        painter.drawText(line, Qt::AlignVCenter, m_box.subtitle);
    for (int row = 0; row < std::ssize(m_box.rows); ++row) {
        const NodeId node = m_box.rows[row].node;
        const bool isSelected = node == m_look.selectedNode && node != m_box.node;
        painter.fillRect(rowRect(row).adjusted(2, 0, -2, 0),
                         isSelected ? theme.tint(theme.accent, 0.35) : theme.surface);
        painter.drawText(rowRect(row).adjusted(kBoxPadding, 0, 0, 0), Qt::AlignVCenter, m_box.rows[row].text);
    }
}

WireItem::WireItem(const Wire& wire, const CanvasLook& look)
    : m_wire(wire), m_look(look), m_bounds(wire.path.controlPointRect()
                                               .united(wire.labelRect)
                                               .adjusted(-kArrowLength, -kArrowLength, kArrowLength, kArrowLength))
{
    setZValue((wire.depth * kLayersPerDepth) + (wire.fault.isEmpty() ? 1 : 1.5));
    setAcceptedMouseButtons(Qt::NoButton);
    const QPointF tip = wire.path.currentPosition();
    QLineF back(tip, wire.path.elementAt(wire.path.elementCount() > 1 ? wire.path.elementCount() - 2 : 0));
    back.setLength(kArrowLength * (wire.fault.isEmpty() ? 1 : 1.5));
    const QPointF side(back.dy() * 0.45, -back.dx() * 0.45);
    m_arrow = QPolygonF({tip, back.p2() + side, back.p2() - side});
}

void WireItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/)
{
    const Theme& theme = m_look.theme;
    const bool isFaulty = !m_wire.fault.isEmpty();
    const QColor color = isFaulty ? theme.colorOf(m_wire.severity) : theme.line;
    QPen pen(color, isFaulty ? 2.5 : 1, m_wire.isControl ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap);
    pen.setCosmetic(true);
    painter->strokePath(m_wire.path, pen);
    if (!isReadable(*painter))
        return;
    painter->setPen(Qt::NoPen);
    painter->setBrush(color);
    painter->drawPolygon(m_arrow);
    if (isFaulty)
        return paintFault(*painter);
    painter->setFont(theme.smallFont);
    painter->setPen(theme.faintText);
    painter->drawText(m_wire.labelRect, Qt::AlignCenter, m_wire.label);
}

void WireItem::paintFault(QPainter& painter) const
{
    const Theme& theme = m_look.theme;
    const QColor color = theme.colorOf(m_wire.severity);
    const QRectF rect = m_wire.labelRect;
    painter.setBrush(theme.tint(color, 0.12));
    painter.drawRoundedRect(rect.adjusted(3, 0, 0, 0), kCorner, kCorner);
    paintBadge(painter, QRectF(rect.left() + kBoxPadding, rect.center().y() - (kBadgeSize / 2), kBadgeSize, kBadgeSize),
               m_wire.severity, theme);
    painter.setFont(theme.titleFont);
    painter.setPen(color);
    painter.drawText(rect.adjusted(kBadgeSize + (1.7 * kBoxPadding), 0, 0, 0), Qt::AlignVCenter,
                     m_wire.label + "\n" + m_wire.fault);
}

} // namespace gm
