#include "canvas/picture_export.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include <cmath>

namespace gm {
namespace {

QRectF pageOf(const Drawing& drawing)
{
    constexpr double kMargin = 20;
    return drawing.bounds.adjusted(-kMargin, -kMargin, kMargin, kMargin);
}

void paintOn(QPaintDevice& device, const Drawing& drawing, const Theme& theme, double zoom)
{
    QPainter painter(&device);
    painter.scale(zoom, zoom);
    painter.translate(-pageOf(drawing).topLeft());
    paintDrawing(painter, drawing, {.theme = theme}, pageOf(drawing));
}

} // namespace

std::string drawingAsSvg(const Drawing& drawing, const Theme& theme)
{
    QBuffer file;
    QSvgGenerator svg;
    svg.setOutputDevice(&file);
    svg.setSize(pageOf(drawing).size().toSize());
    svg.setViewBox(QRect({}, svg.size()));
    paintOn(svg, drawing, theme, 1);
    return file.data().toStdString();
}

Result<std::string> drawingAsPng(const Drawing& drawing, const Theme& theme)
{
    constexpr double kMostPixels = 6e7;
    constexpr double kLongestSide = 30000;
    const QSizeF page = pageOf(drawing).size();
    const double zoom = std::min({2.0, std::sqrt(kMostPixels / (page.width() * page.height())),
                                  kLongestSide / std::max(page.width(), page.height())});
    QImage image((page * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(theme.background);
    paintOn(image, drawing, theme, zoom);
    QBuffer file;
    if (!image.save(&file, "PNG"))
        return fail("The picture is too large. Close some scopes, or export SVG.");
    return file.data().toStdString();
}

} // namespace gm
