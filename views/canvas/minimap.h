#pragma once

#include <QWidget>

namespace gm {

class Canvas;

/// The whole picture in a corner of the canvas, with the part that is in view. A click goes there.
class Minimap : public QWidget {
public:
    explicit Minimap(Canvas& canvas);

    /// It hides while all is in view anyway, and leaves its corner when a box that matters comes under it.
    void followView();
    void forgetPixmap() { m_pixmap = {}; }
    void setWanted(bool isWanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform fromScene() const;
    QRect placeIn(int corner, QSize size) const;
    /// Of the selection, faults, changes, inputs and outputs, and of all others.
    std::pair<int, int> boxesUnder(const QRect& place) const;

    Canvas& m_canvas;
    QPixmap m_pixmap;
    bool m_isWanted = true;
    int m_corner = 0;
    bool m_isHeld = false;
};

} // namespace gm
