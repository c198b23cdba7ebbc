#include "support/icons.h"

#include <QPainter>

namespace gm {
namespace {

constexpr int kIconSize = 64;

QIcon paintedIcon(const std::function<void(QPainter&)>& paint)
{
    QPixmap pixmap(kIconSize, kIconSize);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    paint(painter);
    painter.end();
    QIcon icon(pixmap);
    icon.addPixmap(pixmap, QIcon::Selected);
    return icon;
}

} // namespace

void paintBadge(QPainter& painter, const QRectF& rect, Severity severity, const Theme& theme)
{
    painter.save();
    painter.translate(rect.center());
    painter.scale(rect.width() / 16, rect.height() / 16);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.colorOf(severity));
    if (severity == Severity::Error)
        painter.drawPolygon(
            QPolygonF({{-3.3, -8}, {3.3, -8}, {8, -3.3}, {8, 3.3}, {3.3, 8}, {-3.3, 8}, {-8, 3.3}, {-8, -3.3}}));
    else if (severity == Severity::Warning)
        painter.drawPolygon(QPolygonF({{0, -8}, {8, 7.5}, {-8, 7.5}}));
    else
        painter.drawEllipse(QPointF(), 7.5, 7.5);

    painter.setPen(QPen(theme.surface, 2, Qt::SolidLine, Qt::RoundCap));
    if (severity == Severity::Error) {
        painter.drawLine(QLineF(-3, -3, 3, 3));
        painter.drawLine(QLineF(-3, 3, 3, -3));
    } else {
        const bool isWarning = severity == Severity::Warning;
        painter.drawLine(isWarning ? QLineF(0, -2.5, 0, 1.5) : QLineF(0, -0.5, 0, 4));
        painter.drawPoint(QPointF(0, isWarning ? 4.8 : -4));
    }
    painter.restore();
}

QIcon badgeIcon(Severity severity)
{
    return paintedIcon([&](QPainter& painter) {
        paintBadge(painter, QRectF(4, 4, kIconSize - 8, kIconSize - 8), severity, Theme::current());
    });
}

QIcon applicationIcon()
{
    return paintedIcon([](QPainter& painter) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(QColor(0x1f63d6));
        painter.drawRoundedRect(QRectF(2, 2, 60, 60), 13, 13);
        painter.setPen(QPen(Qt::white, 6));
        painter.drawLine(32, 15, 32, 49);
        painter.drawLine(15, 32, 49, 32);
        painter.setBrush(Qt::white);
        for (const QPointF& end : {QPointF(32, 15), QPointF(32, 49), QPointF(15, 32), QPointF(49, 32)})
            painter.drawEllipse(end, 3.5, 3.5);
    });
}

} // namespace gm
