#include "canvas/minimap.h"

#include "canvas/canvas.h"
#include "support/widgets.h"

#include <QMouseEvent>
#include <QPainter>

namespace gm {

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas)
{
    named(this, "minimap", "Minimap");
    setAttribute(Qt::WA_OpaquePaintEvent);
    setCursor(Qt::PointingHandCursor);
    hide();
}

void Minimap::setWanted(bool isWanted)
{
    m_isWanted = isWanted;
    followView();
}

QRect Minimap::placeIn(int corner, QSize size) const
{
    constexpr int kGap = 8;
    return {QPoint(corner % 2 == 0 ? m_canvas.width() - size.width() - kGap : kGap,
                   corner < 2 ? m_canvas.height() - size.height() - kGap : kGap),
            size};
}

std::pair<int, int> Minimap::boxesUnder(const QRect& place) const
{
    const QRectF covered = m_canvas.mapToScene(place).boundingRect();
    std::pair<int, int> counts;
    for (const Box& box : m_canvas.picture().boxes) {
        if (box.kind != Box::Kind::OpenScope && toQt(box.rect).intersects(covered))
            ++(&box == m_canvas.look().selectedBox || box.faults.count > 0 || box.change || box.isRound
                   ? counts.first
                   : counts.second);
    }
    return counts;
}

void Minimap::followView()
{
    const QRectF bounds = boundsOf(m_canvas.picture());
    const QSize wanted = bounds.size()
                             .scaled(150, std::min(120, m_canvas.height() / 3), Qt::KeepAspectRatio)
                             .toSize()
                             .expandedTo({50, 40});
    if (wanted != size())
        forgetPixmap();
    bool shows = m_isWanted && !bounds.isEmpty() && !m_canvas.visibleRect().contains(bounds);
    if (shows && !m_isHeld && (m_pixmap.isNull() || boxesUnder(placeIn(m_corner, wanted)).first > 0)) {
        std::array<std::pair<int, int>, 4> covered;
        for (int corner = 0; corner < std::ssize(covered); ++corner)
            covered.at(corner) = boxesUnder(placeIn(corner, wanted));
        m_corner = static_cast<int>(std::ranges::min_element(covered) - covered.begin());
        shows = covered.at(m_corner).first == 0;
    }
    setVisible(shows);
    setGeometry(placeIn(m_corner, wanted));
    update();
}

QTransform Minimap::fromScene() const
{
    constexpr int kRim = 8;
    const QRectF bounds = boundsOf(m_canvas.picture());
    const double zoom = std::min((width() - kRim) / bounds.width(), (height() - kRim) / bounds.height());
    return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
        .scale(zoom, zoom)
        .translate(-bounds.center().x(), -bounds.center().y());
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = m_canvas.theme();
    if (m_pixmap.isNull()) {
        m_pixmap = QPixmap(size() * devicePixelRatioF());
        m_pixmap.setDevicePixelRatio(devicePixelRatioF());
        QPainter small(&m_pixmap);
        small.setTransform(fromScene());
        paintPicture(small, m_canvas.picture(), {.theme = theme, .glows = m_canvas.look().glows, .hasFarTitles = false},
                     fromScene().inverted().mapRect(QRectF(rect())));
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_pixmap);
    painter.setPen(theme.line);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    QColor glass = theme.accent;
    glass.setAlpha(40);
    painter.setPen(theme.accent);
    painter.setBrush(glass);
    painter.drawRect(fromScene().mapRect(m_canvas.visibleRect()));
}

void Minimap::mousePressEvent(QMouseEvent* event)
{
    m_isHeld = true;
    mouseMoveEvent(event);
}

void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/)
{
    m_isHeld = false;
    followView();
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    m_canvas.lookAt(fromScene().inverted().map(event->position()));
}

} // namespace gm
