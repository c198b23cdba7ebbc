#include "support/theme.h"

#include <QApplication>
#include <QPainter>
#include <QPalette>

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

Theme Theme::current()
{
    Theme theme{.isDark = QGuiApplication::palette().window().color().lightness() < 128};
    theme.titleFont = theme.smallFont = QGuiApplication::font();
    theme.titleFont.setPixelSize(12);
    theme.titleFont.setBold(true);
    theme.smallFont.setPixelSize(11);
    return theme;
}

QString signOf(ChangeKind change)
{
    return QString("+−~").at(static_cast<int>(change));
}

void applyTheme(const QString& name)
{
    static const QPalette desktops = QApplication::palette();
    const bool isDark = name == "dark";
    QPalette palette(QColor(isDark ? 0x363b45 : 0xefefef), QColor(isDark ? 0x24282f : 0xefefef));
    for (const auto& [role, color] : {std::pair(QPalette::Base, isDark ? 0x1e2127 : 0xffffff),
                                      {QPalette::AlternateBase, isDark ? 0x292d35 : 0xf7f8fa},
                                      {QPalette::Highlight, isDark ? 0x2f6fdb : 0x1f63d6},
                                      {QPalette::HighlightedText, 0xffffff},
                                      {QPalette::Link, isDark ? 0x6ea8fe : 0x1f63d6},
                                      {QPalette::PlaceholderText, isDark ? 0x9ba4b1 : 0x6b7483}})
        palette.setColor(role, color);
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(role, isDark ? 0xe6e9ee : 0x1f2630);
        palette.setColor(QPalette::Disabled, role, isDark ? 0x7b8493 : 0x9aa4b2);
    }
    QApplication::setPalette(isDark || name == "light" ? palette : desktops);
    // The style that follows a palette everywhere. Setting it also has widgets with style sheets take the new colours.
    QApplication::setStyle("Fusion");
}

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
