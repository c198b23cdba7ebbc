#include "canvas/painting.h"

#include "base/containers.h"

#include <QPainter>

namespace gm {
namespace {

/// Below this, only titles are painted, and larger than the zoom would have them.
constexpr double kSmallestReadableZoom = 0.62;
constexpr double kSmallestDetailedZoom = 0.3;
constexpr double kGlow = 9;
constexpr double kHalo = 5;
constexpr double kCorner = 5;
constexpr double kDimmed = 0.22;

void paintOpenScope(QPainter& painter, const Box& box, const Theme& theme, const QRectF& visible)
{
    // Cut to what shows, since an open scope can be many screens large.
    const QRectF shown = toQt(box.rect).intersected(grown(visible, 4 / painter.worldTransform().m11()));
    painter.setPen(QPen(theme.of(box.frameColor()), 0));
    painter.fillRect(shown, theme.tint(theme.accent, box.depth % 2 == 0 ? 0.04 : 0));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(shown);
}

void paintFrame(QPainter& painter, const Box& box, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    const double corner = box.kind == Box::Kind::Stub || box.isRound ? box.rect.size.height / 2 : kCorner;
    const QColor color = theme.of(box.frameColor());
    const bool isInGraph = box.node.graph == look.graph;
    const bool isSelected = look.selectedBox == &box ||
                            (box.kind == Box::Kind::Node && isInGraph && look.selection.contains(box.node.node));
    if (isSelected || (isInGraph && look.chain.contains(box.node.node))) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(isSelected ? theme.tint(theme.accent, 0.55)
                                    : theme.tint(theme.colorOf(Severity::Error), 0.25));
        painter.drawRoundedRect(grown(toQt(box.rect), kHalo), corner + kHalo, corner + kHalo);
    }
    const bool isGone = box.change == ChangeKind::Removed;
    QPen pen(color, box.faults.count > 0 || box.change || isSelected ? 2 : 1, isGone ? Qt::DashLine : Qt::SolidLine);
    // A pen of one pixel is drawn several times as fast.
    pen.setCosmetic(true);
    painter.setPen(pen);
    if (box.kind == Box::Kind::ClosedScope) {
        painter.setBrush(theme.surface);
        painter.drawRoundedRect(toQt(box.rect).translated(3, 3), corner, corner);
    }
    // Warnings can be on every layer, which should still tell its family.
    const bool isWarned = box.faults.count > 0 && box.faults.severity == Severity::Warning;
    painter.setBrush(
        theme.tint(isWarned ? theme.of(box.color) : color, box.kind == Box::Kind::Stub || isGone ? 0.05 : 0.13));
    painter.drawRoundedRect(toQt(box.rect), corner, corner);
    if (!box.change)
        return;
    const QRectF mark(toQt(box.rect).topRight() - QPointF(9, 6), QSizeF(14, 14));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.colorOf(*box.change));
    painter.drawEllipse(mark);
    painter.setPen(theme.surface);
    painter.setFont(theme.titleFont);
    painter.drawText(mark, Qt::AlignCenter, signOf(*box.change));
}

void paintTitle(QPainter& painter, const Box& box, const Theme& theme, const QRectF& line)
{
    QRectF title;
    painter.setFont(theme.titleFont);
    painter.setPen(theme.text);
    painter.drawText(line, Qt::AlignVCenter, QString::fromStdString(box.title), &title);
    if (box.change == ChangeKind::Removed)
        painter.drawLine(QLineF(title.left(), title.center().y(), title.right(), title.center().y()));
    double taken = title.width();
    const QRectF badge(title.right() + 5, line.top(), kBadgeSize - 1, kBadgeSize - 1);
    if (box.faults.count > 0) {
        paintBadge(painter, badge, box.faults.severity, theme);
        taken += kBadgeSize * 1.2;
    }
    if (box.faults.count > 1) {
        const QString count = QString::fromStdString(box.faults.text());
        painter.setPen(theme.colorOf(box.faults.severity));
        painter.drawText(QPointF(badge.right() + 2, line.bottom() - 3), count);
        taken += painter.fontMetrics().horizontalAdvance(count) + 4;
    }
    painter.setFont(theme.smallFont);
    painter.setPen(theme.text);
    if (!box.details.empty())
        painter.drawText(line.adjusted(taken + 6, 0, 0, 0), Qt::AlignVCenter, QString::fromStdString(box.details));
}

void paintText(QPainter& painter, const Box& box, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    QRectF line(toQt(box.rect.corner) + QPointF((box.isRound ? 2 : 1) * kBoxPadding, kBoxPadding / 2),
                QSizeF(box.rect.size.width - kBoxPadding, kLineHeight));
    if (box.kind != Box::Kind::Stub) {
        paintTitle(painter, box, theme, line);
        line.translate(0, kLineHeight);
    }
    painter.setFont(theme.smallFont);
    painter.setPen(box.kind == Box::Kind::Stub ? theme.text : theme.faintText);
    if (box.kind != Box::Kind::OpenScope)
        painter.drawText(line, Qt::AlignVCenter, QString::fromStdString(box.subtitle));
    for (int row = 0; row < std::ssize(box.rows); ++row) {
        const Box::Row& shown = box.rows[row];
        const bool isSelected =
            shown.node.graph == look.graph && look.selection.contains(shown.node.node) && shown.node != box.node;
        const QColor ground = shown.isStacked ? theme.tint(theme.of(box.color), 0.3) : theme.surface;
        painter.fillRect(rowRect(box, row).adjusted(2, 0, -2, 0), isSelected ? theme.tint(theme.accent, 0.45) : ground);
        const QColor plain = shown.isStacked || isSelected ? theme.text : theme.faintText;
        painter.setPen(shown.isFaulty ? theme.colorOf(box.faults.severity) : plain);
        painter.drawText(rowRect(box, row).adjusted(kBoxPadding, 0, 0, 0), Qt::AlignVCenter,
                         QString::fromStdString(shown.text));
    }
}

void paintFault(QPainter& painter, const Wire& wire, const Theme& theme)
{
    const QColor color = theme.colorOf(wire.severity);
    const QRectF rect = toQt(wire.labelRect);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.tint(color, 0.12));
    painter.drawRoundedRect(rect.adjusted(3, 0, 0, 0), kCorner, kCorner);
    paintBadge(painter, QRectF(rect.left() + kBoxPadding, rect.center().y() - (kBadgeSize / 2), kBadgeSize, kBadgeSize),
               wire.severity, theme);
    painter.setFont(theme.titleFont);
    painter.setPen(color);
    painter.drawText(rect.adjusted(kBadgeSize + (1.7 * kBoxPadding), 0, 0, 0), Qt::AlignVCenter,
                     QString::fromStdString(wire.label + "\n" + wire.fault));
}

void paintWire(QPainter& painter, const Wire& wire, const CanvasLook& look)
{
    const Theme& theme = look.theme;
    const bool isFaulty = !wire.fault.empty();
    const bool isSelected = look.selectedWire == &wire;
    QColor color = isFaulty ? theme.colorOf(wire.severity) : theme.line;
    color = isSelected ? theme.accent : color;
    QPen pen(color, isFaulty || isSelected ? 2.5 : 1, wire.isControl ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap);
    pen.setCosmetic(true);
    painter.strokePath(pathOf(wire), pen);
    const QPointF tip = toQt(wire.points.back());
    QLineF back(tip, toQt(wire.points[wire.points.size() - 2]));
    back.setLength(kArrowLength * (isFaulty ? 1.5 : 1));
    const QPointF side(back.dy() * 0.45, -back.dx() * 0.45);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawConvexPolygon(QPolygonF({tip, back.p2() + side, back.p2() - side}));
}

void paintLabel(QPainter& painter, const Wire& wire, const Theme& theme)
{
    if (!wire.fault.empty())
        return paintFault(painter, wire, theme);
    QColor ground = theme.background;
    ground.setAlpha(190);
    painter.fillRect(toQt(wire.labelRect).adjusted(3, 1, -3, -1), ground);
    painter.setFont(theme.smallFont);
    painter.setPen(theme.faintText);
    painter.drawText(toQt(wire.labelRect), Qt::AlignCenter | Qt::TextDontClip, QString::fromStdString(wire.label));
}

void paintFromNear(QPainter& painter, const Picture& picture, const CanvasLook& look, const QRectF& visible)
{
    const bool isReadable = painter.worldTransform().m11() >= kSmallestReadableZoom;
    painter.setRenderHint(QPainter::Antialiasing);
    std::vector<const Wire*> wires;
    for (const Wire& wire : picture.wires) {
        if (toQt(wire.bounds).intersects(visible))
            wires.push_back(&wire);
    }
    // Nothing is drawn over a fault.
    std::ranges::stable_partition(wires, [](const Wire* wire) { return wire->fault.empty(); });
    for (const Wire* wire : wires) {
        painter.setOpacity(wire->isDimmed ? kDimmed : 1);
        paintWire(painter, *wire, look);
    }
    for (const Wire* wire : wires) {
        painter.setOpacity(wire->isDimmed ? kDimmed : 1);
        if (!wire->label.empty() && (isReadable || !wire->fault.empty()))
            paintLabel(painter, *wire, look.theme);
    }
    for (const Box& box : picture.boxes) {
        if (!toQt(box.rect).intersects(visible))
            continue;
        painter.setOpacity(box.isDimmed ? kDimmed : 1);
        if (box.kind != Box::Kind::OpenScope)
            paintFrame(painter, box, look);
        if (isReadable)
            paintText(painter, box, look);
    }
    painter.setOpacity(1);
}

void paintFromAfar(QPainter& painter, const Picture& picture, const Theme& theme, const QRectF& visible)
{
    std::vector<QLineF> lines;
    for (const Wire& wire : picture.wires) {
        if (!toQt(wire.bounds).intersects(visible))
            continue;
        for (std::size_t at = 3; at < wire.points.size(); at += 3)
            lines.emplace_back(toQt(wire.points[at - 3]), toQt(wire.points[at]));
    }
    painter.setPen(QPen(theme.line, 0));
    painter.drawLines(lines.data(), static_cast<int>(lines.size()));
    const double pixel = 1 / painter.worldTransform().m11();
    // Faults go last and get a few pixels, so that they show at any distance.
    for (const bool takesFaults : {false, true}) {
        for (const Box& box : picture.boxes) {
            const bool isMarked = box.faults.count > 0 || box.change;
            if (box.kind == Box::Kind::OpenScope || isMarked != takesFaults || !toQt(box.rect).intersects(visible))
                continue;
            if (isMarked)
                painter.fillRect(grown(toQt(box.rect), 1.5 * pixel), theme.of(box.frameColor()));
            if (!isMarked || box.rect.size.height > 5 * pixel)
                painter.fillRect(grown(toQt(box.rect), isMarked ? 0 : 0.3 * pixel),
                                 theme.tint(theme.of(box.color), box.isDimmed ? 0.15 : 0.45));
        }
    }
}

void paintHost(QPainter& painter, const Picture& picture, const CanvasLook& look, const QRectF& visible)
{
    const double margin = std::max(kLoopMargin, 3 / painter.worldTransform().m11());
    for (std::size_t position = 0; position < look.sides.size(); ++position) {
        if (const QRectF rect = toQt(picture.boxes[position].rect);
            look.sides[position] == RunsIn::Host && rect.intersects(visible))
            painter.fillRect(grown(rect, margin), look.theme.tint(look.theme.faintText, 0.4));
    }
}

/// A bar across each wire that crosses, of the same size at any zoom.
void paintCut(QPainter& painter, const Picture& picture, const CanvasLook& look)
{
    constexpr double kReach = 16;
    const double pixel = 1 / painter.worldTransform().m11();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(look.theme.accent, 5 * pixel, Qt::SolidLine, Qt::RoundCap));
    for (const Wire& wire : picture.wires) {
        if (wire.isControl || !look.sides[wire.from] || !look.sides[wire.to] ||
            look.sides[wire.from] == look.sides[wire.to])
            continue;
        const QPainterPath path = pathOf(wire);
        const QPointF middle = path.pointAtPercent(0.5);
        const QPointF arm = QLineF::fromPolar(kReach * pixel, path.angleAtPercent(0.5) + 90).p2();
        painter.drawLine(middle - arm, middle + arm);
    }
}

} // namespace

QPainterPath pathOf(const Wire& wire)
{
    QPainterPath path(toQt(wire.points.front()));
    for (std::size_t at = 1; at + 2 < wire.points.size(); at += 3)
        path.cubicTo(toQt(wire.points[at]), toQt(wire.points[at + 1]), toQt(wire.points[at + 2]));
    return path;
}

QRectF rowRect(const Box& box, int row)
{
    return {toQt(box.rect.corner) + QPointF(0, kBoxPadding - 1 + ((row + 2) * kLineHeight)),
            QSizeF(box.rect.size.width, kLineHeight)};
}

void paintPicture(QPainter& painter, const Picture& picture, const CanvasLook& look, const QRectF& visible)
{
    const double zoom = painter.worldTransform().m11();
    const QRectF near = grown(visible, kLoopMargin);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.fillRect(visible, look.theme.background);
    // Scopes come before their members.
    for (const Box& box : picture.boxes) {
        if (box.kind == Box::Kind::OpenScope && toQt(box.rect).intersects(near))
            paintOpenScope(painter, box, look.theme, visible);
    }
    for (const Box& box : picture.boxes) {
        if (box.loopDepth > 0 && box.kind != Box::Kind::OpenScope && toQt(box.rect).intersects(near))
            painter.fillRect(grown(toQt(box.rect), kLoopMargin),
                             look.theme.tint(look.theme.of(colorOf(Family::Control)), box.loopTint()));
    }
    paintHost(painter, picture, look, near);
    for (std::size_t position = 0; position < look.glows.size(); ++position) {
        if (const Box& box = picture.boxes[position]; look.glows[position].isValid() && toQt(box.rect).intersects(near))
            painter.fillRect(grown(toQt(box.rect), std::max(kGlow, 3 / zoom)), look.glows[position]);
    }
    if (zoom >= kSmallestDetailedZoom)
        paintFromNear(painter, picture, look, near);
    else
        paintFromAfar(painter, picture, look.theme, near);
    if (!look.sides.empty())
        paintCut(painter, picture, look);
    if (zoom < kSmallestReadableZoom && look.hasFarTitles)
        paintFarTitles(painter, picture, look.theme);
}

} // namespace gm
