#include "canvas/minimap.h"

#include "canvas/canvas.h"

#include <QMouseEvent>
#include <QPainter>

namespace gm {

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas)
{
    setObjectName("minimap");
    setAccessibleName("Minimap");
    setAttribute(Qt::WA_OpaquePaintEvent);
    setCursor(Qt::PointingHandCursor);
    hide();
}

void Minimap::setWanted(bool isWanted)
{
    m_isWanted = isWanted;
    followView();
}

void Minimap::followView()
{
    constexpr int kGap = 8;
    const QRectF& bounds = m_canvas.drawing().bounds;
    setVisible(m_isWanted && !bounds.isEmpty() && !m_canvas.visibleRect().contains(bounds));
    const QSize wanted = bounds.size()
                             .scaled(170, std::min(150, m_canvas.height() / 3), Qt::KeepAspectRatio)
                             .toSize()
                             .expandedTo({50, 40});
    if (wanted != size())
        forgetPicture();
    setGeometry(
        QRect(QPoint(m_canvas.width() - wanted.width() - kGap, m_canvas.height() - wanted.height() - kGap), wanted));
    update();
}

QTransform Minimap::fromScene() const
{
    constexpr int kRim = 8;
    const QRectF& bounds = m_canvas.drawing().bounds;
    const double zoom = std::min((width() - kRim) / bounds.width(), (height() - kRim) / bounds.height());
    return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
        .scale(zoom, zoom)
        .translate(-bounds.center().x(), -bounds.center().y());
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = m_canvas.theme();
    if (m_picture.isNull()) {
        m_picture = QPixmap(size() * devicePixelRatioF());
        m_picture.setDevicePixelRatio(devicePixelRatioF());
        QPainter small(&m_picture);
        small.setTransform(fromScene());
        paintDrawing(small, m_canvas.drawing(), {.theme = theme}, fromScene().inverted().mapRect(QRectF(rect())));
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    painter.setPen(theme.line);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    QColor glass = theme.accent;
    glass.setAlpha(40);
    painter.setPen(theme.accent);
    painter.setBrush(glass);
    painter.drawRect(fromScene().mapRect(m_canvas.visibleRect()));
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    m_canvas.lookAt(fromScene().inverted().map(event->position()));
}

} // namespace gm
