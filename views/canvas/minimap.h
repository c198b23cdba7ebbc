#pragma once

#include <QWidget>

namespace gm {

class Canvas;

/// The whole drawing in a corner of the canvas, with the part that is in view. A click goes there.
class Minimap : public QWidget {
public:
    explicit Minimap(Canvas& canvas);

    /// It hides while all is in view anyway.
    void followView();
    void forgetPicture() { m_picture = {}; }
    void setWanted(bool isWanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform fromScene() const;

    Canvas& m_canvas;
    QPixmap m_picture;
    bool m_isWanted = true;
};

} // namespace gm
