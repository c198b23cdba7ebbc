#include "canvas/painting.h"

#include "canvas/far_titles.h"
#include "support/icons.h"

#include <QPainter>

namespace gm {
namespace {

/// Below this, only titles are painted, and larger than the zoom would have them.
constexpr double kSmallestReadableZoom = 0.62;
constexpr double kSmallestDetailedZoom = 0.3;
constexpr double kGlow = 9;
constexpr double kHalo = 5;
constexpr double kCorner = 5;
constexpr double kLoopMargin = 13;
constexpr double kDimmed = 0.22;

QRectF grown(const QRectF& rect, double margin)
{
    return rect.adjusted(-margin, -margin, margin, margin);
}

void paintOpenScope(QPainter& painter, const Box& box, const Theme& theme, const QRectF& visible)
{
    // Cut to what shows, since an open scope can be many screens large.
    const QRectF shown = box.rect.intersected(grown(visible, 4 / painter.worldTransform().m11()));
    painter.setPen(QPen(colorOf(box, theme), 0));
    painter.fillRect(shown, theme.tint(theme.accent, box.depth % 2 == 0 ? 0.04 : 0));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(shown);
}

void paintFrame(QPainter& painter, const Box& box, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    const double corner = box.kind == Box::Kind::Stub || box.isRound ? box.rect.height() / 2 : kCorner;
    const QColor color = colorOf(box, theme);
    const bool isInGraph = box.graph == look.graph;
    const bool isSelected =
        look.selectedBox == &box || (box.kind == Box::Kind::Node && isInGraph && look.selection.contains(box.node));
    if (isSelected || (isInGraph && look.chain.contains(box.node))) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(isSelected ? theme.tint(theme.accent, 0.55)
                                    : theme.tint(theme.colorOf(Severity::Error), 0.25));
        painter.drawRoundedRect(grown(box.rect, kHalo), corner + kHalo, corner + kHalo);
    }
    const bool isGone = box.change == ChangeKind::Removed;
    QPen pen(color, box.faults.count > 0 || box.change || isSelected ? 2 : 1, isGone ? Qt::DashLine : Qt::SolidLine);
    // A pen of one pixel is drawn several times as fast.
    pen.setCosmetic(true);
    painter.setPen(pen);
    if (box.kind == Box::Kind::ClosedScope) {
        painter.setBrush(theme.surface);
        painter.drawRoundedRect(box.rect.translated(3, 3), corner, corner);
    }
    // Warnings can be on every layer, which should still tell its family.
    const bool isWarned = box.faults.count > 0 && box.faults.severity == Severity::Warning;
    painter.setBrush(theme.tint(isWarned ? box.color : color, box.kind == Box::Kind::Stub || isGone ? 0.05 : 0.13));
    painter.drawRoundedRect(box.rect, corner, corner);
    if (!box.change)
        return;
    const QRectF mark(box.rect.topRight() - QPointF(9, 6), QSizeF(14, 14));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.colorOf(*box.change));
    painter.drawEllipse(mark);
    painter.setPen(theme.surface);
    painter.setFont(theme.titleFont);
    painter.drawText(mark, Qt::AlignCenter, signOf(*box.change));
}

void paintText(QPainter& painter, const Box& box, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    QRectF line(box.rect.left() + ((box.isRound ? 2 : 1) * kBoxPadding), box.rect.top() + (kBoxPadding / 2),
                box.rect.width() - kBoxPadding, kLineHeight);
    painter.setFont(theme.titleFont);
    painter.setPen(theme.text);
    if (box.kind != Box::Kind::Stub) {
        QRectF title;
        painter.drawText(line, Qt::AlignVCenter, box.title, &title);
        if (box.change == ChangeKind::Removed)
            painter.drawLine(QLineF(title.left(), title.center().y(), title.right(), title.center().y()));
        const QRectF badge(title.right() + 5, line.top(), kBadgeSize - 1, kBadgeSize - 1);
        if (box.faults.count > 0) {
            paintBadge(painter, badge, box.faults.severity, theme);
            painter.setPen(theme.colorOf(box.faults.severity));
        }
        const QString count = box.faults.count > 99 ? "99+" : QString::number(box.faults.count);
        if (box.faults.count > 1)
            painter.drawText(QPointF(badge.right() + 2, line.bottom() - 3), count);
        if (!box.details.isEmpty()) {
            const double countWidth = box.faults.count > 1 ? painter.fontMetrics().horizontalAdvance(count) + 4 : 0;
            const double badgeWidth = box.faults.count == 0 ? 0 : (kBadgeSize * 1.2) + countWidth;
            painter.setFont(theme.smallFont);
            painter.setPen(theme.text);
            painter.drawText(line.adjusted(title.width() + badgeWidth + 6, 0, 0, 0), Qt::AlignVCenter, box.details);
        }
        line.translate(0, kLineHeight);
    }
    painter.setFont(theme.smallFont);
    painter.setPen(box.kind == Box::Kind::Stub ? theme.text : theme.faintText);
    if (box.kind != Box::Kind::OpenScope)
        painter.drawText(line, Qt::AlignVCenter, box.subtitle);
    for (int row = 0; row < std::ssize(box.rows); ++row) {
        const Box::Row& shown = box.rows[row];
        const bool isSelected =
            shown.graph == look.graph && look.selection.contains(shown.node) && shown.node != box.node;
        const QColor ground = shown.isStacked ? theme.tint(box.color, 0.3) : theme.surface;
        painter.fillRect(rowRect(box, row).adjusted(2, 0, -2, 0), isSelected ? theme.tint(theme.accent, 0.45) : ground);
        const QColor plain = shown.isStacked || isSelected ? theme.text : theme.faintText;
        painter.setPen(shown.isFaulty ? theme.colorOf(box.faults.severity) : plain);
        painter.drawText(rowRect(box, row).adjusted(kBoxPadding, 0, 0, 0), Qt::AlignVCenter, shown.text);
    }
}

void paintFault(QPainter& painter, const Wire& wire, const Theme& theme)
{
    const QColor color = theme.colorOf(wire.severity);
    const QRectF rect = wire.labelRect;
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.tint(color, 0.12));
    painter.drawRoundedRect(rect.adjusted(3, 0, 0, 0), kCorner, kCorner);
    paintBadge(painter, QRectF(rect.left() + kBoxPadding, rect.center().y() - (kBadgeSize / 2), kBadgeSize, kBadgeSize),
               wire.severity, theme);
    painter.setFont(theme.titleFont);
    painter.setPen(color);
    painter.drawText(rect.adjusted(kBadgeSize + (1.7 * kBoxPadding), 0, 0, 0), Qt::AlignVCenter,
                     wire.label + "\n" + wire.fault);
}

void paintWire(QPainter& painter, const Wire& wire, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    const bool isFaulty = !wire.fault.isEmpty();
    const bool isSelected = look.selectedWire == &wire;
    QColor color = isFaulty ? theme.colorOf(wire.severity) : theme.line;
    color = isSelected ? theme.accent : color;
    QPen pen(color, isFaulty || isSelected ? 2.5 : 1, wire.isControl ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap);
    pen.setCosmetic(true);
    painter.strokePath(wire.path, pen);
    const QPointF tip = wire.path.currentPosition();
    QLineF back(tip, wire.path.elementAt(wire.path.elementCount() > 1 ? wire.path.elementCount() - 2 : 0));
    back.setLength(kArrowLength * (isFaulty ? 1.5 : 1));
    const QPointF side(back.dy() * 0.45, -back.dx() * 0.45);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawConvexPolygon(QPolygonF({tip, back.p2() + side, back.p2() - side}));
}

void paintLabel(QPainter& painter, const Wire& wire, const Theme& theme)
{
    if (!wire.fault.isEmpty())
        return paintFault(painter, wire, theme);
    QColor ground = theme.background;
    ground.setAlpha(190);
    painter.fillRect(wire.labelRect.adjusted(3, 1, -3, -1), ground);
    painter.setFont(theme.smallFont);
    painter.setPen(theme.faintText);
    painter.drawText(wire.labelRect, Qt::AlignCenter | Qt::TextDontClip, wire.label);
}

void paintFromNear(QPainter& painter, const Drawing& drawing, const CanvasLook& look, const QRectF& visible)
{
    const bool isReadable = painter.worldTransform().m11() >= kSmallestReadableZoom;
    painter.setRenderHint(QPainter::Antialiasing);
    for (const bool takesLabels : {false, true}) {
        for (const Wire& wire : drawing.wires) {
            if (!wire.bounds.intersects(visible))
                continue;
            painter.setOpacity(wire.isDimmed ? kDimmed : 1);
            if (!takesLabels)
                paintWire(painter, wire, look);
            else if (!wire.label.isEmpty() && (isReadable || !wire.fault.isEmpty()))
                paintLabel(painter, wire, look.theme);
        }
    }
    for (const Box& box : drawing.boxes) {
        if (!box.rect.intersects(visible))
            continue;
        painter.setOpacity(box.isDimmed ? kDimmed : 1);
        if (box.kind != Box::Kind::OpenScope)
            paintFrame(painter, box, look);
        if (isReadable)
            paintText(painter, box, look);
    }
    painter.setOpacity(1);
}

void paintFromAfar(QPainter& painter, const Drawing& drawing, const Theme& theme, const QRectF& visible)
{
    std::vector<QLineF> lines;
    for (const Wire& wire : drawing.wires) {
        for (int at = 3; at < wire.path.elementCount() && wire.bounds.intersects(visible); at += 3)
            lines.emplace_back(wire.path.elementAt(at - 3), wire.path.elementAt(at));
    }
    painter.setPen(QPen(theme.line, 0));
    painter.drawLines(lines.data(), static_cast<int>(lines.size()));
    const double pixel = 1 / painter.worldTransform().m11();
    // Faults go last and get a few pixels, so that they show at any distance.
    for (const bool takesFaults : {false, true}) {
        for (const Box& box : drawing.boxes) {
            const bool isMarked = box.faults.count > 0 || box.change;
            if (box.kind == Box::Kind::OpenScope || isMarked != takesFaults || !box.rect.intersects(visible))
                continue;
            if (isMarked)
                painter.fillRect(grown(box.rect, 1.5 * pixel), colorOf(box, theme));
            if (!isMarked || box.rect.height() > 5 * pixel)
                painter.fillRect(grown(box.rect, isMarked ? 0 : 0.3 * pixel),
                                 theme.tint(box.color, box.isDimmed ? 0.15 : 0.45));
        }
    }
}

} // namespace

QColor colorOf(const Box& box, const Theme& theme)
{
    if (box.faults.count > 0)
        return theme.colorOf(box.faults.severity);
    return box.change ? theme.colorOf(*box.change) : box.color;
}

QRectF rowRect(const Box& box, int row)
{
    return {box.rect.left(), box.rect.top() + kBoxPadding - 1 + ((row + 2) * kLineHeight), box.rect.width(),
            kLineHeight};
}

void paintDrawing(QPainter& painter, const Drawing& drawing, const CanvasLook& look, const QRectF& visible)
{
    const double zoom = painter.worldTransform().m11();
    const QRectF near = grown(visible, kLoopMargin);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.fillRect(visible, look.theme.background);
    // Scopes come before their members.
    for (const Box& box : drawing.boxes) {
        if (box.kind == Box::Kind::OpenScope && box.rect.intersects(near))
            paintOpenScope(painter, box, look.theme, visible);
    }
    for (const Box& box : drawing.boxes) {
        if (box.loopDepth > 0 && box.kind != Box::Kind::OpenScope && box.rect.intersects(near))
            painter.fillRect(grown(box.rect, kLoopMargin),
                             look.theme.tint(look.theme.colorOfOp("LoopCond"), 0.11 * std::min(box.loopDepth, 3)));
    }
    for (std::size_t position = 0; position < look.glows.size(); ++position) {
        if (const Box& box = drawing.boxes[position]; look.glows[position].isValid() && box.rect.intersects(near))
            painter.fillRect(grown(box.rect, std::max(kGlow, 3 / zoom)), look.glows[position]);
    }
    if (zoom >= kSmallestDetailedZoom)
        paintFromNear(painter, drawing, look, near);
    else
        paintFromAfar(painter, drawing, look.theme, near);
    if (zoom < kSmallestReadableZoom && look.hasFarTitles)
        paintFarTitles(painter, drawing, look);
}

} // namespace gm
