#include "canvas/painting.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include <cmath>

namespace gm {
namespace {

QRectF pageOf(const Picture& picture)
{
    constexpr double kMargin = 20;
    return grown(boundsOf(picture), kMargin);
}

void paintOn(QPaintDevice& device, const Picture& picture, const Theme& theme, double zoom)
{
    QPainter painter(&device);
    painter.scale(zoom, zoom);
    painter.translate(-pageOf(picture).topLeft());
    paintPicture(painter, picture, {.theme = theme}, pageOf(picture));
}

} // namespace

std::string pictureAsSvg(const Picture& picture, const Theme& theme)
{
    QBuffer file;
    QSvgGenerator svg;
    svg.setOutputDevice(&file);
    svg.setSize(pageOf(picture).size().toSize());
    svg.setViewBox(QRect({}, svg.size()));
    paintOn(svg, picture, theme, 1);
    return file.data().toStdString();
}

Result<std::string> pictureAsPng(const Picture& picture, const Theme& theme)
{
    constexpr double kMostPixels = 6e7;
    constexpr double kLongestSide = 30000;
    const QSizeF page = pageOf(picture).size();
    const double zoom = std::min({2.0, std::sqrt(kMostPixels / (page.width() * page.height())),
                                  kLongestSide / std::max(page.width(), page.height())});
    QImage image((page * zoom).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(theme.background);
    paintOn(image, picture, theme, zoom);
    QBuffer file;
    if (!image.save(&file, "PNG"))
        return fail("The picture is too large. Close some scopes, or export SVG.");
    return file.data().toStdString();
}

} // namespace gm
